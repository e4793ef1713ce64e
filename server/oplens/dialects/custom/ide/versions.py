"""The changes between two versions of a project, a folder or a file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.custom.ide.operators import Operator, Operators, gathered, role_of
from oplens.engine.dialect.changes import Change, added, removed, with_renames
from oplens.engine.errors import UserError
from oplens.engine.sources.readers import MAX_SOURCE_BYTES
from oplens.pytorch.library.index import Site
from oplens.pytorch.verdicts import signature_change
from oplens_grammar.library.schema import Schema

_ByName = dict[str, Operator]


def changes_between(old: Operators, new: Operators) -> list[Change] | None:
    """Raises UserError if a schema that has changed cannot be read."""
    # Where both are one project, an operator that moves to another file has not changed.
    is_one_project = old.path == new.path
    before, after = (_operators(each, whole=is_one_project) for each in (old, new))
    names = {*_defined_in(old.path, before), *_defined_in(new.path, after)}
    changes: list[Change] = []
    for name in names:
        was, now = before.get(name), after.get(name)
        if was and now:
            changes += _changes(was, now, old, new)
        elif was and _is_now_computed(was, old, new):
            changes.append(_noted(was, "its name may now be computed, so it was not compared"))
        elif was:
            _require_read(_counterpart(was, old, new), new)
            changes.append(removed(name, _signature(was)))
        elif now:
            changes.append(added(name, _signature(now)))
    return with_renames(changes) if names else None


def _operators(version: Operators, *, whole: bool) -> _ByName:
    def counts(site: Site) -> bool:
        is_inside = whole or site.path.is_relative_to(version.path)
        return is_inside and not (site.registration.is_refused or version.is_test(site))

    names = {each.registration.name for each in (*version.own_sites, *version.all_sites)}
    found = (gathered(list(filter(counts, version.sites_named(name)))) for name in names)
    return {each.qualified_name: each for some in found for each in some if each.definitions}


def _defined_in(path: Path, operators: _ByName) -> Iterator[str]:
    for name, operator in operators.items():
        if any(each.path.is_relative_to(path) for each in operator.definitions):
            yield name


def _counterpart(was: Operator, old: Operators, new: Operators) -> Path:
    """The new version of the file that defined it."""
    path = was.definitions[0].path
    return new.path / path.relative_to(old.path) if path.is_relative_to(old.path) else path


def _require_read(path: Path, version: Operators) -> None:
    """What a file defines is not removed just because that file was passed over."""
    files = version.workspace.files
    text = files.buffer(path).text if files.exists(path) else ""
    if "\0" in text:
        raise UserError(f"{path}: has a NUL byte; save the file as UTF-8 text")
    if len(text) > MAX_SOURCE_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_SOURCE_BYTES // 2**20} MiB")


def _is_now_computed(was: Operator, old: Operators, new: Operators) -> bool:
    """Whether its file has gained a definition that cannot be read."""
    inside, there = was.definitions[0].path, _counterpart(was, old, new)
    before, after = (
        sum(each.path == path for each in version.library.computed())
        for version, path in ((old, inside), (new, there))
    )
    return after > before


def _signature(operator: Operator) -> str:
    return "".join(map(operator.signature, operator.schemas[:1])) or operator.qualified_name


def _noted(operator: Operator, *details: str) -> Change:
    signature = _signature(operator)
    return Change(operator.qualified_name, "metadata", signature, signature, True, True, details)


def _changes(was: Operator, now: Operator, old: Operators, new: Operators) -> Iterator[Change]:
    before, after = ({each.signature(s): s for s in each.schemas} for each in (was, now))
    details = list(_kernel_changes(was, now))
    if before.keys() != after.keys() and not (before and after):
        details.insert(0, "one version's schema is not written out, so it was not compared")
    elif before.keys() != after.keys():
        _require_legible(was, old)
        _require_legible(now, new)
        # Of the schemas for alternative builds, those that both versions have say nothing.
        gone = [each for key, each in before.items() if key not in after] or [*before.values()]
        come = [each for key, each in after.items() if key not in before] or [*after.values()]
        verdicts = (
            max((_compared(was, a, b) for b in come), key=lambda each: each.backward_compatible)
            for a in gone
        )
        worst = min(verdicts, key=lambda each: each.backward_compatible)
        yield worst._replace(details=(*worst.details, *details))
        return
    if details:
        yield _noted(now, *details)


def _compared(operator: Operator, old: Schema, new: Schema) -> Change:
    change = signature_change(operator.qualified_name, old, new)
    return change._replace(old=operator.signature(old), new=operator.signature(new))


def _require_legible(operator: Operator, version: Operators) -> None:
    """Guessing would report as gone an argument that is only mistyped."""
    for path, found in operator.definitions:
        if found.schema_text and not (schema := found.parsed_schema).complete:
            line = version.workspace.files.buffer(path).line_number(found.span.start)
            cause = schema.problems[0].message if schema.problems else "it has no arguments"
            raise UserError(f"{path}:{line}: cannot read this schema: {cause}")


def _kernel_changes(was: Operator, now: Operator) -> Iterator[str]:
    before, after = ({role_of(s.registration) for s in o.implementations} for o in (was, now))
    yield from (f"gains the {role}" for role in sorted(after - before))
    yield from (f"loses the {role}" for role in sorted(before - after))
