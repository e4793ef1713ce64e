"""Finds the variant whose arguments were edited, and the variants that it no longer pairs with."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from oplens.engine.errors import UserError
from oplens.engine.sources.comparison import Comparison
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.derivatives.analysis import derivatives_of
from oplens.pytorch.grouping import Family, Group, shape_of, view_name
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.functions import kernel_functions
from oplens.pytorch.kernels.roots import roots_for
from oplens.pytorch.operators import Operator
from oplens.pytorch.renames import variants_of
from oplens_grammar.aten.schema import Schema

# Overloads that neither `structured_delegate` nor their names tie together differ in more.
_MOST_ARGUMENTS_CHANGED = 2


class Edited(NamedTuple):
    model: Operator
    """The variant that has the new arguments."""
    behind: list[Operator]
    """The written variants that lack them."""
    former: Schema | None
    """A signature with the old arguments, if one is left."""


def edited_variants(file: NativeFile, operator: Operator) -> list[Edited]:
    """What may have been edited, seen from this entry: the likeliest first. Empty if all agree."""
    family = file.analysis.families[operator.family]
    if family.has_unread_signature:
        return []
    found = _Search(file, family).edits(operator)
    return [each for each in found if "types" not in each.model.faults]


def inputs_of(schema: Schema) -> tuple[object, ...]:
    """All that variants must share of their arguments."""
    return shape_of(schema)[:2]


class _Search:
    def __init__(self, file: NativeFile, family: Family) -> None:
        self._file, self._family = file, family

    def edits(self, operator: Operator) -> list[Edited]:
        agreeing = self._written_variants(operator)
        derivative = self._stale_derivative(operator)
        is_behind = derivative is not None or self._has_stale_kernel(agreeing)
        others = self._parted_from(agreeing, is_behind)
        if not others:
            former = derivative or self._former(operator)
            return [Edited(operator, [], former)] if is_behind else []

        def edit_of(model: Operator) -> Edited:
            wanted = inputs_of(model.schema)
            behind = [each for each in (*agreeing, *others) if inputs_of(each.schema) != wanted]
            return Edited(model, behind, self._former(model) or behind[0].schema)

        if changed := [each for each in (operator, *others) if self._former(each)]:
            return [edit_of(changed[0])]
        # The derivative shows the old arguments. Failing that, the odd one out has the new ones.
        if derivative or self._stale_derivative(others[0]):
            is_ours = derivative is not None
        else:
            is_ours = len(agreeing) <= len(others)
        models = [operator, others[0]] if is_ours else [others[0], operator]
        return list(map(edit_of, models))

    def _written_variants(self, operator: Operator) -> list[Operator]:
        return [each for each in variants_of(self._file.analysis, operator) if not each.source]

    def _parted_from(self, agreeing: list[Operator], is_behind: bool) -> list[Operator]:
        """The variants that paired with these before the edit."""
        found = list(agreeing)
        for operator in agreeing:
            for name in self._saved_variants(operator):
                if (other := self._family.entry_named(name)) and other not in found:
                    found.append(other)
        own = self._family.group_of(agreeing[0])
        is_suspect = is_behind or bool(own and "family" in own.faults)
        for group in sorted(self._family.groups, key=lambda each: _remoteness(each, agreeing)):
            is_untied, changes, is_named_apart = _remoteness(group, agreeing)
            is_near = not is_named_apart or changes <= _MOST_ARGUMENTS_CHANGED
            is_likely = not is_untied or (is_near and (is_suspect or "family" in group.faults))
            if changes and is_likely and _could_join(group, found):
                found += self._written_variants(group.written[0])
        ours = inputs_of(agreeing[0].schema)
        return [each for each in dict.fromkeys(found) if inputs_of(each.schema) != ours]

    def _saved_variants(self, operator: Operator) -> Iterator[str]:
        if self._saved and (saved := self._saved.entry_named(operator.name)):
            yield from (each.name for each in variants_of(self._saved, saved))

    def _former(self, operator: Operator) -> Schema | None:
        """Its saved signature, if that has other arguments."""
        saved = self._saved.entry_named(operator.name) if self._saved else None
        is_edited = saved and inputs_of(saved.schema) != inputs_of(operator.schema)
        return saved.schema if saved and is_edited else None

    @cached_property
    def _saved(self) -> NativeAnalysis | None:
        """None unless the file has unsaved changes."""
        analysis, path, files = self._file.analysis, self._file.path, self._file.workspace.files
        try:
            saved = files.saved(path)
        except UserError:
            return None
        if saved.text == analysis.buffer.text:
            return None
        return files.derived(
            ("saved operators", path),
            lambda: NativeAnalysis(saved, analysis.context, analysis),
            basis=analysis.context,
        )

    def _stale_derivative(self, operator: Operator) -> Schema | None:
        """The signature in derivatives.yaml, if it has other arguments."""
        try:
            found = derivatives_of(self._file.path, self._file.workspace)
        except UserError:
            return None
        names = {each.name for each in variants_of(self._file.analysis, operator)}
        for entry in found[1].pairing(operator.family, None).entries if found else ():
            named = self._family.entry_named(entry.name) or operator
            if entry.name in names and inputs_of(entry.schema) != inputs_of(named.schema):
                return entry.schema
        return None

    def _has_stale_kernel(self, operators: list[Operator]) -> bool:
        file = self._file
        index = file.workspace.sources.index(roots_for(file.path, file.workspace))
        if index is None:
            return False
        comparison = Comparison(index, ATEN_TYPES)
        return any(
            comparison.mismatch(each.function, [each.signature])
            for operator in operators
            for each in kernel_functions(index, file.analysis, operator)
        )


def _could_join(group: Group, variants: list[Operator]) -> bool:
    """Whether it has only kinds of variant that these lack."""
    for ours in variants:
        for theirs in group.written:
            one, other = ours.schema.name, theirs.schema.name
            if one.dunder != other.dunder or (one.base, ours.kind) == (other.base, theirs.kind):
                return False
            if view_name(one.base, inverses=False) != view_name(other.base, inverses=False):
                return False
    has_view = any(each.is_view for each in (*variants, *group))
    return has_view or group.written[0].schema.name.base == variants[0].schema.name.base


def _remoteness(group: Group, variants: list[Operator]) -> tuple[bool, int, bool]:
    """Whether no delegate ties them, how many arguments differ, and whether the overloads do."""
    pairs = [(ours, theirs) for ours in variants for theirs in group.written]
    is_tied = any(
        one.text("structured_delegate") == other.name
        for pair in pairs
        for one, other in (pair, pair[::-1])
    )
    is_named_alike = any(_overload(ours) == _overload(theirs) for ours, theirs in pairs)
    shapes = [shape_of(each.schema) for each in (variants[0], group.written[0])]
    ours, theirs = ({*each.positional, *each.keywords} for each in shapes)
    changes = max(len(ours - theirs), len(theirs - ours), shapes[0][:2] != shapes[1][:2])
    return not is_tied, changes, not is_named_alike


def _overload(operator: Operator) -> str:
    """Without what marks an out variant."""
    return operator.schema.name.overload.removesuffix("out").removesuffix("_")
