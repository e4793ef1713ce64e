"""Which statements of a Python file allow for an operator's absence."""

from __future__ import annotations

import re

from oplens_grammar.python.outline import Statement, enclosing

_PROBE = re.compile(
    r"\b(?:hasattr|dir|getattr(?=\([^(),]*,[^(),]*,))\(\s*\w*(?:torch|aten|ops)\b"
    r"|\bin [\w.]{1,200}\.overloads\(\)"
)
_RELEASE = re.compile(
    r"version|nightly|fbcode|torch_?(?:[gl][te]_?)?v?\d"
    r"|torch_(?:equal_or|greater|less|newer|older|at_least)|is_torch_(?:equal|min)"
)
_OTHER_VERSION = re.compile(
    r"\bsys\.version|\.version\.(?:hip|cuda|xpu)|\._version\b"
    r"|(?:con|in|opset_|cuda_|cudnn[._]|rocm_|python_|macos_)version"
)
_EXPECTS_FAILURE = re.compile(r"\b(?:assertRaises\w*|assert_raises\w*|raises|suppress)\(")
_NEVER_PASSES = re.compile(r"@(?:\w+\.)*(?:expectedFailure|xfail|skip)\b")
_CONDITION = re.compile(r"\b(?:if|elif|while|and|or|assert|pytestmark)\b")
_LEAVES = re.compile(r"\b(?:return|raise|continue|break)\b|\b(?:skip|skipTest|exit)\(")
_KEYWORD = re.compile(r"@|\w*")
_VARIABLE = re.compile(r"(?:\w+\.)*(\w+)\s*(?::[^=]*)?=(?!=)")
_FUNCTION = re.compile(r"def (\w{1,100})")
_WORD = re.compile(r"\w+")


class Guards:
    """Judges only the blocks that it is asked about."""

    def __init__(self, statements: list[Statement]) -> None:
        self._flags = _flags(statements)
        self._guarded = {statements[0]: False}

    def cover(self, statement: Statement) -> bool:
        unjudged = []
        outer = statement
        while outer not in self._guarded and outer.parent:
            outer = outer.parent
            unjudged.append(outer)
        for block in reversed(unjudged):
            self._judge(block)
        return self._guarded[statement]

    def _judge(self, block: Statement) -> None:
        covers_rest = self._guarded[block]
        flags = [self._flags[each] for each in enclosing(block) if each in self._flags]
        for group in _compound_statements(block.body):
            is_guarded = covers_rest or _catches(group)
            for statement in group:
                is_test = not is_guarded and _is_test(statement.code, flags)
                is_guarded = is_guarded or is_test
                self._guarded[statement] = is_guarded
                covers_rest = covers_rest or (is_test and _skips_rest(statement, group))
            if group[0].code.startswith("@"):
                self._guarded.update(dict.fromkeys(group, is_guarded))


def expects_failure(code: str) -> bool:
    return bool(_EXPECTS_FAILURE.search(code) or _NEVER_PASSES.match(code))


def _is_test(code: str, flags: list[set[str]]) -> bool:
    if expects_failure(code):
        return True
    if code.startswith(("def ", "class ")) or not (code[0] == "@" or _CONDITION.search(code)):
        return False
    return _tests_torch(code) or any(not each.isdisjoint(_WORD.findall(code)) for each in flags)


def _tests_torch(code: str) -> bool:
    if _PROBE.search(code):
        return True
    code = code.lower()
    return bool(_RELEASE.search(code) and _RELEASE.search(_OTHER_VERSION.sub("", code)))


def _flags(statements: list[Statement]) -> dict[Statement, set[str]]:
    """The variables and functions that hold a test's result, by the block that can see them."""
    module = statements[0]
    flags: dict[Statement, set[str]] = {}
    for statement in statements:
        code = statement.code
        if not (may_test(code) and _tests_torch(code)):
            continue
        outer = next((each for each in enclosing(statement) if _FUNCTION.match(each.code)), module)
        if variable := _VARIABLE.match(code):
            is_attribute = variable.start(1) > 0
            flags.setdefault(module if is_attribute else outer, set()).add(variable[1])
        elif code.startswith("return ") and (function := _FUNCTION.match(outer.code)):
            flags.setdefault(module, set()).add(function[1])
    return flags


def may_test(code: str) -> bool:
    """A quick look, since it is taken at each statement."""
    return "attr(" in code or "ersion" in code or "ERSION" in code or "overloads(" in code


def _compound_statements(body: list[Statement]) -> list[list[Statement]]:
    """Joins an `if` or `try` with its later branches, and decorators with their definition."""
    groups: list[list[Statement]] = []
    for statement in body:
        is_branch = _keyword(statement) in ("elif", "else", "except")
        if groups and (is_branch or groups[-1][-1].code.startswith("@")):
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return groups


def _keyword(statement: Statement) -> str:
    found = _KEYWORD.match(statement.code)
    return found[0] if found else ""


def _catches(group: list[Statement]) -> bool:
    return len(group) > 1 and _keyword(group[0]) == "try"


def _skips_rest(test: Statement, group: list[Statement]) -> bool:
    if _keyword(test) in ("assert", "pytestmark"):
        return True
    return _keyword(group[0]) == "if" and any(
        _LEAVES.search((branch.body[-1] if branch.body else branch).code) for branch in group
    )
