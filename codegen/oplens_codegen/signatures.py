"""C++ signatures in pieces."""

from __future__ import annotations

from typing import NamedTuple


class NoCppTypeError(Exception):
    """The message says why, for the user."""


class Parameter(NamedTuple):
    type: str
    name: str
    default: str | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.name}" + (f"={self.default}" if self.default else "")


class Signature(NamedTuple):
    returns: str
    scope: str
    """The namespace or class that holds it, such as `at::native`."""
    name: str
    parameters: tuple[Parameter, ...]
    is_const: bool = False

    @property
    def qualified_name(self) -> str:
        return f"{self.scope}::{self.name}"

    def declaration(self, *, qualified: bool = False) -> str:
        """Unqualified, it is spelt as in the generated header."""
        name = self.qualified_name if qualified else self.name
        parameters = ", ".join(map(str, self.parameters))
        return f"{self.returns} {name}({parameters}){' const' if self.is_const else ''}"

    def definition_head(self) -> str:
        """A definition does not repeat the defaults."""
        bare = tuple(each._replace(default=None) for each in self.parameters)
        return self._replace(parameters=bare).declaration(qualified=True)
