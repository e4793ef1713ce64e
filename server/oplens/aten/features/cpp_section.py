"""The C++ on an operator's page, and the page of one kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from oplens.aten import cpp_api
from oplens.aten.features.file import NativeFile
from oplens.aten.features.kernels import places_of_operator
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.aten.routing import Origin, Registration, registrations, structured_out
from oplens.engine.pages import Code, Heading, Page, Prose
from oplens_codegen.cpp_types import NoCppTypeError
from oplens_codegen.signatures import Signature

_GENERATED = (Origin.UFUNC, Origin.AUTOGEN, Origin.VIEW_COPY)


def cpp_section(file: NativeFile, operator: Operator) -> Page:
    family = file.analysis.families[operator.family]

    def lines() -> Iterator[str]:
        if operator.flag("manual_cpp_binding"):
            yield "// The public function is written by hand, and calls these."
        yield from map(_line, cpp_api.functions(operator) + cpp_api.methods(operator))
        out = structured_out(family, operator)
        yield from _meta_lines(family, out)
        yield from _kernel_lines(registrations(family, operator).values())
        for signature in cpp_api.ufunc_signatures(out) if out else ():
            yield from ("// ufunc loop", f"template <typename T> {_line(signature)}")

    page = _code(operator, lines)
    return (Heading("C++"), *page, *places_of_operator(file, operator)) if page else ()


def kernel_page(file: NativeFile, operator: Operator, keys: list[str]) -> Page:
    """For the kernel that one line of `dispatch` gives these keys."""
    family = file.analysis.families[operator.family]
    registered = registrations(family, operator)
    own = [registered[key] for key in keys if key in registered]
    own = [each for each in own if each.owner is operator and each.kernel]
    # A line that torchgen refuses or overrides still says what its author is about to define.
    own = own or [Registration(k, Origin.WRITTEN, operator, operator.kernels[k]) for k in keys]

    def lines() -> Iterator[str]:
        yield from _kernel_lines(own)
        if any(each.origin is Origin.STRUCTURED for each in own):
            yield from _meta_lines(family, operator)

    return _code(operator, lines)


def _code(operator: Operator, lines: Callable[[], Iterator[str]]) -> Page:
    if not operator.schema.complete:
        return (Prose("The C++ is unknown until the signature is complete."),)
    try:
        text = "\n".join(lines())
    except NoCppTypeError:
        return (Prose("torchgen has no C++ for one of this operator's types or defaults."),)
    return (Code("cpp", text),) if text else ()


def _meta_lines(family: Family, out: Operator | None) -> Iterator[str]:
    if out and (meta := cpp_api.meta_signature(family, out)):
        yield from ("// Checks the arguments and shapes the outputs", _line(meta))


def _kernel_lines(registered: Iterable[Registration]) -> Iterator[str]:
    keys: dict[tuple[Signature, bool], list[str]] = {}
    for key, origin, owner, kernel in registered:
        if kernel:
            signature = cpp_api.kernel_signature(owner, key)
            keys.setdefault((signature, origin in _GENERATED), []).append(key)
    for (signature, is_generated), names in keys.items():
        yield f"// {', '.join(names)} kernel{', which torchgen writes' if is_generated else ''}"
        yield _line(signature)


def _line(signature: Signature) -> str:
    return f"{signature.declaration(qualified=True)};"
