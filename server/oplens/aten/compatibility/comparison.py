"""The changes between two versions of the file, operator by operator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set

from oplens.aten.compatibility.catalogue import Catalogue, operators_of
from oplens.aten.compatibility.verdicts import backward_breaks, is_forward_compatible
from oplens.aten.keys import KEYS
from oplens.aten.operators import Environment, Operator
from oplens.engine.changes import Change, added, removed, with_renames
from oplens.engine.errors import UserError
from oplens.engine.meaning import plain
from oplens_grammar.aten.schema import Schema
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

_DESCRIBED = {
    "func",
    "dispatch",
    "variants",
    "tags",
    "autogen",
    "structured",
    "structured_delegate",
}
_DEFAULTS: dict[str, object] = {"device_guard": True, "device_check": "ExactSame"}


def compare(old: tuple[str, Buffer], new: tuple[str, Buffer], context: Environment) -> list[Change]:
    """Each version comes with its name. Raises UserError if an operator cannot be made out."""
    before = Catalogue(old[1], context, None)
    after = Catalogue(new[1], context, before)
    changes: list[Change] = []
    for key in before.families.keys() | after.families.keys():
        families = before.families.get(key), after.families.get(key)
        if families[0] is families[1]:
            continue
        was, now = map(operators_of, families)
        for name, catalogue, family in zip(
            (old[0], new[0]), (before, after), families, strict=True
        ):
            _demand_legible(name, catalogue, family.written if family else ())
        changes += [removed(name, str(was[name].schema)) for name in was.keys() - now.keys()]
        changes += [added(name, str(now[name].schema)) for name in now.keys() - was.keys()]
        changes += filter(None, (_change(name, was[name], now[name]) for name in was.keys() & now))
    return with_renames(changes)


def _demand_legible(name: str, catalogue: Catalogue, operators: Iterable[Operator]) -> None:
    """Guessing would report as removed what is only mistyped."""
    for operator in operators:
        block = operator.entry.block
        if block.parsed.salvaged or not operator.schema.complete:
            problems = [*block.problems, *operator.schema.problems]
            span = block.problems[0].span if block.problems else operator.at_name.span
            line = catalogue.buffer.position(catalogue.document.start_of(block) + span.start).line
            cause = problems[0].message if operator.entry.func or block.problems else "no `func`"
            raise UserError(f"{name}:{line + 1}: cannot read this entry: {cause}")


def _change(name: str, was: Operator, now: Operator) -> Change | None:
    old, new = was.schema, now.schema
    metadata = tuple(_metadata(was, now))
    if str(old) == str(new):
        return (
            Change(name, "metadata", str(old), str(new), True, True, metadata) if metadata else None
        )
    breaks = [each.reason for each in backward_breaks(old, new)]
    details = (*(breaks or _harmless(old, new)), *metadata)
    forward = is_forward_compatible(old, new)
    return Change(name, "signature", str(old), str(new), not breaks, forward, details)


def _harmless(old: Schema, new: Schema) -> Iterator[str]:
    before = {each.name: each for each in old.arguments}
    if gained := [str(each) for each in new.arguments if each.name not in before]:
        yield f"gains {', '.join(map(quoted, gained))}"
    for was, now in ((before[each.name], each) for each in new.arguments if each.name in before):
        if str(was) != str(now):
            yield f"{quoted(str(was))} becomes {quoted(str(now))}"
        elif (was in old.positional) != (now in new.positional):
            yield f"{quoted(now.name or '')} can be passed by position"
    returns = [quoted(str(each).rpartition(") -> ")[2]) for each in (new, old)]
    if returns[0] != returns[1]:
        yield f"returns {returns[0]} instead of {returns[1]}"


def _metadata(was: Operator, now: Operator) -> Iterator[str]:
    if bool(was.source) != bool(now.source):
        yield "now made by `autogen`" if now.source else "written out instead of made by `autogen`"
    if was.source and now.source:
        return
    if was.in_structured_group != now.in_structured_group:
        yield "ported to structured" if now.in_structured_group else "no longer structured"
    elif (delegate := now.text("structured_delegate")) != was.text("structured_delegate"):
        yield f"delegates to {quoted(delegate)}" if delegate else "no longer delegates"
    yield from _kernels(was, now)
    yield from _gains_and_losses("variant", _variants(was), _variants(now))
    if not (was.source or now.source):
        yield from _gains_and_losses("tag", was.tags, now.tags)
        yield from _other_keys(was, now)


def _variants(operator: Operator) -> set[str]:
    return set(" ".join(operator.variants).replace(",", " ").split())


def _kernels(was: Operator, now: Operator) -> Iterator[str]:
    old, new = ({key: k.qualified for key, k in each.kernels.items()} for each in (was, now))
    moves: dict[tuple[str | None, str | None], list[str]] = {}
    for key in (key for key in old | new if old.get(key) != new.get(key)):
        moves.setdefault((old.get(key), new.get(key)), []).append(key)
    for (before, after), keys in moves.items():
        listed = ", ".join(keys)
        if before is None:
            yield f"gains {quoted(f'{listed}: {after}')}"
        elif after is None:
            yield f"loses {quoted(f'{listed}: {before}')}"
        else:
            yield f"{quoted(listed)} runs {quoted(after)} instead of {quoted(before)}"


def _gains_and_losses(noun: str, old: Set[str], new: Set[str]) -> Iterator[str]:
    for verb, words in (("gains", new - old), ("loses", old - new)):
        if words:
            listed = ", ".join(map(quoted, sorted(words)))
            yield f"{verb} the {noun}{'s' * (len(words) > 1)} {listed}"


def _other_keys(was: Operator, now: Operator) -> Iterator[str]:
    for key in sorted((was.entry.pairs.keys() | now.entry.pairs.keys()) - _DESCRIBED):
        default = _DEFAULTS.get(
            key, False if key in KEYS and "boolean" in KEYS[key].kinds else None
        )
        nodes = [each.entry.value(key) for each in (was, now)]
        old, new = (default if node is None else plain(node) for node in nodes)
        if old == new:
            continue
        if nodes[1] is None:
            yield f"drops {quoted(key)}"
        elif isinstance(nodes[1], Scalar):
            yield f"sets {quoted(f'{key}: {nodes[1].value}')}"
        else:
            yield f"{'sets' if nodes[0] is None else 'changes'} {quoted(key)}"
