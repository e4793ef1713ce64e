"""Names from outside the entry: other entries, kernels and C++ functions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.dialects.paddle.ide import glossary
from oplens.dialects.paddle.ide.completion.request import QUALIFIED, Request
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_page
from oplens.engine.ide.pages import Page, Prose
from oplens.paddle.file_sets import Group
from oplens.paddle.ide import cpp
from oplens.paddle.ide.namespace import stem_of
from oplens.paddle.ide.pages import kernel_page, operator_page
from oplens.paddle.keys import KEYS
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import STORAGE_KINDS


def gradients(request: Request) -> Iterator[Completion]:
    """Backward entries that no other entry names; first, this one's own, written or not."""
    if not request.is_one_word:
        return
    name, others = request.operator.name, list(request.others())
    taken = {op.backward_name for op in others}
    entries = [op for op in others if op.role.is_backward]
    own = [op for op in entries if op.forward_name and stem_of(op.forward_name) == stem_of(name)]
    free = [op for op in entries if op.name not in taken]
    usual = gradient_name(name)
    own = own or [op for op in free if op.name == usual]
    if name and usual and not own and all(op.name != usual for op in entries):
        yield request.item(usual, "operator", partial(key_page, KEYS, "backward"), detail="new")
    for op in own + free:
        yield _operator_item(request, op)


def gradient_name(name: str) -> str | None:
    """The usual name of the next order. There is no fourth."""
    if name.endswith("_triple_grad"):
        return None
    if name.endswith("_double_grad"):
        return name.removesuffix("_double_grad") + "_triple_grad"
    if name.endswith("_grad"):
        return name.removesuffix("_grad") + "_double_grad"
    return name.removesuffix("_") + "_grad"


def wanted_gradients(request: Request) -> Iterator[Completion]:
    """Names that an entry gives under `backward`, and that no backward entry has yet."""
    others = list(request.others()) if request.is_one_word else []
    written = {op.name for op in others}
    for op in others:
        if op.backward_name and op.backward_name not in written:
            page = partial(operator_page, request.space, op)
            yield request.item(op.backward_name, "operator", page, detail=f"gradient of {op.name}")


def call(request: Request) -> Iterable[Completion]:
    op = request.operator
    if not request.head:
        callees = (each for each in request.others() if op.is_backward or not each.is_backward)
        return (_operator_item(request, each) for each in callees)
    if "(" not in request.head or request.head.rstrip().endswith((".", "::", "->", ")")):
        return ()
    return request.own_names(op.argument_names + (op.output_names if op.is_backward else []))


def kernels(request: Request) -> Iterator[Completion]:
    head, is_sparse = request.head.rstrip(), request.role.group is Group.SPARSE
    if head.rfind("{") > head.rfind("}"):
        if head.endswith(("{", ",", "->")):
            kinds = ("sparse_coo", "sparse_csr", "dense") if is_sparse else STORAGE_KINDS
            yield from request.words(kinds, "constant", glossary.storage)
        return
    if head and not head.endswith((",", "}")):
        return
    users: dict[str, Operator | None] = dict.fromkeys(cpp.kernel_names(request.space))
    users |= {kernel.name.text: op for op in request.others() for kernel in op.kernels}
    stem = request.operator.name.removesuffix("_")
    if stem:
        suffixes = ("_coo", "_csr") if is_sparse else ("",)
        base, grad = (stem[:-5], "_grad") if stem.endswith("_grad") else (stem, "")
        users = {**{f"{base}{each}{grad}": None for each in suffixes}, **users}
        stem = base
    for name in sorted(users, key=lambda name: not name.startswith(stem)):
        yield request.item(name, "function", partial(kernel_page, request.space, name, users[name]))


def infer_meta(request: Request) -> Iterator[Completion]:
    stem = request.operator.name.replace("_", "").lower()
    items = cpp_names(request, cpp.function_names(request.space, "InferMeta"))
    yield from sorted(items, key=lambda item: not item.label.lower().startswith(f"{stem}infer"))


def spmd_rules(request: Request) -> Iterator[Completion]:
    return cpp_names(request, cpp.function_names(request.space, "Spmd"))


def cpp_names(request: Request, declared: Iterable[str] = ()) -> Iterator[Completion]:
    """What other entries give for this key, the commonest first, and then `declared`."""
    span = request.cursor.word(QUALIFIED)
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
    return *key_page(KEYS, path), Prose(f"{users.get(count, f'{count} other entries name')} it.")


def _operator_item(request: Request, op: Operator) -> Completion:
    return request.item(op.name, "operator", partial(operator_page, request.space, op))
