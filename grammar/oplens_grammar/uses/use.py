"""One place that names an ATen operator."""

from __future__ import annotations

from typing import NamedTuple

from oplens_grammar.text import Span


class Use(NamedTuple):
    """Plain data, as a source index keeps it."""

    name: str
    """As it is written, without namespace or overload: `glow_`."""
    start: int
    """The offset of the name."""
    overload: str | None
    """None where all overloads are meant. Empty or `default` for the one that has no name."""
    overload_start: int
    """The offset of the overload's text, or the end of the name if it has none."""
    kind: str
    """What `oplens refs` lists it under, such as `python`, `registration` or `include`."""
    is_guarded: bool = False
    """Whether the code allows for the operator's absence."""
    role: str = ""
    """What the place gives the operator, such as `meta` or `decomposition`, if anything."""
    header_suffix: str = ""
    """In an include, what follows the name, such as `_meta`. It may be the end of the name."""
    is_pasted: bool = False
    """Whether only `name_overload` counts, so that `glow_out` may stand for `glow.out`."""

    @property
    def span(self) -> Span:
        """The name, with the overload if that follows it."""
        end = self.overload_span.end
        return Span(self.start, end) if end > self.start else self.name_span

    @property
    def name_span(self) -> Span:
        return Span(self.start, self.start + len(self.name))

    @property
    def overload_span(self) -> Span:
        return Span(self.overload_start, self.overload_start + len(self.overload or ""))
