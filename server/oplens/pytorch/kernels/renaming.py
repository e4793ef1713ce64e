"""Renames the kernels and meta functions that are named after an operator."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from oplens.engine.ide.features import Left, Renaming
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.sources.index import CppIndex, Definition
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import Demand, demands_of
from oplens.pytorch.kernels.functions import namesakes
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.names import parse_name
from oplens_grammar.text import Span

_META = r"\bTORCH_(?:PRECOMPUTE_)?META_FUNC"


class KernelRenamer:
    """`code` has the C++ that holds the old name, with comments and strings blanked."""

    def __init__(
        self, file: NativeFile, stems: Mapping[Operator, str], code: Mapping[Path, str]
    ) -> None:
        self._file, self._stems, self._code = file, stems, code
        scans = {str(path): CppIndex.reader.of_text(code[path]) for path in code}
        self._index = CppIndex.built(scans)

    def renaming(self) -> Renaming:
        done = Renaming([], [])
        for (name, new, _), demands in self._by_name().items():
            written = [self._in_yaml(each) for each in demands if each.is_written]
            is_implicit = len(written) < len(demands)
            definitions = [place for each in demands for place in self._definitions(each)]
            if reason := self._obstacle(demands, new, is_implicit):
                done.left.extend(Left(each, reason) for each in (*written, *definitions))
                continue
            calls = [place for each in demands for place in self._calls(each, definitions)]
            for path, span in (*written, *definitions, *calls):
                # The two-argument form of a meta function has the stem alone.
                rest = name[span.end - span.start :]
                done.edits.append(Edit(span, new.removesuffix(rest), path))
        return done

    def _by_name(self) -> dict[tuple[str, str, bool], list[Demand]]:
        """By the old name and the new. A meta function may have the name of a kernel."""
        found: dict[tuple[str, str, bool], list[Demand]] = {}
        for operator, stem in self._stems.items():
            family = self._file.analysis.families[operator.family]
            old = operator.schema.name
            base, new_base = (old.stem, stem) if old.dunder else (old.base, parse_name(stem).base)
            part = re.compile(rf"(?<![A-Za-z0-9]){re.escape(base)}(?![A-Za-z0-9])")
            for demand in () if operator.source else demands_of(family, operator):
                if (new := part.sub(new_base, demand.name, count=1)) != demand.name:
                    found.setdefault((demand.name, new, demand.is_meta), []).append(demand)
        return found

    def _obstacle(self, demands: list[Demand], new: str, is_implicit: bool) -> str:
        for other, _ in namesakes(self._file.analysis, demands[0].name):
            if other.owner not in self._stems and other.is_meta == demands[0].is_meta:
                return "another operator shares this kernel"
        # torchgen derives such a name, so the C++ has to follow as far as it can.
        if is_implicit:
            return ""
        if namesakes(self._file.analysis, new):
            return "another kernel has the name that this one would get"
        plain = {each.owner for each in demands if not each.is_structured}
        is_defined = all(self._definitions(each) for each in demands)
        functions = {place for each in demands for place in self._functions(each)}
        if not is_defined or len(functions) < len(plain) or any(e.through for e in functions):
            return "a macro makes this kernel, or its definition was not found"
        return ""

    def _in_yaml(self, demand: Demand) -> Location:
        path, span = self._file.locate(demand.place)
        return Location(path, Span(span.end - len(demand.name), span.end))

    def _functions(self, demand: Demand) -> list[Definition]:
        """Those in the kernel's own namespace."""
        if demand.is_structured:
            return []
        return [
            each
            for each in Defined.within_scope(self._index.definitions(demand.name), demand)
            if each.qualifier or self._index.scope(each) == f"::{demand.scope}"
        ]

    def _definitions(self, demand: Demand) -> list[Location]:
        if not demand.is_structured:
            return [Location(e.path, e.span) for e in self._functions(demand) if not e.through]
        name = re.escape(demand.name)
        mark = demand.name
        macro = _META if demand.is_meta else r"\bTORCH_IMPL_FUNC"
        forms = [rf"{macro}\s*\(\s*({name})\s*\)", rf"\bstructured_({name})\b"]
        group = self._file.analysis.families[demand.owner.family].group_of(demand.owner)
        if demand.is_meta and group and group.functional:
            parts = group.functional.schema.name
            stem, overload = re.escape(parts.stem), re.escape(parts.overload)
            forms.append(rf"{_META}2\s*\(\s*({stem})\s*,\s*{overload}\s*\)")
            mark = parts.stem
        return [place for form in forms for place in self._matches(form, mark)]

    def _calls(self, demand: Demand, definitions: list[Location]) -> Iterator[Location]:
        """With its namespace; or bare, declarations too, if nothing else has that name."""
        if demand.is_structured:
            return
        name = re.escape(demand.name)
        outer = re.escape(demand.scope.removesuffix("native"))
        yield from self._matches(rf"(?<![\w:])(?:::)?(?:{outer})?native::({name})\b", demand.name)
        stem = demand.name.removesuffix("_symint").removesuffix("_out")
        family = self._file.analysis.families[demand.owner.family]
        is_api = any(each.schema.name.stem == stem for each in family.operators)
        everywhere = {Location(e.path, e.span) for e in self._index.definitions(demand.name)}
        if not is_api and everywhere <= set(definitions):
            yield from self._matches(rf"(?<![\w:.])(?<!->)({name})(?=\s*[(<])", demand.name)

    def _matches(self, pattern: str, mark: str) -> Iterator[Location]:
        compiled = re.compile(pattern)
        for path, code in self._code.items():
            if mark in code:
                yield from (Location(path, Span(*e.span(1))) for e in compiled.finditer(code))
