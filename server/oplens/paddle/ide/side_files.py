"""Mentions in files that no dialect claims: op_version.yaml, lists of operators, generators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oplens.engine.dialect.mentions import Mention, Symbol
from oplens.engine.errors import UserError
from oplens.paddle.file_sets import NAMES
from oplens.paddle.ide.namespace import Namespace, stem_of
from oplens.paddle.recognition import COMPAT_FILE
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import Block, ListDocument
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, string

KEPT_OLD_NAME = f"it is a name in saved models, which {COMPAT_FILE} keeps"
_NOT_UNDERSTOOD = "oplens cannot tell what the name means there"
_KNOWN = re.compile(r"op_version|\w+_exclude|\w*onednn\w*_extra")
# From the folder `paddle`. Each lists the operators for which a generator writes something more.
_LISTS = (
    "phi/api/lib/tensor_operants.yaml",
    "fluid/prim/api/api.yaml",
    "fluid/primitive/primitive/primitive.yaml",
)
_GENERATORS = (
    "phi/api/generator",
    "fluid/operators/generator",
    "fluid/pir/dialect/op_generator",
    "fluid/eager/auto_code_generator/generator",
    "fluid/primitive/codegen",
)
_WORD = re.compile(r"\w+")
_CHANGE = re.compile(r"(?:add|delete|modify)_(?:attr|input|output)")


def operator_mentions(space: Namespace, symbol: Symbol) -> Iterator[tuple[Path, Mention]]:
    for path, block, start, is_understood in _blocks_with(space, symbol.name):
        if is_understood:
            names = (string(_value(item, "op") or item) for item in block.items)
            spans = [each.word.span for each in names if each and each.value == symbol.name]
        else:
            spans = _occurrences(symbol.name, block.text)
        stays = "" if is_understood else _NOT_UNDERSTOOD
        yield from ((path, Mention(span.shifted(start), symbol, stays=stays)) for span in spans)


def script_mentions(space: Namespace, symbol: Symbol) -> Iterator[tuple[Path, Mention]]:
    """The strings in the generators that hold the operator's name, or that of its class."""
    in_class = "".join(word.capitalize() for word in symbol.name.split("_"))
    pattern = re.compile(rf"""["']({re.escape(symbol.name)}_?|{re.escape(in_class)}_?Op)["']""")
    files, stays = space.workspace.files, "a generator may treat the operator specially by name"
    for folder in _GENERATORS if space.is_in_checkout and not space.key else ():
        for path in files.listing(space.phi.parent / folder, "*.py"):
            with suppress(UserError):
                for found in pattern.finditer(files.buffer(path).text):
                    yield path, Mention(Span(*found.span(1)), symbol, stays=stays)


def value_mentions(
    space: Namespace, operator: str, symbol: Symbol
) -> Iterator[tuple[Path, Mention]]:
    for path, block, start, is_understood in _blocks_with(space, operator):
        found: list[tuple[Span, str]] = []
        if is_understood:
            for entry in _entries_for(operator, block):
                found += _in_entry(space, operator, entry, symbol.name)
        elif _occurrences(operator, block.text) or _occurrences(f"{operator}_", block.text):
            found = [(span, _NOT_UNDERSTOOD) for span in _occurrences(symbol.name, block.text)]
        for span, stays in found:
            yield path, Mention(span.shifted(start), symbol, stays=stays)


def _in_entry(
    space: Namespace, operator: str, entry: Node, name: str
) -> Iterator[tuple[Span, str]]:
    """Where an argument is named, each with the reason if it must stay."""
    for span in _spans_of(name, _value(entry, "data_format_tensors")):
        yield span, ""
    for checkpoint in _items(_value(entry, "version")):
        for action in _items(_value(checkpoint, "action")):
            keys = filter(_CHANGE.fullmatch, action.named) if isinstance(action, Mapping) else ()
            changed = [span for key in keys for span in _spans_of(name, _value(action, key))]
            for span in changed:
                # A history gives the names in saved models.
                yield span, KEPT_OLD_NAME if _has_old_name(space, operator, name) else ""
            for span in _spans_of(name, _value(action, "comment")) if changed else ():
                yield span, "it is prose"


def _has_old_name(space: Namespace, operator: str, name: str) -> bool:
    path, files = space.root / COMPAT_FILE, space.workspace.files
    blocks = _document(files.buffer(path).text).blocks if files.exists(path) else []
    entries = (entry for block in blocks for entry in _entries_for(operator, block))
    tables = (_value(entry, key) for entry in entries for key in ("inputs", "attrs", "outputs"))
    return any(_value(table, name) for table in tables)


def _blocks_with(space: Namespace, name: str) -> Iterator[tuple[Path, Block, int, bool]]:
    """Those whose text holds the name, each with its start and whether its meaning is known."""
    for path in _side_files(space):
        # A file that cannot be read is reported by the rename, which tries each neighbour.
        with suppress(UserError):
            text = space.workspace.files.buffer(path).text
            if name not in text or space.workspace.features(path):
                continue
            document = _document(text)
            is_known = bool(_KNOWN.fullmatch(path.stem)) or path.as_posix().endswith(_LISTS)
            for block, start in zip(document.blocks, document.starts, strict=False):
                if name in block.text:
                    yield path, block, start, is_known and not block.problems


def _side_files(space: Namespace) -> list[Path]:
    if space.key:
        return []
    root, files, in_checkout = space.root, space.workspace.files, space.is_in_checkout
    # Outside a checkout, the folders below may hold anything.
    patterns = ["**/*.y*ml"] if in_checkout else ["*.yaml", "legacy/*.yaml", "inconsistent/*.yaml"]
    found = [path for pattern in patterns for path in files.listing(root, pattern)]
    if in_checkout:
        found += filter(files.exists, (space.phi.parent / each for each in _LISTS))
    claimed = {root / each for each in (*NAMES, COMPAT_FILE)}
    return [path for path in found if path not in claimed]


_document = lru_cache(maxsize=16)(ListDocument)


def _entries_for(operator: str, block: Block) -> Iterator[Node]:
    for item in block.items:
        name = _value(item, "op")
        first = _WORD.search(name.value) if isinstance(name, Scalar) else None
        if first and stem_of(first[0]) == operator:
            yield item


def _occurrences(name: str, text: str) -> list[Span]:
    """Outside comments."""
    found = re.finditer(rf"(?<!\S)#[^\r\n]*|\b({re.escape(name)})\b", text)
    return [Span(*each.span()) for each in found if each[1]]


def _value(node: Node | None, key: str) -> Node | None:
    return node.named[key].value if isinstance(node, Mapping) and key in node.named else None


def _items(node: Node | None) -> list[Node]:
    return node.items if isinstance(node, Sequence) else []


def _spans_of(name: str, node: Node | None) -> list[Span]:
    if not isinstance(node, Scalar):
        return []
    return [node.locate(Span(*at.span())) for at in _WORD.finditer(node.value) if at[0] == name]
