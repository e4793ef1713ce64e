"""Writes a sample or a spec from a signature, for its author to refine."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.specs.analysis import SpecAnalysis
from oplens.dialects.specs.discovery import spec_files
from oplens.dialects.specs.model import ANY_OTHER, key_of, members_for
from oplens.engine.edit.edits import applied, fitted
from oplens.engine.edit.renaming import is_installed
from oplens.engine.lint.diagnostics import Edit, Fix
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.specs.model import Flavour
from oplens_grammar.specs.reader import read_specs
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted

_STEP = "    "
_NOUNS = {Flavour.SAMPLE: "sample", Flavour.SPEC: "spec"}
_BARE_KEY = re.compile(r"""[ \t]*((["'])(\w+\.\w+)\2[ \t]*(?::[ \t]*)?(?:,[ \t]*)?)""")
_EMPTY_BODY = re.compile(r"""["']*\s*(?::\s*(?:\{\s*\}|None|\.\.\.)|(?:,\s*)?\))""")
_COMMA = re.compile(r"[ \t]*,")
_COMMA_BELOW = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*,")
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e-?\d+)?")
_PLACEHOLDERS = {
    **dict.fromkeys(("int", "SymInt", "DeviceIndex"), "1"),
    **dict.fromkeys(("bool", "SymBool"), "False"),
    "float": "1.0",
    "str": '""',
    "Scalar": "1",
    "Device": '"cpu"',
    "Layout": "torch.strided",
    "MemoryFormat": "torch.contiguous_format",
}
_NAMED_DEFAULTS = {"Mean": "1", "contiguous_format": "torch.contiguous_format"}


def additions(name: str, path: Path, workspace: Workspace) -> Iterator[Fix]:
    """From the operator's entry: into the first file of each kind, unless one has it already."""
    files = list(spec_files(path, workspace))
    operator = operator_named(workspace.read(path, NativeAnalysis), name) if files else None
    if operator is None:
        return
    for flavour, noun in _NOUNS.items():
        own = {p: each for p, each in files if each.file.flavour is flavour and not is_installed(p)}
        if not own or any(analysis.description_of(name) for analysis in own.values()):
            continue
        if lines := skeleton(operator, flavour):
            target, analysis = next(iter(own.items()))
            edits = (fitted(e, analysis.buffer.text) for e in _insertion(lines, name, analysis))
            title = f"Add a {noun} to {quoted(target.name)}"
            yield Fix(title, tuple(each._replace(path=target) for each in edits), True)


def bodies(analysis: SpecAnalysis, path: Path, workspace: Workspace, span: Span) -> Iterator[Fix]:
    """In the Python file: for a key that stands alone on its line, or has an empty body."""
    text = analysis.buffer.text
    if description := analysis.description_at(span.start):
        if not _EMPTY_BODY.fullmatch(text, description.key.span.end, description.span.end):
            return
        key, comma = description.key.text, _COMMA.match(text, description.span.end)
        old = Span(description.span.start, comma.end() if comma else description.span.end)
        if description.comment and description.comment.span.start > old.end:
            old = Span(old.start, description.comment.span.end)
    elif bare := _BARE_KEY.fullmatch(text, *line_at(text, span.start)):
        key, old = bare[3], Span(*bare.span(1))
    else:
        return
    found = operators_for(path, workspace)
    operator = operator_named(found[1], key.removesuffix(".default")) if found else None
    # A key alone is not Python, so only trying tells which kind of table holds it.
    for flavour in [analysis.file.flavour] if analysis.file.flavour else Flavour:
        if operator and (lines := skeleton(operator, flavour)):
            edit = fitted(Edit(old, f"\n{_indent_at(text, old.start)}".join(lines)), text)
            after = read_specs(applied(text, [edit]))
            if any(each.span.start == old.start for each in after.descriptions):
                yield Fix(f"Write the {_NOUNS[flavour]} from the signature", (edit,), True)
                return


def skeleton(operator: Operator, flavour: Flavour) -> list[str] | None:
    """Its lines. None for a broken signature, or an operator outside ATen."""
    schema = operator.schema
    if "func" in operator.faults or not schema.complete or schema.namespace not in ("", "aten"):
        return None
    key = f'"{key_of(operator.name)}"'
    comment = f"  # {schema.tail}" if schema.tail.isprintable() else ""
    if flavour is Flavour.SAMPLE:
        arguments = _listed('"args": ', [_sample_argument(a, schema) for a in schema.arguments])
        returns = _listed('"returns": ', _returns(schema, flavour, "Return", 'argname="__ret'))
        return [f"{key}: {{{comment}", *arguments, *returns, "},"]
    inputs = _spec_arguments(schema)
    outputs = _listed("outspec=", _returns(schema, flavour, "OutArg", 'name="out'))
    return ["Spec(", f"{_STEP}op={key},{comment}", *_listed("inspec=", inputs), *outputs, "),"]


def _listed(head: str, items: list[str]) -> list[str]:
    if not items:
        return [f"{_STEP}{head}[],"]
    return [f"{_STEP}{head}[", *(f"{_STEP * 2}{each}" for each in items), f"{_STEP}],"]


def _returns(schema: Schema, flavour: Flavour, maker: str, naming: str) -> list[str]:
    written = []
    for at, result in enumerate(schema.returns):
        name = f', {naming}{at}"' if len(schema.returns) > 1 else ""
        written.append(_item(maker, members_for(result.type, flavour), result, name))
    return written


def _item(maker: str, members: list[str], argument: Argument, rest: str) -> str:
    if members:
        return f"{maker}(ArgType.{_meant(argument, members)}{rest}),"
    stand_in = "LengthList" if "[" in argument.type else "Int"
    return f"{maker}(ArgType.{stand_in}{rest}),  # FACTO has no type for {argument.type}"


def _sample_argument(argument: Argument, schema: Schema) -> str:
    member = members_for(argument.type, Flavour.SAMPLE)[0]
    value = ""
    if member == ANY_OTHER:
        value = f", value={_value(argument)}"
    elif member.endswith("List"):
        value = f", value=[InArg(ArgType.{member.removesuffix('List')})]"
    if argument in schema.positional:
        return f"InArg(ArgType.{member}{value}),"
    return f'InKwarg(ArgType.{member}, "{argument.name}"{value}),'


def _value(argument: Argument) -> str:
    """The default where Python can say it, else some value of the type."""
    default = _NAMED_DEFAULTS.get(argument.default or "", argument.default or "")
    size = re.search(r"\[(\d?)\d*\]", argument.type)
    count = int(size[1] or 1) if size else 0
    if _NUMBER.fullmatch(default):
        return f"[{', '.join([default] * count)}]" if size else default
    if re.fullmatch(r"""None|True|False|torch\.\w+|\[[-\d, ]*\]|"[\w ]*"|'[\w ]*'""", default):
        return default.replace("'", '"')
    if argument.type.endswith("?"):
        return "None"
    is_dim = argument.name in ("dim", "dims", "dim0", "dim1") and argument.base == "int"
    one = "0" if is_dim else _PLACEHOLDERS.get(argument.base, "None")
    return f"[{', '.join([one] * count)}]" if size else one


def _spec_arguments(schema: Schema) -> list[str]:
    written, by_position = [], True
    for argument in schema.arguments:
        # A spec may leave out the case of `None`, and FACTO has no type for some optionals.
        members = members_for(argument.type, Flavour.SPEC) or members_for(
            argument.type.removesuffix("?"), Flavour.SPEC
        )
        is_written = bool(members) or argument.default is None
        by_position = by_position and is_written and argument in schema.positional
        if is_written:
            maker = "InPosArg" if by_position else "InKwArg"
            written.append(_item(maker, members, argument, f', name="{argument.name}"'))
    return written


def _meant(argument: Argument, members: list[str]) -> str:
    name = argument.name or ""
    prefix = "Dim" if re.fullmatch(r"dims?\d?", name) else "Shape" if name == "size" else None
    return next((each for each in members if prefix and each.startswith(prefix)), members[0])


def _insertion(lines: list[str], name: str, analysis: SpecAnalysis) -> Iterator[Edit]:
    """After the last entry that sorts before it, as the real tables are in order."""
    text, table, entries = analysis.buffer.text, analysis.file.table, analysis.file.descriptions
    assert table
    indent = (_indent_at(text, entries[0].span.start) if entries else "") or _STEP
    new = "".join(f"\n{indent}{line}" for line in lines)
    before = next((each for each in reversed(entries) if each.key.text < key_of(name)), None)
    at = before.span.end if before else table.start + 1
    if before and (comma := _COMMA_BELOW.match(text, at)):
        at = comma.end()
    elif before:
        yield Edit(Span(at, at), ",")
    end = line_at(text, at).end
    if text[at:end].lstrip()[:1] in ("", "#"):
        yield Edit(Span(end, end), new)
    else:
        yield Edit(Span(at, at), f"{new}\n")


def _indent_at(text: str, offset: int) -> str:
    line = text[line_at(text, offset).start : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]
