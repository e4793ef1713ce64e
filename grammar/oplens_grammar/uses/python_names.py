"""What the names of a Python file are bound to, as far as ATen is concerned."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto

from oplens_grammar.uses.python_outline import FROM_IMPORT, PARAMETER, Statement


class Meaning(Enum):
    ATEN = auto()
    """The namespace `torch.ops.aten`, or ExecuTorch's view of it."""
    PERHAPS_ATEN = auto()
    """An `aten` from another module, which could also be a module of that name."""
    LIBRARY = auto()
    """A `Library("aten", ...)`."""
    OTHER = auto()


_LIBRARY = "Library('aten')"
_IMPORTED = "import aten"
_UNKNOWN = "?"
_MOST_STEPS = 8

_NAMESPACE = re.compile(r"(?:\b(?:torch|_ops)\.ops|(?:\b|_)ops\.edge)\.aten\Z")
_SCOPE = re.compile(r"(?:async\s+)?def\s|class\s")
_IMPORTED_NAME = re.compile(r"([\w.*]+)(?:\s+as\s+(\w+))?")
_ASSIGNMENT = re.compile(r"([\w.]+)\s*(?::[^=]*)?=(?!=)\s*")
_PATH = re.compile(r"[A-Za-z_][\w.]{0,100}")
_LIBRARY_CALL = re.compile(r'(?:\w+\.)*(?:Library|_scoped_library)\(\s*(?:ns\s*=\s*)?(?=")')
_LIBRARY_AS = re.compile(rf"(?<![\w.]){_LIBRARY_CALL.pattern}(?=[^()]*\)\s*as\s+(\w+))")
_TARGETS = re.compile(r"\b(?:for|lambda)\b([\w\s,()*]{1,200}?)(?:\bin\b|[:=])|\bas\s+(\w+)")
_UNPACKED = re.compile(r"\(?[\w\s,*]+\)?\s?=(?!=)")
_WORD = re.compile(r"\w+")


class Scope:
    def __init__(self, outer: Scope | None, is_class: bool = False) -> None:
        self.outer = outer
        self.is_class = is_class
        self.values: dict[str, set[str]] = {}
        """For each name, the dotted paths that it is bound to."""
        self.meanings: dict[str, Meaning] = {}

    def bind(self, name: str, value: str) -> None:
        self.values.setdefault(name, set()).add(value)

    def value(self, name: str) -> tuple[str, Scope] | None:
        scope: Scope | None = self
        while scope and (name not in scope.values or (scope.is_class and scope is not self)):
            scope = scope.outer
        if scope is None:
            return None
        values = scope.values[name]
        return (next(iter(values)) if len(values) == 1 else _UNKNOWN), scope


class Names:
    """A name that one scope binds to two different things means neither."""

    def __init__(self, text: str, statements: list[Statement]) -> None:
        self._text = text
        self._module = Scope(None)
        self._scopes = {statements[0]: self._module}
        self.aliases = {"aten"}
        """The last parts of all paths that may mean the namespace."""
        inner = dict(self._scopes)
        for statement in statements[1:]:
            scope = inner[statement.parent or statement]
            self._scopes[statement] = inner[statement] = scope
            if _SCOPE.match(statement.code):
                inner[statement] = self._opened(statement.code, scope)
                continue
            for name, value in self._bindings(statement):
                (self._module if "." in name else scope).bind(name, value)
                if value.endswith("aten"):
                    self.aliases.add(name.rpartition(".")[2])

    def meaning(self, path: str, statement: Statement) -> Meaning:
        scope = self._scopes[statement]
        if path not in scope.meanings:
            scope.meanings[path] = _meaning(self._resolved(path, scope))
        return scope.meanings[path]

    def _resolved(self, path: str, scope: Scope) -> str:
        for _ in range(_MOST_STEPS):
            if _NAMESPACE.search(path):
                break
            head = path if "." in path and path in self._module.values else path.partition(".")[0]
            found = scope.value(head)
            if found is None:
                is_starred = path == "aten" and "*" in self._module.values
                return _IMPORTED if is_starred else path
            if found[0] == head:
                break
            path, scope = found[0] + path[len(head) :], found[1]
        return path

    @staticmethod
    def _opened(header: str, outer: Scope) -> Scope:
        scope = Scope(outer, header.startswith("class"))
        if not scope.is_class:
            for name in PARAMETER.findall(header):
                scope.bind(name, _UNKNOWN)
        return scope

    def _bindings(self, statement: Statement) -> Iterator[tuple[str, str]]:
        code = statement.code
        if code.startswith(("import ", "from ")):
            yield from _imports(code)
            return
        if assigned := _ASSIGNMENT.match(code):
            value = code[assigned.end() :].strip("() \n\t\\")
            call = _LIBRARY_CALL.match(code, assigned.end()) if "ibrary(" in code else None
            if call and self._is_aten_library(statement, call):
                yield assigned[1], _LIBRARY
            elif value != "None":
                yield assigned[1], value if _PATH.fullmatch(value) else _UNKNOWN
        elif unpacked := _UNPACKED.match(code):
            yield from ((name, _UNKNOWN) for name in _WORD.findall(unpacked[0]))
        if "for " in code or "as " in code or "lambda " in code:
            calls = _LIBRARY_AS.finditer(code) if "ibrary(" in code else ()
            libraries = {call[1] for call in calls if self._is_aten_library(statement, call)}
            for targets, single in _TARGETS.findall(code):
                for name in _WORD.findall(targets or single):
                    yield name, _LIBRARY if name in libraries else _UNKNOWN

    def _is_aten_library(self, statement: Statement, call: re.Match[str]) -> bool:
        return self._text.startswith(('"aten"', "'aten'"), statement.start + call.end())


def _imports(code: str) -> Iterator[tuple[str, str]]:
    source = FROM_IMPORT.match(code)
    for name, alias in _IMPORTED_NAME.findall(code, source.end() if source else len("import")):
        if not source:
            root = name.partition(".")[0]
            yield (alias, name) if alias else (root, root)
        elif name == "aten" and not source[1].startswith("torch."):
            yield alias or name, _IMPORTED if source[1].strip(".") else _UNKNOWN
        elif name == "aten":
            yield alias or name, "torch.ops.aten"
        else:
            yield alias or name, f"{source[1]}.{name}"


def _meaning(path: str) -> Meaning:
    if _NAMESPACE.search(path):
        return Meaning.ATEN
    return {_IMPORTED: Meaning.PERHAPS_ATEN, _LIBRARY: Meaning.LIBRARY}.get(path, Meaning.OTHER)
