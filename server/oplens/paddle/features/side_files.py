"""Carries a rename into op_compat.yaml and op_version.yaml, whose entries serve several groups."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from oplens.engine.diagnostics import Edit
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.links import OWN_NAMESPACE, Target, other_groups
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, string

_COMPAT, _VERSION = "op_compat.yaml", "op_version.yaml"
_OPERATOR_KEYS = ("op", "backward", "manual_signature", "get_expected_kernel_type")
_VALUE_KEYS = ("inputs", "outputs", "attrs", "scalar", "int_array", "drop_empty_grad")
# In brackets stands the name in saved models, which must stay.
_NAME = re.compile(r"\([^()]*\)?|\w+")


def operator_edits(file: PaddleFile, target: Target, renames: dict[str, str]) -> Iterator[Edit]:
    """`renames` has the names without a last `_`. Likewise, `target` is the first renamed."""
    if _is_sole_owner(file, target):
        for name in (_COMPAT, _VERSION):
            for path, start, entry in _entries(file, name):
                yield from _edits(path, start, entry, _OPERATOR_KEYS, _with_in_place(renames))


def value_edits(file: PaddleFile, target: Target, renames: dict[str, str]) -> Iterator[Edit]:
    """`target` is the operator that declares the argument or output."""
    if target.op.role.is_backward or not _is_sole_owner(file, target):
        return
    for path, start, entry in _entries(file, _COMPAT):
        name = string(pair.value) if (pair := entry.named.get("op")) else None
        stem = name.value.partition("(")[0].strip().removesuffix("_") if name else None
        if stem == target.op.name.removesuffix("_"):
            yield from _edits(path, start, entry, _VALUE_KEYS, renames)


def _with_in_place(renames: dict[str, str]) -> dict[str, str]:
    return {old + end: new + end for old, new in renames.items() for end in ("", "_")}


def _is_sole_owner(file: PaddleFile, target: Target) -> bool:
    groups = (
        each.files.group
        for each in (file.around, *other_groups(file))
        if each.named(target.op.name)
    )
    return [each for each in groups if each not in OWN_NAMESPACE] == [target.op.role.group]


def _entries(file: PaddleFile, name: str) -> Iterator[tuple[Path, int, Mapping]]:
    path, files = file.around.files.root / name, file.workspace.files
    if files.exists(path):
        document = ListDocument(files.buffer(path).text)
        for block, start in zip(document.blocks, document.starts, strict=False):
            yield from ((path, start, each) for each in block.items if isinstance(each, Mapping))


def _edits(
    path: Path, start: int, entry: Mapping, keys: tuple[str, ...], renames: dict[str, str]
) -> Iterator[Edit]:
    values = (entry.named[key].value for key in keys if key in entry.named)
    for scalar in (scalar for value in values for scalar in _names_in(value)):
        locate = scalar.locator()
        for found in _NAME.finditer(scalar.value):
            if found[0] in renames:
                yield Edit(locate(Span(*found.span())).shifted(start), renames[found[0]], path)


def _names_in(node: Node) -> Iterator[Scalar]:
    """A string itself, the items of a list, or the keys of a mapping."""
    if isinstance(node, Mapping):
        return filter(None, (string(pair.key) for pair in node.pairs))
    return filter(None, map(string, node.items if isinstance(node, Sequence) else [node]))
