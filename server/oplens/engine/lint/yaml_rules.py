"""The rules that every list of YAML entries shares."""

from collections.abc import Iterator

from oplens.engine.edit.yaml_repairs import (
    Repeat,
    merge_repairs,
    repeat_in,
    syntax_repairs,
    yaml_finding,
)
from oplens.engine.lint.findings import Finding, Place, Repair
from oplens.engine.lint.rules import ERROR, rule
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml import faults
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, describe


@rule("YL001", "invalid-yaml", ERROR)
def invalid_yaml(block: Block) -> Iterator[Finding]:
    """The text is not YAML that the generator can load.

    The generators read YAML 1.1 through PyYAML: one document, with no merge keys and no tabs in
    the indentation. The other entries are still checked.

    Bad:
        - func: glow(Tensor self) -> Tensor
            variants: function, method
            ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          variants: function, method
    """
    for finding in _problems(block, faults.SYNTAX, faults.UNCLOSED):
        guessed = block.parsed.salvaged and not finding.repairs
        yield finding.or_else(syntax_repairs(block, finding.place.span) if guessed else ())


@rule("YL002", "repeated-key", ERROR)
def repeated_key(block: Block) -> Iterator[Finding]:
    """A mapping has the same key twice.

    Many YAML loaders keep the last value silently; torchgen refuses the file. Where an entry has
    lost its `-` and joined the one above, only that is reported.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          dispatch:
          ^^^^^^^^
            CUDA: glow_cuda

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
            CUDA: glow_cuda
    """
    for finding, repeat in repeats_in(block):
        if repeat and (dash := _lost_dash(block, finding.place.span, repeat)):
            message = f"{quoted(repeat.key)} is given twice; if it starts an entry, it needs `- `"
            repair = Repair("Start an entry here", ((dash, "- "),), safe=False)
            yield finding._replace(message=message, repairs=(repair, *merge_repairs(repeat)))
            return
        yield finding._replace(repairs=merge_repairs(repeat)) if repeat else finding


def _lost_dash(block: Block, key: Span, repeat: Repeat) -> Place | None:
    """The place for a `- `, if the key is the one that names an entry, with another name."""
    entry = block.items[0]
    if not isinstance(entry, Mapping) or entry.flow or entry.pairs[0].value is not repeat.first:
        return None
    indent = block.text[line_at(block.text, key.start).start : key.start]
    if repeat.is_exact or not isinstance(repeat.second, Scalar) or not indent.endswith("  "):
        return None
    return Place(block, Span(key.start - 2, key.start))


def repeats_in(block: Block) -> Iterator[tuple[Finding, Repeat | None]]:
    """A finding for each repeated key, with what its repairs are made from."""
    repeats = {
        pair.key.span: (item, mapping.named[pair.key.value], pair)
        for item in block.items
        for mapping in _mappings(item)
        for pair in mapping.pairs
        if isinstance(pair.key, Scalar) and pair.key.value in mapping.named
    }
    for finding in _problems(block, faults.REPEATED_KEY):
        if not finding.repairs and (repeat := repeats.get(finding.place.span)):
            related = ((Place(block, repeat[1].key.span), "first given here"),)
            yield finding._replace(related=related), repeat_in(block, *repeat)
        else:
            yield finding, None


@rule("YL003", "not-an-entry", ERROR)
def not_an_entry(block: Block) -> Iterator[Finding]:
    """The file is not a list of mappings.

    Bad:
        - glow(Tensor self) -> Tensor
          ^^^^^^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
    """
    yield from _problems(block, faults.NOT_A_LIST)
    for item in block.items:
        if not isinstance(item, Mapping) and not block.problems:
            dash = block.text.rfind("-", 0, item.start)
            span = item.span if item.end > item.start else Span(dash, dash + 1)
            message = f"an entry is made of `key: value` lines, but this one is {describe(item)}"
            yield Finding(Place(block, span), message, repairs=syntax_repairs(block, span))


@rule("YL004", "limit-exceeded", ERROR)
def limit_exceeded(block: Block) -> Iterator[Finding]:
    """An entry is nested or expanded beyond what oplens reads.

    The limits are 32 levels of nesting, and 10,000 values reached through aliases in one entry
    or 100,000 in one file. Real files use 5 levels.

    Bad:
        - func: glow(Tensor self) -> Tensor
          tags: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[core]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
                                              ^

    Good:
        - func: glow(Tensor self) -> Tensor
          tags: [core]
    """
    return _problems(block, faults.LIMIT)


def _problems(block: Block, *kinds: str) -> Iterator[Finding]:
    for problem in block.problems:
        if problem.kind in kinds:
            yield yaml_finding(block, problem)


def _mappings(node: Node) -> Iterator[Mapping]:
    if isinstance(node, Mapping):
        yield node
        for pair in node.pairs:
            yield from _mappings(pair.value)
    elif isinstance(node, Sequence):
        for item in node.items:
            yield from _mappings(item)
