"""Which defaults the dispatcher can read for which types."""

from __future__ import annotations

import re
import sys

from oplens_grammar.aten.schema import element
from oplens_grammar.library.schema import DEFAULT
from oplens_grammar.library.schema_tokens import Tokens, is_number, is_string, span_of, tokenize
from oplens_grammar.library.schema_types import stored_as
from oplens_grammar.tokens import Problem, quoted

_NAMED_NUMBERS = ("float", "complex", "long", "strided", "Mean", "contiguous_format")
_DTYPE = re.compile(
    r"u?int([1-8]|16|32|64)|b?float16|float(32|64)|complex(32|64|128)|q(u?int8|int32|uint4x2|uint2x4)"
    r"|bits(1x8|2x4|4x2|8|16)|float[48]_e\w+|bit|bool|short|int|c?half|cfloat|c?double"
)
_SINGLE_TYPES = ("str", "Scalar", "int", "bool", "float", "complex")
_ITEM_TYPES = ("int", "float", "bool", "complex")
_ESCAPE = re.compile(r"""\\([\\'"\nabfnvt]|[0-3][0-7]{2})?""")
# A vendor can give its device any name.
_DEVICE = re.compile(r"""(['"]+)[A-Za-z_]+(:(0|[1-9][0-9]*))?\1""")
_OTHER_SPELLINGS = {
    **dict.fromkeys(("true", "TRUE"), "True"),
    **dict.fromkeys(("false", "FALSE"), "False"),
    **dict.fromkeys(("none", "NONE", "null", "NULL", "nullptr", "nullopt", "{}"), "None"),
}
_QUALIFIER = re.compile(r"\b(?:std|c10|at|torch)(?:::|\.)")
_NUMBER_SUFFIX = re.compile(r"(?<=[0-9.])[fFlLuU]+\b")


def default_problem(type_: str, tokens: Tokens) -> Problem | None:
    """`tokens` are those after the `=`; there is at least one."""
    texts = [each.text for each in tokens]
    fault = _fault(type_, texts)
    if fault is None:
        return None
    for guess in _guesses("".join(texts)):
        if guess and _fault(type_, [each.text for each in tokenize(guess)]) is None:
            message = f"{quoted(''.join(texts))} cannot be the default of {quoted(type_)}"
            return Problem(DEFAULT, span_of(tokens), f"{message}; write {quoted(guess)}", guess)
    return Problem(DEFAULT, span_of(tokens), fault)


def _guesses(written: str) -> list[str]:
    bare = _NUMBER_SUFFIX.sub("", _QUALIFIER.sub("", written)).removeprefix("+")
    bare = re.sub(r"\{\}|\w+", lambda word: _OTHER_SPELLINGS.get(word[0], word[0]), bare)
    guesses = [bare, f"[{bare}]"]
    if written[0] in "({":
        guesses.append(f"[{written[1:-1].rstrip(',')}]")
    return guesses


def _fault(type_: str, texts: list[str]) -> str | None:
    kind = stored_as(type_)
    if type_.endswith("?") or (type_.startswith("Union(") and re.search(r"None|\?", type_)):
        if texts[0] == "[":
            return "the default of an optional cannot be a list; write `None`, or drop the `?`"
        return None if _kind_of(texts, type_) else _not_a_constant(texts, type_)
    if type_.endswith("]"):
        return _list_fault(type_, texts)
    if kind in _SINGLE_TYPES:
        return None if _kind_of(texts, type_) else _not_a_constant(texts, type_)
    if kind in ("Tensor", "Generator", "Quantizer"):
        return None if texts == ["None"] else f"the only default that `{type_}` can have is `None`"
    if kind == "Device" and len(texts) == 1 and _DEVICE.fullmatch(texts[0]):
        return None
    if texts == ["None"]:
        return _needs_optional(type_)
    if kind == "Device":
        return "the default of a `Device` is its name in quotes, such as `'cpu'`"
    return f"{quoted(type_)} cannot have a default"


def _list_fault(type_: str, texts: list[str]) -> str | None:
    item_type = element(type_)
    if texts == ["None"]:
        return _needs_optional(type_)
    if stored_as(item_type) not in _ITEM_TYPES:
        return "only a list of numbers or of `bool` can have a default"
    if texts[0] == "[" and texts[-1] == "]":
        items: list[list[str]] = [[]] if texts[2:] else []
        for text in texts[1:-1]:
            if text == ",":
                items.append([])
            else:
                items[-1].append(text)
    elif type_.endswith("[]") or texts[0] == "[" or _is_name(texts[0]):
        return f"the default of {quoted(type_)} is a list in square brackets"
    else:
        items = [texts]
    if all(_kind_of(item, item_type) == stored_as(item_type) for item in items):
        return None
    return f"each item of this default must be one {quoted(item_type)}"


def _needs_optional(type_: str) -> str:
    return f"{quoted(type_)} cannot default to `None`; make it {quoted(type_ + '?')}"


def _not_a_constant(texts: list[str], type_: str) -> str:
    written = quoted("".join(texts))
    if len(texts) == 1 and is_string(texts[0]):
        return "a string default takes no `\\x`, `\\u`, `\\r` or unknown escape"
    if texts[0] in "'\"":
        return "this quote is never closed"
    if type_.startswith("str"):
        return f"{written} is not one string in quotes"
    return f"{written} is not a constant that PyTorch can read as {quoted(type_)}"


def _is_name(text: str) -> bool:
    return text.isidentifier() and text not in ("True", "False", "None")


def _kind_of(texts: list[str], type_: str) -> str | None:
    """The type of the one constant that these tokens make, if they do."""
    match texts:
        case ["True" | "False"]:
            return "bool"
        case ["None"]:
            return "None"
        case [text] if is_string(text):
            return "str" if all(_ESCAPE.findall(text)) else None
        case [text] if _is_name(text):
            is_dtype = type_.rstrip("?") == "ScalarType" and _DTYPE.fullmatch(text)
            return "int" if is_dtype or text in _NAMED_NUMBERS else None
        case [text] | ["-", text] if is_number(text):
            return _number_kind("".join(texts), type_)
    return None


def _number_kind(text: str, type_: str) -> str | None:
    if type_ == "complex" or text.endswith("j"):
        # The last character is dropped unseen, in the belief that it is a `j`.
        return "complex" if re.search("[0-9]", text[:-1]) else None
    if "x" in text.lower():
        return "float" if type_ == "float" or "e" in text else "int"
    if type_ == "float" or "." in text or "e" in text:
        is_zero = not re.search("[1-9]", text.lower().partition("e")[0])
        fits = sys.float_info.min <= abs(float(text)) <= sys.float_info.max
        return "float" if is_zero or fits else None
    return "int" if -(2**63) <= int(text.partition("E")[0][:40]) < 2**63 else None
