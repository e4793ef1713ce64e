"""Which arguments of a macro name an ATen operator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens_grammar.cpp.regions import Macro, arguments_at
from oplens_grammar.text import Span

_MOST_CALL_CHARACTERS = 2000
_MOST_DEPTH = 8
CALL = re.compile(r"\b([A-Z_](?:[A-Z\d_]\w{0,80})?)\s*\(")
_STRINGIFIED = re.compile(
    r'\bimpl\s*\(\s*(?:TORCH_SELECTIVE_NAME\s*\(\s*)?("aten::"\s*)?'
    r'#\s*(\w+)(?:\s*"\."\s*#\s*(\w+))?\s*[,)]'
)


class Slot(NamedTuple):
    """The positions of the arguments that name one operator."""

    name: int
    overload: int | None = None
    """None for the overload that has no name, or `ANY`."""
    kind: str = "registration"
    is_aten: bool = False
    """Whether the macro says so. If not, the registration block around the call decides."""


ANY = -1
"""The macro supplies the overload itself."""
OPTIONAL = -2
"""The next argument is the overload if exactly one more follows it."""


def _table(slot: Slot, names: str) -> dict[str, list[Slot]]:
    return {name: [slot] for name in names.split()}


_DEVICES = ("CPU", "CUDA", "MPS", "MTIA", "XPU", "MAIA", "PRIVATEUSEONE")
# The macros of PyTorch's headers. A file's own are learnt from their definitions.
_SHARED = {
    **_table(Slot(0, None, "call", True), "ATEN_FN ATEN_OP"),
    **_table(Slot(0, 1, "call", True), "ATEN_FN2 ATEN_OP2"),
    **_table(
        Slot(0, None, "batching"),
        "VMAP_SUPPORT OP_DECOMPOSE UNARY_POINTWISE VARIADIC_BDIMS POINTWISE_BOXED"
        " VARIADIC_BDIMS_BOXED EXISTING_BDIM EXISTING_BDIM_ALL_BOXED",
    ),
    **_table(
        Slot(0, 1, "batching"),
        "VMAP_SUPPORT2 OP_DECOMPOSE2 VARIADIC_BDIMS2 POINTWISE_BOXED2 EXISTING_BDIM2",
    ),
    **_table(
        Slot(1, None, "batching"),
        "ALL_TENSORS_HAVE_OPTIONAL_BDIM_BOXED ALL_TENSORS_HAVE_OPTIONAL_BDIM_BOXED_CONTIG1",
    ),
    **{f"KERNEL_{each}": [Slot(0, OPTIONAL, "autocast")] for each in _DEVICES},
    **{
        f"KERNEL_DIFFERENT_REDISPATCH_SIGNATURE_{each}": [Slot(1, None, "autocast")]
        for each in _DEVICES
    },
}


def closed_arguments(code: str, start: int) -> list[Span]:
    """Of the call whose bracket ends at `start`. Empty if it is not closed."""
    arguments, end = arguments_at(code, start, _MOST_CALL_CHARACTERS)
    return arguments if code[end - 1] == ")" and arguments[-1].end < end else []


def filled_slots(code: str, start: int, slots: list[Slot]) -> Iterator[tuple[Slot, list[Span]]]:
    """Those that a call has arguments for, each with all the arguments. None is `OPTIONAL`."""
    arguments = closed_arguments(code, start) if slots else []
    for slot in slots:
        if slot.overload == OPTIONAL:
            has_overload = len(arguments) == slot.name + 3
            slot = slot._replace(overload=slot.name + 1 if has_overload else None)
        if max(slot.name, slot.overload or 0) < len(arguments):
            yield slot, arguments


class Macros:
    """The macros that are in force at one place of a file."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._own: dict[str, Macro] = {}
        self._slots: dict[str, list[Slot]] = {}

    def define(self, macro: Macro) -> None:
        self._own[macro.name] = macro
        self._slots.clear()

    def slots(self, macro: str, depth: int = 0) -> list[Slot]:
        if macro not in self._own:
            return _SHARED.get(macro, [])
        if macro not in self._slots:
            # A macro that calls itself is not expanded again.
            self._slots[macro] = []
            if depth < _MOST_DEPTH:
                self._slots[macro] = _distinct(list(self._learn(self._own[macro], depth + 1)))
        return self._slots[macro]

    def _learn(self, definition: Macro, depth: int) -> Iterator[Slot]:
        code, (start, end) = self._code, definition.body
        position = {name: at for at, name in enumerate(definition.parameters)}
        for found in _STRINGIFIED.finditer(code, start, end):
            prefix, name, overload = found.groups()
            if name in position and (overload is None or overload in position):
                yield Slot(position[name], position.get(overload or ""), is_aten=bool(prefix))
        for call in CALL.finditer(code, start, end):
            slots = [] if call[1] in position else self.slots(call[1], depth)
            for slot, spans in filled_slots(code, call.end(), slots):
                at, given = slot.overload, [code[each.start : each.end] for each in spans]
                # As in `BOXED(op.overload)`.
                name, _, overload = given[slot.name].partition(".")
                overload = overload if at is None or at == ANY else given[at]
                if name in position:
                    passed = position.get(overload, ANY) if overload else at
                    yield slot._replace(name=position[name], overload=passed)


def _distinct(slots: list[Slot]) -> list[Slot]:
    """One for each operator. That a registration also calls the operator adds nothing."""
    found: dict[tuple[int, int | None], Slot] = {}
    for slot in sorted(slots, key=lambda each: each.kind == "call"):
        first = found.setdefault((slot.name, slot.overload), slot)
        found[slot.name, slot.overload] = first._replace(is_aten=first.is_aten or slot.is_aten)
    return list(found.values())
