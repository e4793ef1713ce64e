"""An operator's sample call and input constraints, for its page."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.specs.discovery import spec_files
from oplens.dialects.specs.ide.readable import constraints_of, source_of
from oplens.engine.ide.pages import Block, Code, Heading, Link, Page, Prose
from oplens.engine.workspace.workspace import Workspace
from oplens_grammar.specs.model import Description, Flavour, Slot
from oplens_grammar.tokens import quoted

_HEADINGS = {Flavour.SAMPLE: "Sample call", Flavour.SPEC: "Input constraints"}
_NOT_LITERAL = "Its arguments are computed, so they cannot be shown."
_UNSTATED = {"Param": "None", "Scalar": "1.0", "TensorList": "[]"}
_RANDOM_DATA = ("nonzero", "nonneg", "bounded")


def remarks(name: str, path: Path, workspace: Workspace) -> Page:
    """The first sample and the first spec that are found."""
    sections: dict[Flavour, Page] = {}
    for found, analysis in spec_files(path, workspace):
        description = analysis.description_of(name)
        if description and description.flavour not in sections:
            line = analysis.buffer.line_number(description.key.span.start)
            heading = Heading(_HEADINGS[description.flavour])
            sections[description.flavour] = heading, *_body(description), Link(found, line)
    return tuple(block for flavour in Flavour for block in sections.get(flavour, ()))


def _body(description: Description) -> Iterator[Block]:
    slots = description.arguments
    if slots is None:
        yield Prose(_NOT_LITERAL)
    elif description.flavour is Flavour.SAMPLE:
        yield Code("python", f"aten.{description.key.text}({', '.join(map(_passed, slots))})")
    else:
        names = [slot.name.text if slot.name else f"#{at}" for at, slot in enumerate(slots)]
        readings = zip(names, (constraints_of(slot, names) for slot in slots), strict=True)
        lines = [f"{quoted(name)}: {reading}" for name, reading in readings if reading]
        yield from map(Prose, lines or ["The spec sets none."])


def _passed(slot: Slot) -> str:
    keyword = f"{slot.name.text if slot.name else '…'}=" if slot.is_keyword else ""
    return keyword + _value(slot)


def _value(slot: Slot) -> str:
    type_, options = slot.type.text if slot.type else "", slot.options
    if type_ in ("Tensor", "TensorOpt"):
        return _tensor(options)
    value = options.get("value")
    if isinstance(value, ast.List) and type_.startswith("Tensor"):
        return f"[{', '.join(map(_element, value.elts))}]"
    if value:
        return source_of(value)
    if type_.startswith("ScalarType"):
        return source_of(options["dtype"]) if "dtype" in options else "torch.float32"
    return _UNSTATED.get(type_.replace("Opt", ""), "…")


def _element(node: ast.expr) -> str:
    if isinstance(node, ast.Call) and source_of(node.func).endswith("InArg"):
        return _tensor({each.arg: each.value for each in node.keywords if each.arg})
    return source_of(node)


def _tensor(options: dict[str, ast.expr]) -> str:
    shown: tuple[str, ...]
    if "value" in options:
        parts, shown = [source_of(options["value"])], ("dtype", *_RANDOM_DATA)
    else:
        size = source_of(options["size"]) if "size" in options else "[2, 2]"
        parts, shown = [f"size={size}"], ("fill", "dtype", *_RANDOM_DATA)
    parts += [f"{key}={source_of(options[key])}" for key in shown if key in options]
    return f"Tensor({', '.join(parts)})"
