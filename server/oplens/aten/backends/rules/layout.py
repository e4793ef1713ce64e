"""The keys of a backend file, and the kinds of their values."""

from collections.abc import Iterator

from oplens.aten.backends.subject import Subject
from oplens.engine.checks import (
    ERROR,
    WARNING,
    Finding,
    Place,
    Repair,
    one_of,
    replacement,
    rule,
    unknown_word,
)
from oplens.engine.spelling import closest
from oplens_grammar.aten.backend import FLAGS, KEYS, LISTS, NAME_LISTS, REQUIRED
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, describe

_MAY_BE_EMPTY = ("supported", "symint", "class_name")
_BOOLEANS = {"true": "True", "1": "True", "false": "False", "0": "False"}


@rule("BK001", "missing-backend-key", ERROR)
def missing_backend_key(subject: Subject) -> Iterator[Finding]:
    """The file is not a mapping with values for `backend` and `cpp_namespace`.

    Bad:
        backend: XLA
        supported: []

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: []
    """
    file, root = subject.file, subject.file.root
    if file.block.parsed.salvaged:
        return
    if not isinstance(root, Mapping) or not root.pairs:
        start = root.start if root else 0
        place = subject.at(Span(start, line_at(file.text, start).end))
        yield Finding(place, f"expected `key: value` lines, with {one_of(REQUIRED, 'and')}")
        return
    misspelt = {closest(key, KEYS) for key in file.pairs if key not in KEYS}
    for key in REQUIRED:
        value = file.value(key)
        if value is None and key not in misspelt:
            yield Finding(subject.at(root.pairs[0].key), f"this file needs a `{key}` key")
        elif value and value.kind == "null":
            yield Finding(subject.at_value(key), f"`{key}` needs a value")


@rule("BK002", "unknown-backend-file-key", ERROR)
def unknown_backend_file_key(subject: Subject) -> Iterator[Finding]:
    """The generators do not know a key.

    That includes `extra_headers`, although their own error message offers it.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        suported: []

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: []
    """
    file = subject.file
    unused = [key for key in KEYS if key not in file.pairs]
    for pair in file.root.pairs if isinstance(file.root, Mapping) and not file.is_forked else ():
        key = pair.key.value if isinstance(pair.key, Scalar) else ""
        if key not in KEYS:
            fault, advice = f"unknown key {quoted(key)}", f"the keys are {one_of(KEYS, 'and')}"
            yield unknown_word(subject.at(pair.key), key, fault, unused, advice)


@rule("BK003", "wrong-backend-value", ERROR)
def wrong_backend_value(subject: Subject) -> Iterator[Finding]:
    """A key has the wrong kind of value, or a list holds something other than names.

    Of the lists, only `supported` and `symint` may be left blank.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        autograd:

    Good:
        backend: XLA
        cpp_namespace: lantern
        autograd: []
    """
    file = subject.file
    if file.is_forked or file.block.parsed.salvaged:
        return
    for key, pair in file.pairs.items():
        value = pair.value
        if key not in KEYS or (value.kind == "null" and key in (*_MAY_BE_EMPTY, *REQUIRED)):
            continue
        place, written = subject.at_value(key), file.text[value.start : value.end]
        if key in FLAGS and value.kind != "boolean":
            meant = _BOOLEANS.get(written.strip("\"'").lower())
            repairs = (replacement(place, meant, safe=True),) if meant else ()
            message = f"`{key}` must be `True` or `False`, but this is {describe(value)}"
            yield Finding(place, message, (), repairs)
        elif key in LISTS and value.kind != "list":
            message = f"`{key}` must be a list, but this is {describe(value)}"
            yield Finding(place, message, (), _as_list(subject, key))
        elif key not in (*FLAGS, *LISTS) and value.kind != "string":
            yield Finding(place, f"`{key}` must be a name, but this is {describe(value)}")
        for item in file.items(key) if key in NAME_LISTS else ():
            # `symint` only has to fit into a set.
            if item.kind != "string" and not (key == "symint" and isinstance(item, Scalar)):
                message = f"expected an operator's name, but this is {describe(item)}"
                yield Finding(subject.at(item), message)


@rule("BK004", "backend-namespace-too-deep", ERROR)
def backend_namespace_too_deep(subject: Subject) -> Iterator[Finding]:
    """`cpp_namespace` has more than two levels.

    Bad:
        backend: XLA
        cpp_namespace: acme::lantern::ops
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: acme::lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    file = subject.file
    levels = file.namespace.count("::") + 1
    if levels > 2 and file.under("supported", "full_codegen") and not file.is_forked:
        message = f"the namespace may have two levels, but this has {levels}"
        yield Finding(subject.at_value("cpp_namespace"), message)


@rule("BK005", "ignored-backend-key", WARNING)
def ignored_backend_key(subject: Subject) -> Iterator[Finding]:
    """A key has no effect.

    Nothing is generated for `autograd` while no operator is supported, and gen_lazy_tensor
    always calls the class `<backend>NativeFunctions`.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        autograd: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    file = subject.file
    if file.is_forked or file.block.parsed.salvaged or file.pairs.keys() - KEYS:
        return
    if file.items("autograd") and not (file.items("supported") or file.is_lazy):
        message = "nothing is generated until `supported` lists an operator too"
        yield Finding(subject.at(file.pairs["autograd"].key), message)
    if file.backend and file.text_of("class_name") not in ("", file.class_name):
        message = f"gen_lazy_tensor ignores this, and calls the class {quoted(file.class_name)}"
        yield Finding(subject.at_value("class_name"), message)


def _as_list(subject: Subject, key: str) -> tuple[Repair, ...]:
    value = subject.file.pairs[key].value
    place = Place(subject.file.block, value.span)
    if value.kind == "null":
        return (replacement(place, "[]" if value.end > value.start else " []", safe=True),)
    if isinstance(value, Scalar) and value.source is None and "-" not in value.value:
        return (replacement(place, f"[{value.value}]", safe=False),)
    return ()
