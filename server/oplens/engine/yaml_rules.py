"""The rules that every list of YAML entries shares."""

from collections.abc import Iterator

from oplens.engine.checks import ERROR, Finding, Place, from_problem, rule
from oplens.engine.yaml_repairs import merge_repairs, syntax_repairs
from oplens_grammar.text import Span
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

    Many YAML loaders keep the last value silently; torchgen refuses the file.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          dispatch:
            CUDA: glow_cuda

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
            CUDA: glow_cuda
    """
    repeats = {
        pair.key.span: (item, mapping.named[pair.key.value], pair)
        for item in block.items
        for mapping in _mappings(item)
        for pair in mapping.pairs
        if isinstance(pair.key, Scalar) and pair.key.value in mapping.named
    }
    for finding in _problems(block, faults.REPEATED_KEY):
        if repeat := repeats.get(finding.place.span):
            related = ((Place(block, repeat[1].key.span), "first given here"),)
            finding = finding._replace(related=related, repairs=merge_repairs(block, *repeat))
        yield finding


@rule("YL003", "not-an-entry", ERROR)
def not_an_entry(block: Block) -> Iterator[Finding]:
    """The file is not a list of mappings.

    Bad:
        - glow(Tensor self) -> Tensor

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

    Good:
        - func: glow(Tensor self) -> Tensor
          tags: [core]
    """
    return _problems(block, faults.LIMIT)


def _problems(block: Block, *kinds: str) -> Iterator[Finding]:
    for problem in block.problems:
        if problem.kind in kinds:
            yield from_problem(Place(block, problem.span), problem)


def _mappings(node: Node) -> Iterator[Mapping]:
    if isinstance(node, Mapping):
        yield node
        for pair in node.pairs:
            yield from _mappings(pair.value)
    elif isinstance(node, Sequence):
        for item in node.items:
            yield from _mappings(item)
