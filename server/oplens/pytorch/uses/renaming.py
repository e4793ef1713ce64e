"""Carries the rename of an operator or an overload to Python, C++ and PyTorch's lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from oplens.engine.edit.occurrences import Search
from oplens.engine.ide.features import Left, Renaming
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.pytorch import renames
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.renaming import KernelRenamer
from oplens.pytorch.kernels.roots import checkout_top, is_in_checkout, roots_for
from oplens.pytorch.library.project import project_of
from oplens.pytorch.operators import Operator
from oplens.pytorch.uses import lists
from oplens.pytorch.uses.readers import SUFFIXES, uses_in
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Name
from oplens_grammar.cpp.lexical import only_code
from oplens_grammar.python.outline import code_of
from oplens_grammar.text import Span
from oplens_grammar.uses.lists import DOCSTRING, OPINFO, OVERRIDE
from oplens_grammar.uses.use import Use

_GENERATED_SCOPES = "cpu|cuda|mps|xpu|mtia|meta|redispatch|symint|composite[a-z]+"
_CPP_NAME = re.compile(
    rf"(?<![\w:])(?:::)?(at::_ops|(?:c10::|at::)?aten|at(?:::(?:{_GENERATED_SCOPES}))?|torch)"
    r"::(\w+)"
)
_BINDING = re.compile(r"(?<![\w.])(torch(?:\.Tensor|\._C\._\w+)?|_VF)\.(\w+)\b(?!\.)")
_OPINFO_FIELD = re.compile(r"""aten_(?:backward_)?name\s*=\s*["']\Z""")
_BARE_OWNER = re.compile(r"""(?:["']|(?<![\w.])Tensor\.)\Z""")
_BEFORE_OVERLOAD = r"""[._ ,"']{1,5}"""
_LONGEST_LEAD = 40
# A function that one of these defines hides the generated binding of that name.
_WRAPPER_FILES = ("torch/__init__.py", "torch/functional.py", "torch/_tensor.py")


def search_for(file: NativeFile, names: Mapping[Operator, Name]) -> Search:
    root = project_of(file.path, file.workspace)
    roots = (root,) if root else roots_for(file.path, file.workspace)
    pairs = [(operator.schema.name, new) for operator, new in names.items()]
    words = {old.stem if old.dunder else old.base for old, _ in pairs}
    overloads = sorted({re.escape(old.overload) for old, new in pairs if old.stem == new.stem})
    then = _BEFORE_OVERLOAD + f"(?:{'|'.join(overloads)})" if overloads else ""
    return Search(roots, words, then)


