"""The lines under `dispatch` and `ufunc_inner_loop`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from oplens.dialects.native.ide.completion.request import Request, may_dispatch_on
from oplens.engine.ide.completion import explained
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_page
from oplens.engine.ide.pages import Page
from oplens.pytorch.ide import glossary
from oplens.pytorch.ide.glossary import split_dispatch_key
from oplens.pytorch.keys import COMPOSITE_KEYS, EXPLICIT, IMPLICIT, IMPLICIT_NESTED, KEYS
from oplens.pytorch.operators import Operator
from oplens_grammar.tokens import quoted

_COMMON_KEYS = ("CPU", "CUDA", EXPLICIT, "MPS", "Meta")
_LAYOUT_SUFFIXES = {"SparseCsr": "sparse_csr", "NestedTensor": "nested"}
_DTYPES = re.compile(r"[^\s(]+ \(([^()]*)")


def dispatch_keys(request: Request) -> Iterator[Completion]:
    beside, op, profile = request.listed(), request.operator, request.profile
    if beside is None or request.cursor.in_list:
        return
    present = {*beside, *(key.text for line in op.entry.dispatch for key in line.keys)}
    # Keys that share a kernel nearly always share a layout.
    layouts = {split_dispatch_key(key)[0] for key in beside}

    def rank(key: str) -> tuple[bool, bool, int]:
        common = _COMMON_KEYS.index(key) if key in _COMMON_KEYS else len(_COMMON_KEYS)
        shares_composite = bool(beside) and key in COMPOSITE_KEYS
        return shares_composite, split_dispatch_key(key)[0] not in layouts, common

    for key in sorted(profile.generated_keys, key=rank):
        if may_dispatch_on(op, key, present):
            yield request.key_item(key, "constant", partial(glossary.dispatch_key, key, profile))


def kernels(request: Request) -> Iterator[Completion]:
    op = request.operator
    if not request.is_one_word or not op.name:
        return
    keys = [key.strip() for key in request.cursor.path[1].split(",")]
    names = dict.fromkeys(
        _conventional_names(op, keys), "Named after the operator, as is the custom."
    )
    is_structured = op.structured and not request.profile.structured_keys.isdisjoint(keys)
    if op.has_symint_form and not is_structured:
        note = "With `_symint` in its name, a kernel takes `c10::SymInt` and not `int64_t`."
        names |= {f"{name}_symint": note for name in names}
    if list(op.kernels) == [IMPLICIT]:
        names = {name: note for name, note in names.items() if name.endswith("_symint")}
    for key, kernel in op.kernels.items():
        if kernel.written:
            names.setdefault(kernel.qualified, f"Already the kernel for {quoted(key)}.")
    for name, note in names.items():
        yield request.item(name, "function", explained(note), detail="kernel")


def _conventional_names(op: Operator, keys: list[str]) -> list[str]:
    schema = op.schema
    # A structured kernel is a class, so overloads cannot share its name.
    plain = op.name.replace(".", "_") if op.structured else schema.cpp_name
    suffixes = [suffix for suffix in _suffixes(keys) if suffix.isidentifier()]
    if schema.name.inplace and not schema.name.dunder:
        names = [f"{plain}{suffix}_" for suffix in suffixes]
    else:
        names = [f"{plain}_{suffix}" for suffix in suffixes]
    if schema.outs:
        names += [f"{schema.name.stem}_{suffix}_out" for suffix in suffixes]
    return [*names, plain]


def _suffixes(keys: list[str]) -> list[str]:
    if keys[0] in COMPOSITE_KEYS:
        return ["nested"] if keys == [IMPLICIT_NESTED] else []
    layouts, devices = zip(*map(split_dispatch_key, keys), strict=True)
    if len(set(layouts)) > 1:
        return ["sparse"] if all(each.startswith("Sparse") for each in layouts) else []
    layout = _LAYOUT_SUFFIXES.get(layouts[0], layouts[0].lower())
    if len(keys) > 1:
        return [layout]
    return [f"{layout}_{devices[0].lower()}".lstrip("_"), layout]


def ufunc_keys(request: Request) -> Iterator[Completion]:
    if not request.is_one_word:
        return
    is_binary = sum(each.base == "Tensor" for each in request.operator.schema.inputs) == 2
    for key in sorted(
        request.profile.ufunc_keys, key=lambda k: (k != "Generic", k != "ScalarOnly")
    ):
        if key not in request.cursor.siblings and (is_binary or "FunctorOn" not in key):
            yield request.key_item(key, "constant", partial(_ufunc_key_page, key))


def _ufunc_key_page(key: str) -> Page:
    return glossary.ufunc_key(key) or key_page(KEYS, "ufunc_inner_loop")


def ufunc_loop(request: Request) -> Iterator[Completion]:
    profile, name = request.profile, request.operator.schema.name.base
    # Right after `ufunc_inner_loop:` the author is about to start a new line.
    if not request.head and name and len(request.cursor.path) > 1:
        page = explained("The function of single elements, in `at::native::ufunc`.")
        text = name if request.tail else f"{name} ("
        yield request.item(name, "function", page, text=text, continues=not request.tail)
    listed = _DTYPES.fullmatch(request.head)
    if not listed or listed[1].rpartition(",")[2].strip():
        return
    present = set(re.findall(r"\w+", f"{listed[1]} {request.tail}"))
    covered = {dtype for word in present for dtype in profile.dtype_classes.get(word, [word])}
    for dtype in (*profile.dtype_classes, *profile.dtypes):
        if not covered.issuperset(profile.dtype_classes.get(dtype, [dtype])):
            yield request.item(dtype, "type", partial(glossary.dtype, dtype, profile))
