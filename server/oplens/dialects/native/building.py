"""Builds native_functions.yaml with the user's torchgen."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from oplens.dialects.native import slices
from oplens.dialects.native.c_shims.rules import c_shim_mismatch, shim_findings
from oplens.dialects.native.derivative_findings import findings_in
from oplens.engine.build.builder import BuildOptions
from oplens.engine.build.driver_builder import Builder
from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import Snapshot, content_of_line, stamp_of
from oplens.engine.edit.yaml_values import digest
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.lint.findings import Other, resolve_across
from oplens.engine.spelling import did_you_mean
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.by_family import ByFamily
from oplens.generator_failure import GENERATOR_FAILURE
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis
from oplens.pytorch.recognition import DERIVATIVES_FILE, TAGS_FILE
from oplens.pytorch.tags import TagsAnalysis
from oplens.pytorch.torchgen_layout import find_torchgen, layout_of, torchgen_root
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import ListDocument

_PER_OPERATOR = "per-operator-headers"
_AUTOGRAD_FLAGS = frozenset({"autograd", "python-bindings"})
# PyTorch's build keeps the header-only files beside ATen's folder, not in it.
_ATEN_IN_BUILD, _HEADERONLY = ("aten", "src", "ATen"), "../../../torch/headeronly/core"


class NativeSnapshot(Snapshot):
    rule = GENERATOR_FAILURE
    analyses: dict[Path, Analysis]

    def __init__(self, builder: Builder, root: Path, options: BuildOptions) -> None:
        """`root` holds torchgen."""
        path, layout, files = builder.path, layout_of(builder.path, root), builder.disk.files

        def needed(found: Path | None, what: str) -> Path:
            if found is None:
                raise UserError(
                    f"found no {what}, neither with {path} nor with the torchgen in {root}; point "
                    "--torchgen at a whole checkout, or at an installed torch of 2.1 or later"
                )
            return found

        needed(layout.templates, "ATen/templates folder")
        tags = needed(layout.tags, TAGS_FILE)
        native = self.native = builder.saved_analysis(path, NativeAnalysis)
        self.analyses = {path: native, tags: builder.saved_analysis(tags, TagsAnalysis)}
        self._tags, self._derivatives = self.analyses[tags].buffer, None
        if options.flags & _AUTOGRAD_FLAGS:
            needed(layout.autograd, "autograd/gen_autograd.py")
            formulas = needed(layout.derivatives, DERIVATIVES_FILE)
            self._derivatives = files.saved(formulas)
            # Of a borrowed file, the driver keeps only the entries that fit.
            if "derivatives" not in layout.borrowed:
                self.analyses[formulas] = builder.saved_analysis(formulas, DerivativesAnalysis)
        found = shim_findings(native, path, files) if layout.shim_headers else []
        self.shim_errors = [
            each.resolve(r, native.document) for r, each in found if r is c_shim_mismatch.rule
        ]
        self.has_slices = _PER_OPERATOR in options.flags
        self._path, self._layout, self._flags = path, layout, options.flags
        out = Path(os.path.realpath(options.out)).parts if options.out else ()
        self._places = {"headeronly": _HEADERONLY} if out[-3:] == _ATEN_IN_BUILD else {}

    def fingerprint(self) -> object:
        layout = self._layout
        folders = [layout.templates, *(each.parent for each in layout.shim_headers[:1])]
        lists = [self._tags]
        if self._derivatives:
            folders.append(layout.autograd)
            lists.append(self._derivatives)
        return (
            digest(self.native.document),
            [digest(ListDocument(each.text)) for each in lists],
            sorted(self._flags),
            self._places,
            stamp_of(filter(None, folders), skip=("derivatives.yaml",)),
        )

    def full_task(self) -> dict[str, object]:
        layout = self._layout
        return {
            "native_functions": self.native.buffer.text,
            "entries": None,
            "tags": self._tags.text,
            "templates": str(layout.templates),
            "flags": sorted(self._flags),
            "headers_only": False,
            "places": self._places,
            "shim_headers": [str(each) for each in layout.shim_headers],
            "autograd": self._derivatives and str(layout.autograd),
            "derivatives": self._derivatives and self._derivatives.text,
            "borrowed": layout.borrowed,
        }

    def slice_task(self, families: Collection[str] | None) -> dict[str, object]:
        task = self.full_task()
        if families is not None:
            task["native_functions"] = slices.slice_text(self.native, families)
        task.update(flags=sorted(self._flags | {_PER_OPERATOR}), headers_only=True)
        return task | {"shim_headers": [], "autograd": None, "derivatives": None}

    def trial_task(self, entries: Sequence[int]) -> dict[str, object]:
        borrowed = ["derivatives", "deprecated"]
        return self.full_task() | {"entries": entries, "shim_headers": [], "borrowed": borrowed}

    def family_keys(self) -> Iterable[str]:
        return (operator.family for operator in self.native.all_entries())

    def changed_since(self, old: NativeSnapshot) -> set[str]:
        return slices.changed_families(old.native, self.native)

    def families_named(self, operators: Sequence[str]) -> set[str]:
        found = set()
        for name in operators:
            key = _family_named(self.native, name)
            if key is None:
                hint = did_you_mean(name, [each.name for each in self.native.all_entries()])
                raise UserError(f"{self._path} declares no operator `{name}`{hint}")
            found.add(key)
        return found

    def operators_of(self, families: Collection[str]) -> list[str]:
        first = (self.native.families[key].written[0] for key in families)
        return sorted(each.name.partition(".")[0] for each in first)

    def files_of(self, families: Collection[str]) -> list[str]:
        return [name for key in sorted(families) for name in _headers(self.native, key)]

    def place_of(self, entry: int) -> tuple[Path, Span]:
        found = list(self.native.all_entries())[entry].entry
        node = found.string("func") or found.node
        assert node
        return self._path, node.span.shifted(self.native.document.start_of(found.block))

    def place_at(self, name: str, line: int) -> tuple[Path, Span] | None:
        if name == "c_shims":
            return self._path, self.shim_errors[0].span if self.shim_errors else Span(0, 0)
        layout = self._layout
        path, buffer = {
            "native_functions": (self._path, self.native.buffer),
            "tags": (layout.tags, self._tags),
            "derivatives": (layout.derivatives, self._derivatives),
        }[name]
        if path is None or buffer is None or name in layout.borrowed:
            return None
        if name == "native_functions":
            span, start_of = buffer.line(line - 1), self.native.document.start_of
            on_line = [
                index
                for index, each in enumerate(self.native.all_entries())
                if each.entry.node
                and span.touches(start_of(each.entry.block) + each.entry.node.start)
            ]
            return self.place_of(on_line[0]) if len(on_line) == 1 else None
        return path, content_of_line(buffer, line)

    def errors_across(self, path: Path) -> Iterator[Diagnostic]:
        """Not `project_findings`: those also read C++, and may pair the files up otherwise."""
        native = self.native
        if path == self._path:
            yield from self.shim_errors
        for other, formulas in self.analyses.items():
            if not isinstance(formulas, DerivativesAnalysis):
                continue
            both = [Other(self._path, native.document), Other(other, formulas.document)]
            if path == self._path:
                found = findings_in(native, formulas, ByFamily())
                yield from resolve_across(found, native.document, both)
            elif path == other:
                yield from resolve_across(
                    formulas.findings_against(native), formulas.document, both
                )

    def summary(self, message: str) -> str:
        if "C shim header files" not in message:
            return super().summary(message)
        # torchgen's own text names no operator, and is too long for one line.
        return "; ".join(each.message for each in self.shim_errors) or (
            "the checked-in C shim headers are not what it would write; restore them, or run "
            "`python -m torchgen.gen --update-aoti-c-shim` and check that no function changes or "
            "goes, as compiled models call them"
        )


class NativeBuilder(Builder):
    folder_name = "ATen"
    splits_by_operator = True
    # Tensor.h, the dispatcher or ATen.h includes these, and nearly every source file one of those.
    wide_files = (
        "core/TensorBody.h",
        "core/aten_interned_strings.h",
        "core/enum_tag.h",
        f"{_HEADERONLY}/enum_tag.h",
        "MethodOperators.h",
        "Functions.h",
        "NativeFunctions.h",
        "Operators.h",
    )

    def inputs(self) -> list[Path]:
        self.refresh()
        root = None
        # A setting that is wrong is for the build to report.
        with suppress(UserError):
            root = torchgen_root(self.path, self.disk)
        layout = layout_of(self.path, root)
        beside = [self.path.with_name(name) for name in (TAGS_FILE, "derivatives.yaml")]
        found = [self.path, layout.tags, layout.derivatives, *beside]
        return list(dict.fromkeys(filter(None, found)))

    def files_of(self, operator: str, options: BuildOptions) -> list[Path]:
        self.refresh()
        native = self.saved_analysis(self.path, NativeAnalysis)
        key, folder = _family_named(native, operator), self.folder(options)
        base = parse_name(operator.removeprefix("aten::")).base
        names = _headers(native, key, base) if key else []
        return [folder / name for name in names if os.path.isfile(folder / name)]

    def generator(self) -> Generator:
        return find_torchgen(self.path, self.disk, "oplens_codegen.drivers.aten")

    def snapshot(self, generator: Generator, options: BuildOptions) -> NativeSnapshot:
        return NativeSnapshot(self, generator.root, options)


def _family_named(native: NativeAnalysis, name: str) -> str | None:
    """A name without an overload stands for all of them."""
    name = name.removeprefix("aten::")
    key = family_of(parse_name(name))
    family = native.families.get(key)
    if family is None:
        return None
    is_known = "." not in name or name.endswith(".default")
    return key if is_known or any(each.name == name for each in family.operators) else None


def _headers(native: NativeAnalysis, key: str, first: str = "") -> list[str]:
    """A family's, beginning with those of the operators whose base name is `first`."""
    members = sorted(native.families[key].operators, key=lambda o: o.schema.name.base != first)
    names = (name for each in members for name in slices.header_names(each))

    def is_anothers(name: str) -> bool:
        # `glow_meta.h` may be the main header of an operator `glow_meta`.
        owner = family_of(parse_name(name.removesuffix(".h")))
        return owner != key and owner in native.families

    return [f"ops/{name}" for name in dict.fromkeys(names) if not is_anothers(name)]
