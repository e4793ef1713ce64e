"""Kernels that are generated from `ufunc_inner_loop`."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.cpp_types import is_value_type
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.ufunc import Loop, parse_loops
from oplens_grammar.tokens import quoted

_KEY = "ufunc_inner_loop"
_GENERAL = ("ScalarOnly", "Generic")
_ON_SCALAR = {"CUDAFunctorOnOther": "self", "CUDAFunctorOnSelf": "other"}


@rule("NF321", "invalid-ufunc-loop", ERROR, when=_KEY, needs=_KEY, breaks=_KEY)
def invalid_ufunc_loop(op: Operator) -> Iterator[Finding]:
    """A line of `ufunc_inner_loop` is not `Key: function (dtypes)` with a known key and dtypes.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: glow (Floating, Halve)
                                     ^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: glow (Floating, Half)
    """
    keys, dtypes = op.profile.ufunc_keys, [*op.profile.dtypes, *op.profile.dtype_classes]
    for loop in parse_loops(op.entry.value(_KEY)):
        if loop.key.text not in keys:
            fault = f"unknown ufunc key {quoted(loop.key.text)}"
            yield unknown_word(op.at(loop.key), loop.key.text, fault, keys)
        if loop.function is None:
            place = op.at(loop.value if loop.value.end > loop.value.start else loop.key)
            yield Finding(
                place, "expected a function and its dtypes, as in `glow (Floating, Half)`"
            )
        for dtype in loop.dtypes:
            if dtype.text not in dtypes:
                fault, advice = f"unknown dtype {quoted(dtype.text)}", "separate dtypes with `, `"
                yield unknown_word(op.at(dtype), dtype.text, fault, dtypes, advice)


@rule(
    "NF322",
    "incomplete-ufunc-loops",
    ERROR,
    when=_KEY,
    needs=f"{_KEY} func structured",
    breaks=_KEY,
)
def incomplete_ufunc_loops(op: Operator) -> Iterator[Finding]:
    """The loops of a ufunc do not add up to a CPU and a CUDA kernel for each of their dtypes.

    `Generic` and `ScalarOnly` supply whatever is not given, and must name the same function.

    Bad:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
          ^^^^^^^^^^^^^^^^
            CPUVector: glow (Floating)

    Good:
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: glow (Floating)
    """
    loops = _loops(op)
    binary = sum(each.base == "Tensor" for each in op.schema.inputs) == 2
    general = [loops[key] for key in _GENERAL if key in loops]
    derived = [key for key in ("CUDAFunctor", *(_ON_SCALAR if binary else ())) if key not in loops]
    if not loops:
        return
    if not binary and (key := next((key for key in _ON_SCALAR if key in loops), None)):
        yield Finding(op.at(loops[key].key), f"`{key}` is for operators with exactly two tensors")
    elif derived and not general:
        yield Finding(op.at_key(_KEY), f"add a `Generic` loop, or one for `{derived[0]}`")
    elif derived and len({loop.function and loop.function.text for loop in general}) > 1:
        message = "`Generic` and `ScalarOnly` must name the same function"
        yield Finding(op.at(general[-1].function or general[-1].key), message)
    else:
        on_cuda = _dtypes(op, *(_GENERAL if "CUDAFunctor" in derived else ["CUDAFunctor"]))
        covered = dict.fromkeys(_ON_SCALAR if binary else (), (on_cuda, "CUDAFunctor"))
        covered["CPUVector"] = _dtypes(op, "CPUScalar", *_GENERAL), "CPUScalar"
        for key, (available, needed) in covered.items():
            if missing := _dtypes(op, *(_GENERAL if key in derived else [key])) - available:
                message = f"`{min(missing)}` has a `{key}` loop, so it needs a `{needed}` one too"
                yield Finding(op.at(loops[key].key) if key in loops else op.at_key(_KEY), message)
                return


@rule(
    "NF323", "unsupported-ufunc-argument", ERROR, when=_KEY, needs=f"{_KEY} func structured types"
)
def unsupported_ufunc_argument(op: Operator) -> Iterator[Finding]:
    """A ufunc has an argument that its generated loops cannot pass on.

    Its arguments are `Tensor` or `Scalar`. If it has two tensors, they are `self` and `other`.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, int level, *, Tensor(a!) out) -> Tensor(a!)
                                      ^^^
          structured: True
          ufunc_inner_loop:
            Generic: glow (Floating)

    Good:
        - func: glow(Tensor self, Scalar level) -> Tensor
          structured_delegate: glow.out

        - func: glow.out(Tensor self, Scalar level, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: glow (Floating)
    """
    if not op.entry.has_ufunc_loops:
        return
    on_cpu = _dtypes(op, "CPUScalar", "CPUVector", *_GENERAL)
    for each in op.schema.inputs:
        if each.type not in ("Tensor", "Scalar") and (on_cpu or not is_value_type(each.type)):
            message = f"a ufunc takes only `Tensor` and `Scalar`, not {quoted(each.type)}"
            yield Finding(op.in_signature(each.type_span), message)
            return
    tensors = [each for each in op.schema.inputs if each.base == "Tensor"]
    for tensor, name in zip(tensors, _ON_SCALAR.values(), strict=False):
        if len(tensors) == 2 and tensor.name != name:
            message = f"a ufunc of two tensors must call this one `{name}`"
            yield Finding(op.in_signature(tensor.name_span), message)
            return


def _loops(op: Operator) -> dict[str, Loop]:
    return {loop.key.text: loop for loop in parse_loops(op.entry.value(_KEY))}


def _dtypes(op: Operator, *keys: str) -> set[str]:
    words = (word.text for key, loop in _loops(op).items() if key in keys for word in loop.dtypes)
    return {dtype for word in words for dtype in op.profile.dtype_classes.get(word, [word])}
