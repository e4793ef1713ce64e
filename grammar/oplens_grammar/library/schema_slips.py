"""Guesses at what a faulty argument was meant to be. The parser tries each, best first."""

from __future__ import annotations

import re
from collections.abc import Iterator

_LONGEST_GUESSED = 200

_OTHER_NAMES = {
    name: ours
    for ours, names in {
        "int": "int64_t int32_t int16_t int8_t uint64_t uint32_t uint8_t size_t int64 int32 long",
        "float": "double float32 float64 SymFloat",
        "str": "string string_view String",
        "bool": "boolean Boolean",
        "int[]": "IntArrayRef IntList",
        "int[]?": "OptionalIntArrayRef",
        "SymInt[]": "SymIntArrayRef",
        "Tensor[]": "TensorList ITensorListRef",
        "ScalarType": "dtype Dtype DType",
        "Device": "device",
        "Layout": "layout",
        "MemoryFormat": "memory_format",
        "Scalar": "Number number",
        "()": "void",
    }.items()
    for name in names.split()
}
_OTHER_LANGUAGES = [
    (re.compile(pattern), ours)
    for pattern, ours in (
        (r"^(\w+) ?: ?([^:].*)", r"\2 \1"),
        (r"\bconst\b ?|\b(?:\w+::)+|\btyping\.|(?<![\w.])torch\.(?=\w+(?![\w.]))", ""),
        (r"^(?:_*torch_*\.)+classes\b", "__torch__.torch.classes"),
        (r" ?& ?", " "),
        (r" ?\| ?None\b", "?"),
        (r"\b[Oo]ptional[<\[]((?:[^<>\[\]]|\[\])+)[>\]]", r"\1?"),
        (r"\b(?:vector|ArrayRef|[Ll]ist|Sequence)[<\[]((?:[^<>\[\]]|\[\])+)[>\]]", r"\1[]"),
        (r"\b(?:[Tt]uple|(Dict|Union))[<\[]((?:[^<>\[\]]|\[\])+)[>\]]", r"\1(\2)"),
    )
]
_WRAPPERS = r"((?:\?|\[\d*\])+)"
_ANNOTATION = r"(!|\([^()]*\))"
_REARRANGEMENTS = [
    (re.compile(pattern), ours, message)
    for pattern, ours, message in (
        (rf"^(\w+){_WRAPPERS}{_ANNOTATION}", r"\1\3\2", "an annotation goes before the `?`"),
        (r"\(!(\w+)\)", r"(\1!)", "the `!` follows the alias set"),
        (r"\(!\)", "!", "this annotation names no alias set"),
        (r"\((\w+)\)!", r"(\1!)", "the `!` goes inside the brackets"),
        (rf"^(\w+)(\S*) (\w+){_ANNOTATION}$", r"\1\4\2 \3", "an annotation belongs on the type"),
        (rf"^(\S+) (\w+){_WRAPPERS}$", r"\1\3 \2", "`?` and `[]` belong on the type"),
        (r"^\* ?(?=\w)", "*, ", "a comma must follow the `*`"),
    )
]


def schema_spelling(type_name: str) -> str | None:
    """What a schema calls a type of C++ or Python."""
    ours = _translated(type_name)
    return ours if ours != type_name else None


def rewritings(declaration: str) -> Iterator[tuple[str, str]]:
    """Other ways to write a type and name, each with the fault that it would mend."""
    if len(declaration) > _LONGEST_GUESSED:
        return
    declaration = " ".join(declaration.split())
    for pattern, ours, message in _REARRANGEMENTS:
        if pattern.search(declaration):
            yield pattern.sub(ours, declaration), message
    if (translated := _translated(declaration)) != declaration:
        yield translated, "a schema has its own spelling of types"


def _translated(text: str) -> str:
    # Each pass unwraps one level, as of `optional<vector<int>>`.
    for _ in range(3):
        for pattern, ours in _OTHER_LANGUAGES:
            text = pattern.sub(ours, text)
    type_, space, name = text.strip().rpartition(" ")
    if not (type_ and name.isidentifier()):
        type_, space, name = text.strip(), "", ""
    type_ = re.sub(r"[\w.]+", lambda word: _OTHER_NAMES.get(word[0], word[0]), type_)
    return type_.strip() + space + name
