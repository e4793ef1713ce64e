"""The changes between two versions of the file, operator by operator."""

from __future__ import annotations

from collections.abc import Iterator, Set
from pathlib import Path

from oplens.dialects.native.c_shims.survey import with_refusals
from oplens.engine.dialect.changes import Change, added, removed, with_renames
from oplens.engine.edit.yaml_values import plain
from oplens.engine.errors import UserError
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.environment import profile_of
from oplens.pytorch.grouping import Family
from oplens.pytorch.keys import KEYS
from oplens.pytorch.operators import Environment, Operator
from oplens.pytorch.verdicts import signature_change
from oplens_grammar.aten.signature_parser import parse_signature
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


def compare(
    old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
) -> list[Change]:
    """Each version comes with its name. Raises UserError if an operator cannot be made out."""
    # Not the profile that fits the new version: both are read with one, and the oldest
    # profiles would generate operators that an older version never had.
    profile = profile_of(path, workspace)
    before = NativeAnalysis(old[1], Environment(profile, profile.tags), None)
    after = NativeAnalysis(new[1], before.context, before)
    changes: list[Change] = []
    for key in before.families.keys() | after.families.keys():
        if before.families.get(key) is after.families.get(key):
            continue
        was, now = _legible_operators(old[0], before, key), _legible_operators(new[0], after, key)
        changes += [removed(name, str(was[name].schema)) for name in was.keys() - now.keys()]
        changes += [added(name, str(now[name].schema)) for name in now.keys() - was.keys()]
        changes += filter(None, (_change(name, was[name], now[name]) for name in was.keys() & now))
    return with_refusals(with_renames(changes), after, path, workspace.files)


def _legible_operators(name: str, catalogue: NativeAnalysis, key: str) -> dict[str, Operator]:
    """Guessing would report as removed what is only mistyped."""
    family = catalogue.families.get(key)
    if family is None:
        return {}
    for operator in family.written:
        block = operator.entry.block
        if block.parsed.salvaged or not operator.schema.complete:
            problems = [*block.problems, *operator.schema.problems]
            span = block.problems[0].span if block.problems else operator.at_name.span
            line = catalogue.buffer.position(catalogue.document.start_of(block) + span.start).line
            cause = problems[0].message if operator.entry.func or block.problems else "no `func`"
            raise UserError(f"{name}:{line + 1}: cannot read this entry: {cause}")
    return operators_of(family)


def _change(name: str, was: Operator, now: Operator) -> Change | None:
    old, new = was.schema, now.schema
    metadata = tuple(_metadata(was, now))
    if str(old) == str(new):
        change = Change(name, "metadata", str(old), str(new), True, True, metadata)
        return change if metadata else None
    change = signature_change(name, old, new)
    return change._replace(details=(*change.details, *metadata))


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


def operators_of(family: Family) -> dict[str, Operator]:
    """By name, with the namespace if it is not ATen's. Those from `autogen` count."""
    found = {_full_name(each): each for each in family.written if each.name}
    for made in (each for each in family.operators if each.source):
        asked = [word.text for each in family.group_of(made) or () for word in each.autogen]
        # Until 1.13, a generated functional operator was told apart by its overload name.
        former = [name for name in asked if name.endswith("functional") and "." in name]
        if made.name not in asked and former and made.source and not made.schema.outs:
            made = made.source.generate(parse_signature(former[0] + made.schema.tail))
        found.setdefault(_full_name(made), made)
    return found


def _full_name(operator: Operator) -> str:
    namespace = (operator.source or operator).schema.namespace
    return operator.name if namespace == "aten" else f"{namespace}::{operator.name}"
