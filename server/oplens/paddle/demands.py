"""What an entry demands of its InferMeta and its kernels, and which C++ types would do."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from oplens.engine.sources.comparison import Function
from oplens.engine.sources.type_identity import Vocabulary
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import By, Operator
from oplens_codegen.paddle_signatures import (
    CONTEXT,
    LITERAL,
    infer_meta_signature,
    kernel_signature,
)
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.tokens import Word

_CONTEXTS = (
    *("Context", "DeviceContext", "CPUContext", "GPUContext", "XPUContext"),
    *("KPSContext", "CustomContext", "OneDNNContext"),
)
PADDLE_TYPES = Vocabulary(
    classes=frozenset(
        """DataLayout DataType DenseTensor ExtendedTensor IntArray MetaConfig MetaTensor Place
        Scalar SelectedRows SparseCooTensor SparseCsrTensor StringTensor TensorArray
        TensorBase""".split()  # noqa: SIM905
    ).union(_CONTEXTS),
    template_classes=frozenset({"Context"}),
    origin="the entry",
)
_TENSORS = ("DenseTensor", "TensorBase", "TensorArray", "ExtendedTensor", "SelectedRows")
_NUMBERS = ("bool", "int", "int64_t", "size_t", "float", "double")
_CONVERSIONS = {
    **dict.fromkeys((*_NUMBERS, "int32_t"), (*_NUMBERS, "Scalar")),
    "std::string": ("Scalar",),
    "std::vector<int>": ("IntArray",),
    "std::vector<int64_t>": ("IntArray",),
    LITERAL: (*_NUMBERS, "Scalar", "std::string"),
}


class Demand(NamedTuple):
    word: Word
    """The name in `infer_meta.func`, or one of those in `kernel.func`."""
    signature: Signature
    """As a stub would spell it."""
    is_kernel: bool
    is_cast: bool = False
    """Whether the C++ API calls the kernel through a cast pointer, not with a KernelContext."""
    has_api: bool = True

    @property
    def form(self) -> Signature:
        """With the other types that would do, and in any namespace."""
        parameters = tuple(
            each._replace(type=_choices(each.type, self.is_kernel, self.is_cast, self.has_api))
            for each in self.signature.parameters
        )
        return self.signature._replace(scope="", parameters=parameters)

    def form_for(self, function: Function) -> Signature:
        """The form to compare this function with, or to rewrite it to.

        It keeps the last parameters that a call of an InferMeta may leave out.
        """
        form = self.form
        if self.is_kernel:
            return form
        return form._replace(parameters=form.parameters + _left_out(function, len(form.parameters)))


def demands_of(op: Operator) -> list[Demand]:
    """The InferMeta first, then each kernel."""
    found = []
    has_api = bool(op.readers & By.API)
    if word := op.word("infer_meta.func"):
        signature = infer_meta_signature(op, word.text)
        found.append(Demand(word, signature, is_kernel=False, has_api=has_api))
    is_cast = has_api and op.role.group is not Group.SPARSE
    for kernel in op.kernels:
        signature = kernel_signature(op, kernel, op.role.group.value)
        found.append(Demand(kernel.name, signature, True, is_cast, has_api))
    return found


def is_named_after(infer_meta: str, operator: str) -> bool:
    """As `SoftGlowInferMeta` is after `soft_glow`."""
    return infer_meta.lower() == operator.replace("_", "").lower() + "infermeta"


@lru_cache(maxsize=512)
def _choices(type_: str, is_kernel: bool, is_cast: bool, has_api: bool) -> str:
    if type_ == CONTEXT.type:
        choices = [f"const {each}&" for each in _CONTEXTS]
    elif type_ == LITERAL or not is_kernel:
        choices = _call_choices(type_, has_api)
    elif type_ == "const Place&":
        choices = ["Place", type_]
    else:
        choices = [type_] if is_cast else [type_, *_context_choices(type_, has_api)]
    return " | ".join(dict.fromkeys(choices))


def _context_choices(type_: str, has_api: bool) -> list[str]:
    """A KernelContext holds tensors by their base class, and an absent one as a null pointer."""
    types = [type_]
    if type_.startswith("const ") and ("Tensor" in type_ or "SelectedRows" in type_):
        types.append(f"const {_with_other_presence(_held(type_))}&")
    if has_api:
        return types
    if type_ == "const IntArray&":
        return [type_, "const std::vector<int>&", "const std::vector<int64_t>&"]
    # Without storage kinds, the IR takes any class of tensor.
    return [each.replace("DenseTensor", other) for each in types for other in _TENSORS]


def _call_choices(type_: str, has_api: bool) -> list[str]:
    held = _held(type_)
    if held.endswith("*"):
        return [held]
    types = [held, *_CONVERSIONS.get(held, ())]
    # The IR passes an absent list as an empty one.
    if "const MetaTensor*" in held and not (has_api and "optional" in held):
        types.append(_with_other_presence(held))
    found = [form for each in types if each != LITERAL for form in (each, f"const {each}&")]
    return found if held == LITERAL else [type_, *found]


def _held(type_: str) -> str:
    return type_.removeprefix("const ").removesuffix("&")


def _with_other_presence(held: str) -> str:
    inner = held.removeprefix("paddle::optional<")
    return inner[:-1] if inner != held else f"paddle::optional<{held}>"


def _left_out(function: Function, passed: int) -> tuple[Parameter, ...]:
    """The parameters after the outputs that have a default, or are the `MetaConfig`."""
    written = function.header.parameters or ()
    start = len(written)
    while start and (
        written[start - 1].has_default or written[start - 1].type.name == "MetaConfig"
    ):
        if start <= passed and written[start - 1].type.name != "MetaConfig":
            break
        start -= 1
    return tuple(Parameter(each.written, each.name) for each in written[start:])
