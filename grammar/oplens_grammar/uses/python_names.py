"""What the names of a Python file are bound to, as far as ATen is concerned."""

from __future__ import annotations

import re
from enum import Enum, auto

from oplens_grammar.python.outline import Statement
from oplens_grammar.python.source import Binding, Source, bound_by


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
_AROUND = "() \n\t\\"
_MOST_STEPS = 8

_NAMESPACE = re.compile(r"(?:\b(?:torch|_ops)\.ops|(?:\b|_)ops\.edge)\.aten\Z")
_PATH = re.compile(r"[A-Za-z_][\w.]{0,100}")
_LIBRARY_CALL = re.compile(r'(?:\w+\.)*(?:Library|_scoped_library)\(\s*(?:ns\s*=\s*)?(?=")')


class Names:
    """A name that one scope binds to two different things means neither."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._meanings: dict[tuple[str, Statement | None], Meaning] = {}
        self._values: dict[tuple[str, Statement], str] = {}
        """By a name and the first statement of its scope that binds it."""

    def aliases(self) -> set[str]:
        """The last parts of all paths that may mean the namespace."""
        found = {"aten"}
        for statement in self._source.statements:
            code = statement.code
            if "aten" in code and ("import" in code or code.rstrip(_AROUND).endswith("aten")):
                names = (n for n, each in bound_by(statement) if self._value(each).endswith("aten"))
                found.update(name.rpartition(".")[2] for name in names)
        return found

    def meaning(self, path: str, statement: Statement) -> Meaning:
        key = path, statement.parent
        if key not in self._meanings:
            self._meanings[key] = _meaning(self._resolved(path, statement))
        return self._meanings[key]

    def _resolved(self, path: str, statement: Statement) -> str:
        source = self._source
        for _ in range(_MOST_STEPS):
            if _NAMESPACE.search(path):
                break
            head = path if source.bindings(path, statement)[0] else path.partition(".")[0]
            bindings = source.bindings(head, statement)[0]
            if not bindings:
                return _IMPORTED if path == "aten" and source.bindings("*", statement)[0] else path
            key = head, (statement := bindings[0].statement)
            if key not in self._values:
                values = set(map(self._value, bindings)) - {"None"}
                self._values[key] = values.pop() if len(values) == 1 else _UNKNOWN
            path = self._values[key] + path[len(head) :]
        return path

    def _value(self, binding: Binding) -> str:
        """The dotted path that it gives its name."""
        module, _, name = binding.imported.partition(":")
        if name == "aten" and module.startswith("torch."):
            return "torch.ops.aten"
        if name == "aten":
            return _IMPORTED if module.strip(".") else _UNKNOWN
        if not binding.value:
            return f"{module}.{name}" if name else _UNKNOWN
        code, text = self._source.code, self._source.text
        call = _LIBRARY_CALL.match(code, *binding.value)
        if call and text.startswith(('"aten"', "'aten'"), call.end()):
            return _LIBRARY
        value = code[slice(*binding.value)].strip(_AROUND)
        return value if _PATH.fullmatch(value) else _UNKNOWN


def _meaning(path: str) -> Meaning:
    if _NAMESPACE.search(path):
        return Meaning.ATEN
    return {_IMPORTED: Meaning.PERHAPS_ATEN, _LIBRARY: Meaning.LIBRARY}.get(path, Meaning.OTHER)
