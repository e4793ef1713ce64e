"""Finds where Python names an ATen operator."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens_grammar.python.source import Source
from oplens_grammar.text import Span, item_at
from oplens_grammar.uses.python_names import Meaning, Names
from oplens_grammar.uses.use import Use

_MAY_HAVE_USES = re.compile(
    r"""aten(?<!\waten)(?:\s*\.\w|(?<=\.aten)\b|(?<=["']aten)(?:["']|::\w)|,\s*["']|\s+as\b)"""
)
_OWNER = re.compile(r"(?<![\w.])(?:\w+\.)*\Z")
_LONGEST_OWNER = 100
_ATTRIBUTES = re.compile(r"\s*\.([^\W\d]\w*)(?:\s*\.([^\W\d]\w*))?")
_PROBED = re.compile(r'(?:\.(\w+))?\s*,\s*(?=")')
_PROBE_CALL = re.compile(r"\b(?:has|get|set)attr\(\s*\Z")
_ASSIGNED = re.compile(r"\s*=(?!=)")
_REGISTRATION = re.compile(
    r"(impl|impl_abstract|define|custom_op|register_(?:fake|kernel|autograd|vmap|autocast))"
    r'\(\s*(?:([\w.]+)\s*,\s*)?(?:\w+\s*=\s*)?(?=")'
)
_QUOTED_NAME = re.compile(r"""(?:"{3}|'{3}|["'])\s*(aten::)?(\w+)(?:\.(\w+))?(?=\(|["']\s*[,)])""")
_ROLE_CALL = re.compile(r"\b_?register_(meta|decomposition)\(")

_CANDIDATE = re.compile(r"aten(?<!\waten)\s*\.([^\W\d]\w*)(?:(?:\s|#.*\n)*\.([^\W\d]\w*))?")
_MAY_BE_ALIASED = re.compile(r"aten(?<!\waten)(?:[\s\\]+as\b|[ \t)\\]*(?:[#\r\n]|\Z))")
_USUAL_ALIAS = re.compile(r"\s*(?:aten *= *[\w.]+|from [\w.]+ import [\w, ]*)")
_QUOTED_NAMESPACE = re.compile(r"""aten(?<=["'\s]aten)::\w""")
_QUOTED_ATEN = re.compile(r"""aten(?<=["']aten)["']""")
_MAY_REGISTER = re.compile(
    r"impl(?:_abstract)?\(|register_(?:fake|kernel|autograd|vmap|autocast)\("
)
UNKNOWN = ("", None)

_NAMESPACE_ATTRIBUTES = frozenset(
    [
        "name",
        "_dir",
        "__name__",
        "__doc__",
        "__file__",
        "__dict__",
        "__class__",
        "__dir__",
        "__iter__",
        "__getattr__",
        "__module__",
        "__spec__",
        "__loader__",
        "__package__",
    ]
)
_PACKET_ATTRIBUTES = frozenset(
    [
        "op",
        "overloads",
        "op_overloads",
        "_op",
        "_dir",
        "_schema",
        "_schemas",
        "_overload_names",
        "_qualified_op_name",
        "_has_torchbind_op_overload",
        "_parent_overload_packet",
        "_parent_qualified_op_name",
    ]
)


def read(text: str) -> list[tuple[object, ...]]:
    """Each `Use` as a plain tuple, in the order of the text."""
    if not _MAY_HAVE_USES.search(text):
        return []
    return [tuple(use) for use in _File(text).uses()]


def read_candidates(text: str) -> list[tuple[str, str | None]]:
    """The name and overload of each unguarded use, and more, as from comments.

    It is many times as quick as `read`. `UNKNOWN` stands for the uses that only `read` can find.
    """
    found = {
        (name, overload if overload and _is_overload(overload) else None)
        for name, overload in _CANDIDATE.findall(text)
        if name not in _NAMESPACE_ATTRIBUTES
    }
    if _may_alias(text) or (_may_quote_aten(text) and _MAY_REGISTER.search(text)):
        found.add(UNKNOWN)
    return list(found)


def _may_alias(text: str) -> bool:
    for found in _MAY_BE_ALIASED.finditer(text):
        line = text.rfind("\n", 0, found.start()) + 1
        if "as" in found[0] or not _USUAL_ALIAS.fullmatch(text, line, found.start() + len("aten")):
            return True
    return False


def _may_quote_aten(text: str) -> bool:
    return bool(_QUOTED_NAMESPACE.search(text) or ("ibrary(" in text and _QUOTED_ATEN.search(text)))


class _File:
    def __init__(self, text: str) -> None:
        self._source = source = Source(text)
        self._text, self._code, self._names = text, source.code, Names(source)

    def uses(self) -> list[Use]:
        found = sorted([*self._attributes(), *self.strings()], key=lambda use: use.start)
        if not found:
            return []
        # What a file asks about or defines in one place, it allows for everywhere.
        allowed = {(use.name, use.overload or None) for use in found if use.is_guarded}
        role_calls = self._role_calls()
        uses = []
        for use in found:
            is_guarded = (
                (use.name, None) in allowed
                or (use.name, use.overload) in allowed
                or self._source.guards.cover(self._source.statement_at(use.start))
            )
            _, role = item_at(role_calls, use.start) or (None, "")
            uses.append(use._replace(is_guarded=is_guarded, role=role))
        return uses

    def _attributes(self) -> Iterator[Use]:
        code = self._code
        if "aten" not in code:
            return
        aliases = self._names.aliases()
        words = r"aten\b(?<!\waten)" if len(aliases) == 1 else r"\w+"
        imported: list[Use] = []
        for word in re.finditer(words, code):
            if word[0] not in aliases:
                continue
            path, start = self._path_ending_with(word)
            meaning = self._names.meaning(path, self._source.statement_at(start))
            if meaning is Meaning.ATEN:
                yield from self._uses_after(start, word.end())
            elif meaning is Meaning.PERHAPS_ATEN:
                imported += self._uses_after(start, word.end())
        # A module called `aten` would have no such overloads.
        is_namespace = any(use.overload in ("default", "Tensor") for use in imported)
        yield from (use if is_namespace else use._replace(is_guarded=True) for use in imported)

    def _uses_after(self, start: int, end: int) -> Iterator[Use]:
        """What is taken from the namespace that is written between these offsets."""
        code = self._code
        probed = _PROBED.match(code, end)
        is_probed = probed and _PROBE_CALL.search(code, max(start - _LONGEST_OWNER, 0), start)
        if probed and is_probed and (quoted := _QUOTED_NAME.match(self._text, probed.end())):
            if not probed[1]:
                yield Use(quoted[2], quoted.start(2), None, quoted.end(2), "python", True)
                return
            if _is_overload(quoted[2]):
                yield Use(probed[1], probed.start(1), quoted[2], quoted.start(2), "python", True)
                return
        found = _ATTRIBUTES.match(code, end)
        if not found or found[1] in _NAMESPACE_ATTRIBUTES:
            return
        is_set = bool(_ASSIGNED.match(code, found.end()))
        if found[2] and _is_overload(found[2]):
            yield Use(found[1], found.start(1), found[2], found.start(2), "python", is_set)
        else:
            yield Use(found[1], found.start(1), None, found.end(1), "python", is_set)

    def strings(self) -> Iterator[Use]:
        """The names that are given to `torch.library` as strings."""
        for call in _REGISTRATION.finditer(self._code):
            quoted = _QUOTED_NAME.match(self._text, call.end())
            if not quoted or not self._registers_with_aten(call, bool(quoted[1])):
                continue
            defines = call[1] in ("define", "custom_op")
            overload_start = quoted.start(3) if quoted[3] else quoted.end(2)
            place = quoted[2], quoted.start(2), quoted[3] or "", overload_start
            yield Use(*place, "registration", is_guarded=defines)

    def _registers_with_aten(self, call: re.Match[str], is_qualified: bool) -> bool:
        path, start = self._path_ending_with(call, 1)
        owner, _, function = path.rpartition(".")
        if function != call[1]:
            return False
        if is_qualified:
            return True
        library = call[2] or owner
        return self._names.meaning(library, self._source.statement_at(start)) is Meaning.LIBRARY

    def _path_ending_with(self, word: re.Match[str], group: int = 0) -> tuple[str, int]:
        """The dotted path and its start. It is empty if it begins with a call or a subscript."""
        start = word.start()
        before = self._code[start - 1 : start]
        if before != "." and not before.isidentifier():
            return word[group], start
        owner = _OWNER.search(self._code, max(start - _LONGEST_OWNER, 0), start)
        return (owner[0] + word[group], owner.start()) if owner else ("", start)

    def _role_calls(self) -> list[tuple[Span, str]]:
        """The arguments and role of each call that registers a meta function or the like."""
        calls: list[tuple[Span, str]] = []
        for call in _ROLE_CALL.finditer(self._code) if "register_" in self._code else ():
            if not calls or calls[-1][0].end <= call.start():
                statement = self._source.statement_at(call.start())
                end = self._source.call_end(call.end() - 1, statement) or statement.end
                calls.append((Span(call.end(), end), call[1]))
        return calls


def _is_overload(attribute: str) -> bool:
    return attribute not in _PACKET_ATTRIBUTES and not attribute.startswith("__")