class CodeRenamer:
    """`names` has the new name of each operator, and `texts` the files that hold an old one."""

    def __init__(
        self, file: NativeFile, names: Mapping[Operator, Name], texts: Mapping[Path, str]
    ) -> None:
        self._file, self._texts = file, texts
        self._names = {each.name: new for each, new in names.items()}
        self._moved = {
            each: new.stem for each, new in names.items() if new.stem != each.schema.name.stem
        }
        self._stems = {each.schema.name.stem: stem for each, stem in self._moved.items()}
        self._is_aten = all((each.schema.namespace or "aten") == "aten" for each in names)

    def renaming(self) -> Renaming:
        cpp = {
            path: only_code(text)
            for path, text in self._texts.items()
            if path.suffix in CPP_SUFFIXES
        }
        roots = roots_for(self._file.path, self._file.workspace)
        is_excerpt = self._is_excerpt()
        own = {path: cpp[path] for path in cpp if any(map(path.is_relative_to, roots))}
        done = KernelRenamer(self._file, self._moved, own if is_excerpt else cpp).renaming()
        if is_excerpt or not self._is_aten:
            return done
        for path, text in self._texts.items():
            uses = uses_in(path, text, self._file.workspace) if path.suffix in SUFFIXES else []
            found = [each for use in uses for each in self._use(use, path, text)]
            if path in cpp:
                found += self._cpp_names(path, cpp[path])
            elif path.suffix == ".py":
                found += self._bindings(path, code_of(text))
            done.edits.extend(each for each in found if isinstance(each, Edit))
            done.left.extend(each for each in found if isinstance(each, Left))
        return done

    def _is_excerpt(self) -> bool:
        """Whether the project's code means the operators of another file, the checkout's own."""
        path, workspace = self._file.path, self._file.workspace
        root = project_of(path, workspace)
        if root is None or is_in_checkout(path):
            return False
        return workspace.files.exists(root / "aten/src/ATen/native/native_functions.yaml")

    def _use(self, use: Use, path: Path, text: str) -> Iterator[Edit | Left]:
        span = use.name_span
        if not lists.is_spelled_out(use, text):
            return
        if use.kind == "include":
            yield from self._include(use, path)
        elif use.kind in (OVERRIDE, DOCSTRING, OPINFO):
            if use.name in self._stems and self._is_certain_in_list(use, text):
                yield Edit(span, self._stems[use.name], path)
        elif use.overload is None:
            if use.name in self._stems:
                yield Edit(span, self._stems[use.name], path)
        elif new := self._new_name(use):
            yield Edit(span, new.stem, path)
            if use.overload and new.overload and text.startswith(use.overload, use.overload_start):
                yield Edit(use.overload_span, new.overload, path)
        elif use.name in self._stems:
            yield Left(Location(path, span), f"{self._file.path.name} has no such overload")

    def _new_name(self, use: Use) -> Name | None:
        plain = self._names.get(use.name) if use.overload in ("", "default") else None
        return self._names.get(f"{use.name}.{use.overload}", plain)

    def _include(self, use: Use, path: Path) -> Iterator[Edit]:
        """`glow_meta.h` is the header of `glow_meta` if there is such an operator."""
        for name in (use.name + use.header_suffix, use.name):
            family = self._file.analysis.families.get(family_of(parse_name(name)))
            owners = [e for e in (family.operators if family else ()) if e.schema.name.base == name]
            if owners and all(each in self._moved for each in owners):
                new = parse_name(self._moved[owners[0]]).base
                yield Edit(Span(use.start, use.start + len(name)), new, path)
            if owners:
                return

    def _is_certain_in_list(self, use: Use, text: str) -> bool:
        """These lists name Python functions, which follow only where torchgen makes them."""
        lead = text[max(0, use.start - _LONGEST_LEAD) : use.start]
        if _OPINFO_FIELD.search(lead):
            return True
        return use.name in self._bound and bool(_BARE_OWNER.search(lead))

    @cached_property
    def _bound(self) -> set[str]:
        """The stems that `torch` and `Tensor` have straight from torchgen."""
        root, files = checkout_top(self._file.path), self._file.workspace.files
        if root is None:
            return set()
        wrappers = "\n".join(files.saved_or_empty(root / each) for each in _WRAPPER_FILES)
        hidden = set(re.findall(r"^ *(?:def )?(\w+)(?:\(| = )", wrappers, re.MULTILINE))
        return {
            stem
            for each in self._moved
            if (stem := each.schema.name.stem) not in hidden
            and not each.schema.name.dunder
            and each.text("python_module") is None
            and not each.flag("manual_cpp_binding")
            and not files.exists(root / "torch" / stem)
        }

    def _bindings(self, path: Path, code: str) -> Iterator[Edit]:
        if is_in_checkout(self._file.path):
            for found in _BINDING.finditer(code):
                owner, name = found.groups()
                is_generated = owner in ("_VF", "torch._C._nn") and name in self._stems
                if is_generated or name in self._bound:
                    yield Edit(Span(*found.span(2)), self._stems[name], path)

    @cached_property
    def _cpp_tables(self) -> tuple[dict[str, str], dict[str, str]]:
        """The new names of the functions, and of the structs in `at::_ops`."""
        functions = {
            old: new
            for operator, stem in self._moved.items()
            for _, old, new in renames.new_cpp_names(operator, stem)
        }
        names = self._names.items()
        return functions, {old.replace(".", "_"): new.text.replace(".", "_") for old, new in names}

    def _cpp_names(self, path: Path, code: str) -> Iterator[Edit]:
        functions, structs = self._cpp_tables
        for found in _CPP_NAME.finditer(code):
            scope, name = found.groups()
            table = self._stems if scope.endswith("aten") else functions
            if new := (structs if scope == "at::_ops" else table).get(name):
                yield Edit(Span(*found.span(2)), new, path)
