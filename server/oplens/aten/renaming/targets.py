"""What a rename at a position is about."""

from __future__ import annotations

from typing import NamedTuple

from oplens.aten.features.dependents import Dependents
from oplens.aten.features.file import NativeFile
from oplens.aten.features.parts import spot_at
from oplens.aten.features.things import Sort, Thing, thing_at
from oplens.aten.lookup import operator_named
from oplens.aten.operators import Operator
from oplens.aten.renaming.tags import require_free
from oplens.engine.errors import UserError
from oplens.engine.renaming import require_editable
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


class Target(NamedTuple):
    dependents: Dependents
    thing: Thing
    span: Span
    """In the file that the request starts in. Of `glow.out`, either `glow` or `out`."""
    operator: Operator | None = None
    """None for a tag."""
    is_overload: bool = False


def target_at(file: NativeFile, offset: int) -> Target | None:
    spot = spot_at(file.analysis, offset)
    thing = thing_at(spot)
    if spot is None or thing is None:
        return None
    written = file.analysis.buffer.text[slice(*spot.span)]
    return target_in(Dependents(file), thing, spot.span, written, offset)


def target_in(
    dependents: Dependents, thing: Thing, span: Span, written: str, offset: int
) -> Target:
    """`written` is the text in the span. Raises UserError where no new name would do."""
    file = dependents.file
    if thing.sort is Sort.KERNEL:
        raise UserError("a kernel's name belongs to its C++, which is not renamed")
    if thing.sort is Sort.TAG:
        if file.tags is None or thing.name not in file.tags[1].names:
            raise UserError(f"no `tags.yaml` of this project declares {quoted(thing.name)}")
        require_free(thing.name, file.tags[0])
        return Target(dependents, thing, span)
    require_editable(file.path)
    operator = thing.owner or operator_named(file.analysis, thing.name)
    if operator is None:
        raise UserError(f"there is no operator {quoted(thing.name)}")
    if file.analysis.families[operator.family].has_unread_signature:
        raise UserError(f"mend the signatures of {quoted(operator.name)} and its variants first")
    if thing.sort is Sort.ARGUMENT:
        if all(each.name != thing.name for each in operator.schema.arguments):
            raise UserError(f"{quoted(operator.name)} has no argument {quoted(thing.name)}")
        return Target(dependents, thing, span, operator)
    dot = span.start + len(written.partition(".")[0])
    if dot < offset and dot < span.end:
        return Target(dependents, thing, Span(dot + 1, span.end), operator, is_overload=True)
    return Target(dependents, thing, Span(span.start, dot), operator)
