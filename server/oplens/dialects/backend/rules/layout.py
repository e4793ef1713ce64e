"""The keys of a backend file, and the kinds of their values."""

from collections.abc import Iterator

from oplens.dialects.backend.keys import KEYS
from oplens.dialects.backend.subject import Subject
from oplens.engine.lint.findings import Finding, Place, Repair, one_of, replacement
from oplens.engine.lint.key_faults import missing_keys, mistyped_keys, unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens_grammar.aten.backend import FLAGS, LISTS, NAME_LISTS, REQUIRED
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, describe

_BOOLEANS = {"true": "True", "1": "True", "false": "False", "0": "False"}


@rule("BK001", "missing-backend-key", ERROR, needs="yaml")
def missing_backend_key(subject: Subject) -> Iterator[Finding]:
    """The file is not a mapping with values for `backend` and `cpp_namespace`.

    Bad:
        backend: XLA
        ^^^^^^^
        supported: []

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: []
    """
    file, root = subject.file, subject.file.root
    if not isinstance(root, Mapping) or not root.pairs:
        start = root.start if root else 0
        place = subject.at(Span(start, line_at(file.text, start).end))
        yield Finding(place, f"expected `key: value` lines, with {one_of(REQUIRED, 'and')}")
        return
    yield from (fault.finding for fault in missing_keys(KEYS, file.block, root))
    for key in REQUIRED:
        if (value := file.value(key)) and value.kind == "null":
            yield Finding(subject.at_value(key), f"`{key}` needs a value")


@rule("BK002", "unknown-backend-file-key", ERROR, needs="torchgen")
def unknown_backend_file_key(subject: Subject) -> Iterator[Finding]:
    """The generators do not know a key.

    That includes `extra_headers`, although their own error message offers it.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        suported: []
        ^^^^^^^^

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: []
    """
    file, advice = subject.file, f"the keys are {one_of(KEYS, 'and')}"
    for fault in unknown_keys(KEYS, file.block, file.root, advice):
        if not fault.section.path:
            yield fault.finding


@rule("BK003", "wrong-backend-value", ERROR, needs="torchgen yaml")
def wrong_backend_value(subject: Subject) -> Iterator[Finding]:
    """A key has the wrong kind of value, or a list holds something other than names.

    Of the lists, only `supported` and `symint` may be left blank.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        autograd:
        ^^^^^^^^

    Good:
        backend: XLA
        cpp_namespace: lantern
        autograd: []
    """
    file = subject.file
    for fault in mistyped_keys(KEYS, file.block, file.root):
        yield fault.finding.or_else(_safe_repairs(subject, fault.name, fault.pair.value))
    for key in NAME_LISTS:
        for item in file.items(key):
            # `symint` only has to fit into a set.
            if item.kind != "string" and not (key == "symint" and isinstance(item, Scalar)):
                message = f"expected an operator's name, but this is {describe(item)}"
                yield Finding(subject.at(item), message)


@rule("BK004", "backend-namespace-too-deep", ERROR, needs="torchgen")
def backend_namespace_too_deep(subject: Subject) -> Iterator[Finding]:
    """`cpp_namespace` has more than two levels.

    Bad:
        backend: XLA
        cpp_namespace: acme::lantern::ops
                       ^^^^^^^^^^^^^^^^^^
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
    if levels > 2 and file.under("supported", "full_codegen"):
        message = f"the namespace may have two levels, but this has {levels}"
        yield Finding(subject.at_value("cpp_namespace"), message)


@rule("BK005", "ignored-backend-key", WARNING, needs="torchgen yaml")
def ignored_backend_key(subject: Subject) -> Iterator[Finding]:
    """A key has no effect.

    Nothing is generated for `autograd` while no operator is supported, and gen_lazy_tensor
    always calls the class `<backend>NativeFunctions`.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        autograd: [glow]
        ^^^^^^^^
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
    if file.pairs.keys() - KEYS.keys():
        return
    if file.items("autograd") and not (file.items("supported") or file.is_lazy):
        message = "nothing is generated until `supported` lists an operator too"
        yield Finding(subject.at_key("autograd"), message)
    if file.backend and file.text_of("class_name") not in ("", file.class_name):
        message = f"gen_lazy_tensor ignores this, and calls the class {quoted(file.class_name)}"
        yield Finding(subject.at_value("class_name"), message)


def _safe_repairs(subject: Subject, key: str, value: Node) -> tuple[Repair, ...]:
    """For a list that is left blank, and for a flag that is quoted or a number."""
    place = Place(subject.file.block, value.span)
    written = subject.file.text[value.start : value.end]
    if key in LISTS and value.kind == "null":
        return (replacement(place, "[]" if written else " []", safe=True),)
    if key in FLAGS and (meant := _BOOLEANS.get(written.strip("\"'").lower())):
        return (replacement(place, meant, safe=True),)
    return ()
