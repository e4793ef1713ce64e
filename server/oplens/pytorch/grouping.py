"""How torchgen sorts a family's operators into groups, and completes them through `autogen`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.engine.lint.findings import Place
from oplens.pytorch.generation import (
    functional_variant,
    out_variant,
    plain_keywords,
    written_not_returned,
)
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens_grammar.aten.schema import Kind, Schema

# torchgen pairs this one operator as if its `p` had the default that its siblings have.
BERNOULLI = "bernoulli.p"
_ARANGE = "arange.start_step"

_NO_FAULTS: frozenset[str] = frozenset()
_SHAPE_CACHE_SIZE = 20_000
_GROUPING_KEYS = frozenset(
    {"family", "types", "dispatch", "structured", "structured_delegate", "autogen", "tags"}
    | {"manual_cpp_binding", "ufunc_inner_loop"}
)


class Shape(NamedTuple):
    """What the variants of one operator have in common."""

    positional: tuple[tuple[str, str | None, str | None], ...]
    keywords: tuple[tuple[str, str | None, str | None], ...]
    returns: tuple[str, ...]


_shapes: dict[str, Shape] = {}


def shape_of(schema: Schema) -> Shape:
    shape = _shapes.get(tail := schema.tail)
    if shape is None:
        if len(_shapes) > _SHAPE_CACHE_SIZE:
            _shapes.clear()
        shape = _shapes[tail] = Shape(
            tuple([(each.type, each.name, each.default) for each in schema.positional]),
            tuple([(each.type, each.name, each.default) for each in plain_keywords(schema)]),
            tuple([each.type for each in (*schema.returns, *written_not_returned(schema))]),
        )
    if schema.name.text == BERNOULLI:
        return _with_default(shape, "float", "p", "0.5")
    return shape


def _with_default(shape: Shape, type_: str, name: str, default: str) -> Shape:
    positional, keywords = (
        tuple((type_, name, default) if each == (type_, name, None) else each for each in part)
        for part in shape[:2]
    )
    return Shape(positional, keywords, shape.returns)


class Group:
    """The functional, in-place, mutable and out forms of one operator."""

    __slots__ = ("by_kind", "clashes", "faults", "source", "ungenerated")

    def __init__(self) -> None:
        self.by_kind: dict[Kind, Operator] = {}
        self.clashes: list[Operator] = []
        """Operators of a kind that the group already had."""
        self.source: Operator | None = None
        """What `autogen` would start from; None where torchgen does not try to complete it."""
        self.ungenerated: list[Operator] = []
        """Generated operators that do not fit the group that they were made for."""
        self.faults = _NO_FAULTS

    def __iter__(self) -> Iterator[Operator]:
        return iter(self.by_kind.values())

    @property
    def functional(self) -> Operator | None:
        return self.by_kind.get(Kind.FUNCTIONAL)

    @property
    def out(self) -> Operator | None:
        return self.by_kind.get(Kind.OUT)

    @property
    def complete(self) -> bool:
        return Kind.FUNCTIONAL in self.by_kind and Kind.OUT in self.by_kind

    @property
    def declaring(self) -> list[Operator]:
        """The members of a complete group whose `autogen` torchgen reads."""
        members = list(self)
        if behaviours.AUTOGEN_ON_REQUEST in members[0].profile.behaviours:
            return members
        kinds = (Kind.MUTABLE, Kind.INPLACE, Kind.OUT, Kind.FUNCTIONAL)
        return [self.by_kind[kind] for kind in kinds if kind in self.by_kind][:1]

    @property
    def written(self) -> list[Operator]:
        return [each for each in self if each.source is None]


class ViewGroup(NamedTuple):
    view: Operator
    copy: Operator | None
    inplace: Operator | None


class Family:
    """The operators that share a root name. Only they can share a group."""

    def __init__(self, written: Sequence[Operator]) -> None:
        self.written = written
        self.profile = written[0].profile
        self.operators = [each for each in written if "func" not in each.faults]
        self.has_unread_signature = len(self.operators) < len(written)
        self.blamed: set[Operator] = set()
        groups: dict[object, Group] = {}
        for operator in self.operators:
            key = _pairing_key(operator)
            group = groups.get(key) or groups.setdefault(key, Group())
            if group.by_kind.setdefault(operator.kind, operator) is not operator:
                group.clashes.append(operator)
            if operator.faults:
                group.faults |= operator.faults
        self.groups = list(groups.values())
        for key, group in groups.items():
            self._complete(group, key)
        self.views: list[ViewGroup] = []
        self.view_clashes: list[tuple[Operator, Operator]] = []
        if len(self.groups) > 1 or any(each.is_view for each in self.operators):
            self._group_views()

    def group_of(self, operator: Operator) -> Group | None:
        return next((each for each in self.groups if operator in each.by_kind.values()), None)

    def entry_named(self, name: str) -> Operator | None:
        """The last of that name, as torchgen's own look-up has it."""
        return next((each for each in reversed(self.written) if each.name == name), None)

    def target_of(self, operator: Operator) -> Operator | None:
        return self.entry_named(operator.delegate.value) if operator.delegate else None

    def sound_groups(self, *keys: str) -> list[Group]:
        """Those that no earlier error makes unreliable. `keys` are further keys that matter."""
        return [group for group in self.groups if self._is_sound(group, keys)]

    def is_sound(self, *operators: Operator) -> bool:
        groups = map(self.group_of, operators)
        return all(group and self._is_sound(group, ()) for group in groups)

    def blame(self, *places: Place) -> None:
        """Records that an error explains whatever else is wrong with the groups at these places."""
        by_block: dict[object, list[Place]] = {}
        for place in places:
            by_block.setdefault(place.block, []).append(place)
        for group in self.groups:
            for operator in (*group, *group.clashes):
                if any(map(operator.holds, by_block.get(operator.entry.block, ()))):
                    self.blamed.add(operator)
                    group.faults |= {"family"}

    def _is_sound(self, group: Group, keys: tuple[str, ...]) -> bool:
        if self.has_unread_signature and (not group.complete or any(each.source for each in group)):
            return False
        faults = group.faults
        return not faults or (faults.isdisjoint(_GROUPING_KEYS) and faults.isdisjoint(keys))

    def _complete(self, group: Group, key: object) -> None:
        if not self._is_completed(group):
            return
        first = [Kind.INPLACE, Kind.MUTABLE]
        if behaviours.AUTOGEN_FROM_MUTABLE in self.profile.behaviours:
            first.reverse()
        by_kind = group.by_kind
        source = group.source = next(
            by_kind[kind] for kind in (*first, Kind.OUT, Kind.FUNCTIONAL) if kind in by_kind
        )
        made = []
        gets_out = behaviours.AUTOGEN_ON_REQUEST not in self.profile.behaviours or any(
            "out" in word.text for word in source.autogen
        )
        if Kind.OUT not in by_kind and gets_out and can_have_out(source):
            made.append(source.generate(out_variant(source.schema, self.profile)))
        if (
            Kind.FUNCTIONAL not in by_kind
            and (made or Kind.OUT in by_kind)
            and source is not group.out
        ):
            made.append(source.generate(functional_variant(source.schema, self.profile)))
        for operator in made:
            fits = not operator.schema.problems and _pairing_key(operator) == key
            if source.kind is not Kind.INPLACE and operator.schema.outs:
                fits = fits and not any(each.is_write for each in source.schema.returns)
            if fits and by_kind.setdefault(operator.kind, operator) is operator:
                self.operators.append(operator)
            else:
                group.ungenerated.append(operator)

    def _is_completed(self, group: Group) -> bool:
        members = group.by_kind.values()
        features = self.profile.behaviours
        if all(each.is_implicit for each in members) and not (
            behaviours.CORE_COMPOSITES_GROUPED in features
            and any("core" in each.tags for each in members)
        ):
            return False
        if behaviours.AUTOGEN_ON_REQUEST not in features and group.by_kind.keys() == {
            Kind.FUNCTIONAL
        }:
            return False
        inplace = group.by_kind.get(Kind.INPLACE)
        return not (
            group.by_kind.keys() == {Kind.SCRATCH}
            or any(counts_as_view(each) for each in members)
            or all(each.flag("manual_cpp_binding") for each in members)
            or (inplace and inplace.name in self.profile.ungrouped_inplace)
        )

    def _group_views(self) -> None:
        slots: dict[object, dict[object, Operator]] = {}
        inverses = behaviours.INVERSE_VIEWS in self.profile.behaviours
        clashing = {each for group in self.groups for each in group.clashes}
        for operator in self.operators:
            name = operator.schema.name
            key = view_name(name.base, inverses), name.dunder, shape_of(operator.schema)
            slot = (
                ("in-place view" if name.inplace else "view") if operator.is_view else operator.kind
            )
            first = slots.setdefault(key, {}).setdefault(slot, operator)
            if first is not operator and operator not in clashing:
                self.view_clashes.append((first, operator))
        self.views = [
            ViewGroup(found["view"], found.get(Kind.FUNCTIONAL), found.get("in-place view"))
            for found in slots.values()
            if "view" in found
        ]


def view_name(base: str, inverses: bool) -> str:
    """The view that an operator of this name would be the copying form of."""
    if base.endswith("_copy"):
        return base.replace("_copy", "")
    return base.replace("scatter", "inverse") if inverses and base.endswith("_scatter") else base


def counts_as_view(operator: Operator) -> bool:
    return operator.is_view and not (
        operator.schema.name.stem == "set_"
        and behaviours.SET_IS_NOT_A_VIEW in operator.profile.behaviours
    )


def can_have_out(operator: Operator) -> bool:
    return operator.kind is Kind.INPLACE or operator.schema.returns_tensor


def _pairing_key(operator: Operator) -> object:
    name, shape = operator.schema.name, shape_of(operator.schema)
    if name.text == _ARANGE and behaviours.ARANGE_STEP_SUPPLIED in operator.profile.behaviours:
        shape = _with_default(shape, "Scalar", "step", "1")
    return name.base, name.dunder, shape
