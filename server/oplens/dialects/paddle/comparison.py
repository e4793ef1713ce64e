"""The changes between two versions of a forward or backward file, entry by entry."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.paddle.verdicts import (
    argument_breaks,
    other_breaks,
    spelt,
    spelt_outputs,
    spelt_signature,
    tidy,
)
from oplens.engine.dialect.changes import Change, ChangeKind, added, removed, with_renames
from oplens.engine.edit.yaml_values import plain
from oplens.engine.errors import UserError
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import NAME_SETS
from oplens_grammar.paddle.fields import Kernel, Signature
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.faults import NOT_A_LIST
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence

_DESCRIBED = {"op", "backward_op", "args", "output", "kernel.func"}


def compare(
    old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
) -> list[Change]:
    """Each version comes with its name. Raises UserError if an entry cannot be made out."""
    before = workspace.analyse(path, PaddleAnalysis, old[1], None)
    after = workspace.analyse(path, PaddleAnalysis, new[1], before)
    # Of entries with one name, the last counts.
    was, now = ({op.name: op for op in each.all_entries()} for each in (before, after))
    shared = {op.block.text for op in was.values()} & {op.block.text for op in now.values()}
    for name, analysis in ((old[0], before), (new[0], after)):
        document = analysis.document
        if document.problem and document.problem.kind != NOT_A_LIST:
            raise UserError(f"{name}: cannot read this file: {document.problem.message}")
        for op in analysis.all_entries():
            # Guessing would report as removed what is only mistyped.
            if op.block.text not in shared and (cause := _illegible(op)):
                line = analysis.buffer.line_number(op.at_name.resolve(document).start)
                raise UserError(f"{name}:{line}: cannot read this entry: {cause}")
    changes = [removed(n, spelt_signature(op.signature)) for n, op in was.items() if n not in now]
    changes += [added(n, spelt_signature(op.signature)) for n, op in now.items() if n not in was]
    changes += filter(None, (_change(was[name], now[name]) for name in was.keys() & now.keys()))
    return with_renames(changes)


def _illegible(op: Operator) -> str | None:
    if op.block.parsed.salvaged and op.block.problems:
        return op.block.problems[0].message
    if op.written_name and op.signature.is_complete:
        return None
    problems = [*op.block.problems, *op.problems.get("args", ()), *op.problems.get("output", ())]
    return problems[0].message if problems else "it needs a name, `args` and `output`"


def _change(was: Operator, now: Operator) -> Change | None:
    old, new = spelt_signature(was.signature), spelt_signature(now.signature)
    breaks = [reason for _, reason in (*argument_breaks(was, now), *other_breaks(was, now))]
    harmless = () if breaks else _harmless(was.signature, now.signature)
    details = (*breaks, *harmless, *_kernels(was, now), *_other_keys(was, now))
    if old == new and not details:
        return None
    forward = not any((*argument_breaks(now, was), *other_breaks(now, was)))
    kind: ChangeKind = "metadata" if old == new else "signature"
    return Change(now.name, kind, old, new, not breaks, forward, details)


def _harmless(old: Signature, new: Signature) -> Iterator[str]:
    before = {each.name.text: spelt(each) for each in old.parameters}
    for each in new.parameters:
        if each.name.text not in before:
            yield f"gains {quoted(spelt(each))}"
        elif before[each.name.text] != spelt(each):
            yield f"{quoted(before[each.name.text])} becomes {quoted(spelt(each))}"
    was, now = spelt_outputs(old), spelt_outputs(new)
    if was != now:
        yield f"its outputs are {quoted(now)} instead of {quoted(was)}"


def _kernel(kernel: Kernel) -> str:
    sides = (
        ", ".join(kind.text for kind in each or ()) for each in (kernel.inputs, kernel.outputs)
    )
    return kernel.name.text + ("" if kernel.inputs is None else f"{{{' -> '.join(sides)}}}")


def _kernels(was: Operator, now: Operator) -> Iterator[str]:
    old, new = (list(map(_kernel, op.kernels)) for op in (was, now))
    yield from (f"gains the kernel {quoted(each)}" for each in new if each not in old)
    yield from (f"loses the kernel {quoted(each)}" for each in old if each not in new)
    if [each for each in old if each in new] != [each for each in new if each in old]:
        yield "tries its kernels in another order"


def _other_keys(was: Operator, now: Operator) -> Iterator[str]:
    old, new = _settings(was), _settings(now)
    for key in sorted(old.keys() | new.keys()):
        if key not in new:
            yield f"drops {quoted(f'{key}: {old[key]}')}"
        elif key not in old:
            yield f"sets {quoted(f'{key}: {new[key]}')}"
        elif old[key] != new[key]:
            yield f"{quoted(key)} is {quoted(new[key])} instead of {quoted(old[key])}"


def _settings(op: Operator) -> dict[str, str]:
    """By path, each value in one spelling."""
    nodes: dict[str, Node] = {}
    for key, pair in op.pairs.items():
        if isinstance(pair.value, Mapping):
            found = (op.pair(f"{key}.{inner}") for inner in pair.value.named)
            nodes |= {f"{key}.{plain(each.key)}": each.value for each in found if each}
        else:
            nodes[key] = pair.value
    values = {
        path: _value(op, path, node) for path, node in nodes.items() if path not in _DESCRIBED
    }
    return {path: value for path, value in values.items() if value}


def _value(op: Operator, path: str, node: Node) -> str:
    if path in NAME_SETS and op.string(path):
        return ", ".join(sorted({each.text for each in op.names(path)}))
    if path == "forward" and op.forward and op.forward.is_complete:
        return spelt_signature(op.forward)
    if pairs := {"inplace": op.inplace, "view": op.view}.get(path):
        return ", ".join(sorted(f"({each.input.text} -> {each.output.text})" for each in pairs))
    return _text(node)


def _text(node: Node) -> str:
    if isinstance(node, Sequence):
        return f"[{', '.join(map(_text, node.items))}]"
    if not isinstance(node, Scalar):
        return str(plain(node))
    if node.kind == "boolean":
        return "true" if node.is_true else "false"
    return "" if node.kind == "null" else tidy(node.value)
