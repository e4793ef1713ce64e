"""Completion in a backend file. It reads the text, which is rarely valid YAML while typing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.aten.backends.rules.dispatch import free_backends
from oplens.aten.backends.rules.lazy import PROPERTIES
from oplens.aten.backends.subject import Subject
from oplens.aten.operators import Operator
from oplens.engine.features import Completion
from oplens.engine.pages import Page, Prose
from oplens_grammar.aten.backend import FLAGS, KEYS, LISTS, NAME_LISTS, REGISTERING
from oplens_grammar.text import Span, line_at

MEANINGS = {
    "backend": "The dispatch key that the kernels are registered under.",
    "cpp_namespace": "The C++ namespace of the kernel class, two levels deep at most.",
    "class_name": "The class that holds the kernels; by default `<backend>NativeFunctions`.",
    "use_out_as_primary": "If false, in-place and out variants come from the functional kernel.",
    "device_guard": "Whether the generated wrappers switch to the device of their arguments.",
    "supported": "Operators with hand-written kernels, registered under the backend's key.",
    "full_codegen": "Operators whose IR node and kernel gen_lazy_tensor writes.",
    "autograd": "Operators with hand-written kernels, registered under `Autograd<backend>`.",
    "symint": "Listed operators whose kernels take `SymInt`, and so end in `_symint`.",
    "ir_gen": "Operators for which gen_lazy_tensor writes only the IR node.",
    "non_native": "IR nodes without an ATen operator, each with a signature in `func`.",
}
_NODE_KEYS = {
    "func": "The node's signature.",
    "opkind": "A C++ expression for the node's kind.",
    "properties": "Which parts of the node are generated.",
}
_KEY = re.compile(r"""(?<![\w"'])["']?(\w+)["']? *:(?!\S)""")
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_NAME = re.compile(r"[\w.]*")
_INDENT = re.compile(r"(?<![^\r\n])( *)(?!---)[^\s#%]")


def key_page(key: str) -> Page:
    return (Prose((MEANINGS | _NODE_KEYS)[key]),)


def completions(
    subject: Subject, offset: int, page_of: Callable[[Operator], Page]
) -> Iterable[Completion]:
    text = subject.file.text
    line = line_at(text, offset)
    typed = text[line.start : offset]
    if _COMMENT.search(typed):
        return ()
    span = Span(offset - _length(typed[::-1]), offset + _length(text[offset : line.end]))
    above = _COMMENT.sub("", text[: span.start]).rstrip("\"'")
    lead = text[line.start : span.start].rstrip("\"'")
    keys = _KEY.findall(above)
    key = next((each for each in reversed(keys) if each in KEYS), "")
    in_brackets = above.rfind("[") > above.rfind("]")
    is_item = in_brackets or (lead.strip() == "-" and lead.endswith(" "))
    first = _INDENT.search(text)
    is_top = not lead.strip() and len(lead) <= (len(first[1]) if first else len(lead))
    if not in_brackets and (is_top or (key != "non_native" and above.rstrip()[-1:] in ("{", ","))):
        written = set(_KEY.findall(_COMMENT.sub("", text[: span.start] + text[span.end :])))
        return _keys((each for each in KEYS if each not in written), text, span)
    if key in NAME_LISTS and is_item:
        return _operators(subject, key, span, page_of)
    if key == "non_native":
        column = len(lead) - len(lead.lstrip())
        if keys[-1] == "properties" and is_item and (in_brackets or column >= _column(above)):
            return _words(PROPERTIES, "properties", span)
        return _keys(_NODE_KEYS, text, span) if lead.strip() in ("", "-") else ()
    if lead.endswith(" ") and lead.rstrip().endswith(":"):
        values = free_backends(subject) if key == "backend" else ("True", "False") * (key in FLAGS)
        return _words(values, key, span)
    return ()


def _length(text: str) -> int:
    found = _NAME.match(text)
    return found.end() if found else 0


def _column(above: str) -> int:
    at = above.rfind("properties")
    return at - line_at(above, at).start


def _keys(keys: Iterable[str], text: str, span: Span) -> Iterator[Completion]:
    has_colon = text[span.end : span.end + 2].lstrip("\"'").startswith(":")
    indent = " " * (span.start - line_at(text, span.start).start)
    for key in keys:
        tail = "" if has_colon else f":\n{indent}  - " if key in LISTS else ": "
        continues = bool(tail) and key in ("backend", *FLAGS, *LISTS)
        yield Completion(key, "key", span, key + tail, partial(key_page, key), continues=continues)


def _words(words: Iterable[str], key: str, span: Span) -> Iterator[Completion]:
    return (Completion(word, "constant", span, word, partial(key_page, key)) for word in words)


def _operators(
    subject: Subject, key: str, span: Span, page_of: Callable[[Operator], Page]
) -> Iterator[Completion]:
    rivals = REGISTERING if key in REGISTERING else (key,)
    taken = {each.name for each in subject.file.under(*rivals) if not each.span.touches(span.start)}
    if key == "symint":
        offered = [each for _, each in subject.known(*REGISTERING) if each.schema.has_symint]
    else:
        families = subject.native.families.values() if subject.native else ()
        offered = [each for family in families for each in family.operators]
    # A backend seldom wants a composite, which works there already.
    for each in sorted(offered, key=lambda each: (not each.is_abstract, each.name)):
        if each.name not in taken:
            page = partial(page_of, each)
            yield Completion(each.name, "operator", span, each.name, page, each.schema.text)
