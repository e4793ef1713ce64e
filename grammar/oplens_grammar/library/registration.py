"""What a C++ or Python file tells the dispatcher about one operator."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from oplens_grammar.library.literals import HOLE, Literal
from oplens_grammar.text import Span

if TYPE_CHECKING:
    from oplens_grammar.library.schema import Schema

DEF = "def"
IMPL = "impl"
FAKE = "fake"
MACRO = "macro"
"""A call of a C++ macro that may register. The index turns it into one of the others."""
LIBRARY = "library"
"""A `Library` that other modules may import, under its variable's name. Only the index wants it."""

POSITIONAL_ONLY, POSITIONAL, STAR, KEYWORD_ONLY, DOUBLE_STAR = "/", "", "*", "=", "**"

_NAME = re.compile(r"\s*(?:([\w\0]+)\s*::\s*)?([\w\0]*)(?:\.([\w\0]*))?")


class Parameter(NamedTuple):
    name: str
    span: Span
    """From its name to the end of its annotation, without the default."""
    kind: str
    """`POSITIONAL_ONLY`, `POSITIONAL`, `STAR`, `KEYWORD_ONLY` or `DOUBLE_STAR`."""
    annotation: str = ""
    default: str = ""
    """As it is written. Empty if there is none."""

    @property
    def name_span(self) -> Span:
        return Span(self.span.start, self.span.start + len(self.name))


class Function(NamedTuple):
    """What a registration binds."""

    name: str
    """In C++, with the qualifier that is written. Empty for a lambda."""
    span: Span
    """In C++, of the name in the registration. In Python, in its `def` if this file has that."""
    wrapper: str = ""
    """In C++, the innermost call around it, such as `TORCH_FN` or `TORCH_BOX`."""
    parameters: tuple[Parameter, ...] | None = None
    """None in C++, and where a decorator or another file decides them."""
    returns: str = ""
    """Python's annotation."""
    module: str = ""
    """Where Python imports it from, such as `lamp.kernels` or `.kernels`."""

    @property
    def last_name(self) -> str:
        """Without its qualifier."""
        return self.name.rpartition("::")[2]


class Registration(NamedTuple):
    kind: str
    namespace: str | None
    """A macro counts by its spelling. None if the file does not say."""
    name: str
    """Each computed part is a `HOLE`."""
    overload: str
    span: Span
    """Of `name.overload` if `is_spelled`, else of the expression that gives it."""
    is_spelled: bool = False
    schema: Literal | None = None
    """Only if all of it is written out. It may begin with `ns::`, or with `(` if not `is_named`."""
    schema_text: str = ""
    """Also where it is joined from constants, or inferred by `custom_op`. Empty if unknown."""
    is_named: bool = True
    """False where the API takes the name apart from the schema, as `torch.library.define` does."""
    dispatch_key: str = ""
    function: Function | None = None
    is_inferred: bool = False
    """Whether a `def` takes its schema from `function`."""
    is_guarded: bool = False
    """Whether the code allows for the operator's absence, or depends on torch's release."""
    is_refused: bool = False
    """Whether a test expects it to fail."""
    language: str = "python"
    """Or `cpp`."""
    via: str = ""
    """The project's own macro or function through which it registers, or the `module:name` of an
    imported `Library`."""
    within: str = ""
    """The macro or function that it stands in, if its name comes from that one's parameters."""
    scope: int = 0
    """Where the function or the local library around it starts. A test's operators end with it."""
    library_namespace: str | None = None
    """That of the library, where the string names one too."""

    @property
    def parsed_schema(self) -> Schema:
        # The processes that only read registrations are spared the parser's start-up.
        from oplens_grammar.library.schema_parser import parse_schema

        return parse_schema(self.schema_text, self.is_named)

    @property
    def is_computed(self) -> bool:
        """Whether its name is not known in full."""
        return HOLE in self.name or HOLE in self.overload

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}::{self.full_name}" if self.namespace else self.full_name

    @property
    def has_macro_namespace(self) -> bool:
        spelling = self.namespace or ""
        return self.language == "cpp" and bool(re.fullmatch(r"[A-Z][A-Z\d_]{2,}|.*\(.*", spelling))


def named(kind: str, namespace: str | None, string: Literal, expression: Span) -> Registration:
    """The registration of the operator that a name or a schema begins with."""
    found = _NAME.match(string.text)
    assert found, "every part is optional"
    qualifier, name, overload = found.groups("")
    library_namespace = namespace if qualifier else None
    if qualifier:
        namespace = None if HOLE in qualifier else qualifier
    part = Span(found.start(2), found.end())
    span = string.in_file(part)
    is_inside = expression.start <= span.start <= span.end <= expression.end
    is_spelled = is_inside and string.is_unbroken(part) and HOLE not in found[0][part.start :]
    overload = "" if overload == "default" and kind != DEF else overload
    span = span if is_spelled else expression
    return Registration(
        kind, namespace, name, overload, span, is_spelled, library_namespace=library_namespace
    )


def packed(value: tuple[Any, ...]) -> tuple[Any, ...]:
    """As plain tuples, which `marshal` can write."""
    return tuple([packed(each) if isinstance(each, tuple) else each for each in value])


def unpacked(fact: tuple[Any, ...]) -> Registration:
    plain = Registration._make(fact)
    function = plain.function and Function._make(plain.function)
    if function:
        parameters = function.parameters and tuple(
            Parameter(name, Span(*span), *rest) for name, span, *rest in function.parameters
        )
        function = function._replace(span=Span(*function.span), parameters=parameters)
    schema = plain.schema and Literal._make(plain.schema)
    return plain._replace(span=Span(*plain.span), schema=schema, function=function)
