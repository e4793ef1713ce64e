"""The C++ on an operator's page, the page of one kernel, and where the sources define them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from oplens.engine.edit.stubs import named_places
from oplens.engine.ide.pages import Code, Heading, Page, Prose
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch import cpp_api
from oplens.pytorch.grouping import Family
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import Demand, demands_behind
from oplens.pytorch.kernels.roots import checkout_top, roots_for
from oplens.pytorch.operators import Operator
from oplens.pytorch.routing import Origin, Registration, registrations, structured_out
from oplens_codegen.signatures import NoCppTypeError, Signature
from oplens_grammar.tokens import quoted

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
    if not page:
        return ()
    return Heading("C++"), *page, *sites_page(file, demands_behind(family, operator))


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


def sites_page(file: NativeFile, demands: Iterable[Demand]) -> Page:
    """A sentence for each of those that the sources define."""
    sentences: dict[Prose, None] = {}
    for demand in demands:
        if sites := sites_of(file, demand):
            what = "The meta function" if demand.is_meta else quoted(demand.name)
            where = named_places(
                sites, checkout_top(file.path) or file.path.parent, file.workspace.files
            )
            sentences[Prose(f"{what} is defined in {where}.")] = None
    return tuple(sentences)


def sites_of(file: NativeFile, demand: Demand) -> list[Location]:
    index = file.workspace.sources.index(roots_for(file.path, file.workspace))
    if index is None:
        return []
    from oplens.engine.sources.comparison import Comparison
    from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
    from oplens.pytorch.kernels.functions import due

    signature = due(demand, file.analysis.families[demand.owner.family])
    # A deleted file stays in the index until the next scan.
    exists = file.workspace.files.exists
    candidates = [each for each in Defined(index).candidates(demand) if exists(each.path)]
    fitting = Comparison(index, ATEN_TYPES).best_fits(candidates, signature)
    return [each.location for each in fitting]
