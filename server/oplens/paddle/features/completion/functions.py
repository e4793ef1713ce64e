"""Names from outside the entry: other entries, kernels and C++ functions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.engine.features import Completion
from oplens.engine.pages import Page, Prose
from oplens.paddle.features import cpp, glossary
from oplens.paddle.features.completion.arguments import named
from oplens.paddle.features.completion.request import Request
from oplens.paddle.features.pages import kernel_page, operator_page
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import STORAGE_KINDS

_QUALIFIED = re.compile(r"[\w:]*")


def gradients(request: Request) -> Iterator[Completion]:
    """Backward entries that no other entry names; first, those written for this one."""
    if not request.is_one_word:
        return
    name, others = request.operator.name, list(request.others())
    taken = {op.backward_name for op in others}
    entries = [op for op in others if op.role.is_backward]
    own = [op for op in entries if _forward_name(op) == name.removesuffix("_")]
    for op in own + [op for op in entries if op.name not in taken]:
        yield _operator_item(request, op)
    if name and not own and not request.role.is_backward:
        page = partial(glossary.key, "backward")
        yield request.item(f"{name.removesuffix('_')}_grad", "operator", page, detail="new")


def wanted_gradients(request: Request) -> Iterator[Completion]:
    """Names that an entry gives under `backward`, and that no backward entry has yet."""
    others = list(request.others()) if request.is_one_word else []
    written = {op.name for op in others}
    for op in others:
        if op.backward_name and op.backward_name not in written:
            page = partial(operator_page, request.file, op)
            yield request.item(op.backward_name, "operator", page, detail=f"gradient of {op.name}")


def call(request: Request) -> Iterable[Completion]:
    op = request.operator
    if not request.head:
        callees = (each for each in request.others() if op.is_backward or not each.is_backward)
        return (_operator_item(request, each) for each in callees)
    if "(" not in request.head or request.head.rstrip().endswith((".", "::", "->", ")")):
        return ()
    return named(request, op.argument_names + (op.output_names if op.is_backward else []))


def kernels(request: Request) -> Iterator[Completion]:
    head = request.head.rstrip()
    if head.rfind("{") > head.rfind("}"):
        for kind in _storage_kinds(request) if head.endswith(("{", ",", "->")) else ():
            yield request.item(kind, "constant", partial(glossary.storage, kind))
        return
    if head and not head.endswith((",", "}")):
        return
    users: dict[str, Operator | None] = dict.fromkeys(cpp.kernel_names(request.file))
    users |= {kernel.name.text: op for op in request.others() for kernel in op.kernels}
    stem = request.operator.name.removesuffix("_")
    if stem:
        suffixes = ("_coo", "_csr") if request.role.group is Group.SPARSE else ("",)
        base, grad = (stem[:-5], "_grad") if stem.endswith("_grad") else (stem, "")
        users = {**{f"{base}{each}{grad}": None for each in suffixes}, **users}
        stem = base
    for name in sorted(users, key=lambda name: not name.startswith(stem)):
        yield request.item(name, "function", partial(kernel_page, request.file, name, users[name]))


def infer_meta(request: Request) -> Iterator[Completion]:
    stem = request.operator.name.replace("_", "").lower()
    items = _cpp_names(request, cpp.infer_meta_names(request.file))
    yield from sorted(items, key=lambda item: not item.label.lower().startswith(f"{stem}infer"))


def spmd_rules(request: Request) -> Iterator[Completion]:
    return _cpp_names(request, cpp.spmd_rule_names(request.file))


def used_elsewhere(request: Request) -> Iterator[Completion]:
    return _cpp_names(request, ())


def _cpp_names(request: Request, declared: Iterable[str]) -> Iterator[Completion]:
    """What other entries give for this key, the commonest first, and then `declared`."""
    span = request.cursor.word(_QUALIFIED)
    head, tail = request.cursor.around(span)
    takes_several = "." not in request.path
    if (head.rpartition(",")[2] if takes_several else head).strip():
        return
    values = (scalar.value for op in request.others() if (scalar := op.string(request.path)))
    uses = Counter(name.strip() for value in values for name in value.split(","))
    given = {"", *(name.strip() for name in f"{head},{tail}".split(","))}
    for name in (*(name for name, _ in uses.most_common()), *declared):
        if name not in given:
            page = partial(_usage_page, request.path, uses[name])
            yield request.item(name, "function", page, span=span)


def _usage_page(path: str, count: int) -> Page:
    users = {0: "No other entry names", 1: "One other entry names"}
    return *glossary.key(path), Prose(f"{users.get(count, f'{count} other entries name')} it.")


def _storage_kinds(request: Request) -> tuple[str, ...]:
    is_sparse = request.role.group is Group.SPARSE
    return ("sparse_coo", "sparse_csr", "dense") if is_sparse else STORAGE_KINDS


def _forward_name(op: Operator) -> str | None:
    return op.forward.name.text.removesuffix("_") if op.forward and op.forward.name else None


def _operator_item(request: Request, op: Operator) -> Completion:
    return request.item(op.name, "operator", partial(operator_page, request.file, op))
