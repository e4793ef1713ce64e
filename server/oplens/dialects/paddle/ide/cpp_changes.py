"""The InferMeta functions and kernels that a signature change rewrites, and those it leaves."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import groupby

from oplens.dialects.paddle.ide.argument_changes import Changes
from oplens.engine.edit.signature_change import carried_to_cpp
from oplens.engine.ide.features import Left, Renaming
from oplens.engine.sources.comparison import Function, Mismatch, distance, first_choice
from oplens.paddle.demands import Demand
from oplens.paddle.file_sets import Group
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.operators import Operator
from oplens.paddle.sources import registered_function
from oplens_codegen.signatures import Signature

SHARED = "other operators share this function, so it keeps its parameters"
_DIFFERED = "these functions differed from their entries already"
_BY_MACRO = "a macro makes these functions"


class CppChanges:
    """Outside a checkout there is no C++, and nothing to change."""

    def __init__(self, space: Namespace) -> None:
        self._space = space
        self._sources = space.sources
        self._rewritten: list[tuple[Function, Signature]] = []
        self._left: list[Left] = []

    def is_shared(self, op: Operator, demand: Demand) -> bool:
        """Whether an entry that is not this one or its twin calls the same function."""
        own = self._space.twins(op.name)
        others = (each for each in self._entries if each not in own)
        if not demand.is_kernel:
            words = (each.word("infer_meta.func") for each in others)
            return any(word and word.text == demand.word.text for word in words)
        names = self._kernels_with_functions_of(demand.word.text)
        return any(kernel.name.text in names for each in others for kernel in each.kernels)

    def all_fit(self, demands: Iterable[Demand]) -> bool:
        """False where there is no C++ to tell."""
        sources = self._sources
        return sources is not None and all(
            any(
                not sources.comparison.mismatch(each, [demand.form_for(each)])
                for each in sources.functions(demand)
            )
            for demand in demands
        )

    def change(
        self,
        op: Operator,
        before: Demand,
        after: Demand,
        changes: Changes,
        old_names: Sequence[str] | None,
    ) -> None:
        """`old_names` are the former arguments of an entry whose `before` has the new ones."""
        sources = self._sources
        # The old static graphs reach the C++ through argument mappings, many of them handwritten.
        if sources is None or op.role.group is Group.STATIC:
            return
        definitions = sorted(set(sources.serving(after)), key=lambda each: each.location)
        if self.is_shared(op, after):
            if definitions and not self.all_fit([after]):
                self._left.append(Left(self._space.locate(op, before.word), SHARED))
            return
        made = (each for each in definitions if each.through)
        self._left += [Left(each.location, _BY_MACRO) for each in made]
        orders = [[each.name for each in before.signature.parameters]]
        if old_names is not None:
            context = orders[0][: int(before.is_kernel)]
            without_new = [name for name in orders[0] if name not in changes.new_names]
            orders = [without_new, [*context, *old_names, *op.output_names]]
        functions = sources.comparison.functions(definitions)
        for _, overloads in groupby(functions, lambda each: each.definition.path):
            found = [
                sources.comparison.mismatch(each, [_form(each, after, changes, orders)])
                for each in overloads
            ]
            for function, form, _, _ in _nearest(found):
                was = [before.form_for(function)]
                if old_names is None and sources.comparison.mismatch(function, was):
                    place = function.definition.location
                    self._left.append(Left(place, _DIFFERED))
                else:
                    self._rewritten.append((function, form))

    def result(self, operators: Collection[str]) -> Renaming:
        space, sources = self._space, self._sources
        if sources is None:
            return Renaming([], [])
        forms = ("{}", "{}_", "{}_ad_func", "{}__ad_func")
        calls = {form.format(name.removesuffix("_")) for name in operators for form in forms}
        roots = [space.phi, space.phi.with_name("fluid")]
        edits, left = carried_to_cpp(
            self._rewritten, calls, roots, sources.comparison, space.workspace.files
        )
        return Renaming(edits, self._left + left)

    @cached_property
    def _entries(self) -> list[Operator]:
        groups = (self._space.own, *self._space.other_groups())
        analyses = (each for group in groups for each in group.analyses.values())
        return [op for each in analyses for op in each.all_entries()]

    def _kernels_with_functions_of(self, kernel: str) -> set[str]:
        """One function can be registered under several names."""
        calls = self._sources.registrations(None) if self._sources else []
        own = {registered_function(each) for each in calls if each.arguments[0] == kernel} - {None}
        return {kernel, *(each.arguments[0] for each in calls if registered_function(each) in own)}


def _form(
    function: Function, demand: Demand, changes: Changes, orders: list[list[str]]
) -> Signature:
    """A new or retyped argument is not converted. The others go by the function's own names.

    `orders` are the lists of arguments that it may have been written for.
    """
    form = demand.form_for(function)
    written = [each.name for each in function.header.parameters or ()]
    count = len(written) - (len(form.parameters) - len(demand.signature.parameters))
    order = next((each for each in orders if len(each) == count), [])
    names = dict(zip(order, written, strict=False))
    exact = {*changes.retyped, *changes.new_names}
    parameters = (
        each._replace(
            type=first_choice(each.type) if each.name in exact else each.type,
            name=names.get(each.name) or each.name,
        )
        for each in form.parameters
    )
    return form._replace(parameters=tuple(parameters))


def _nearest(overloads: list[Mismatch | None]) -> list[Mismatch]:
    """None of a file's overloads if one fits. Branches of an `#if` are equally near."""
    found = [each for each in overloads if each]
    if len(found) < len(overloads):
        return []
    least = min(map(distance, found))
    return [each for each in found if distance(each) == least]
