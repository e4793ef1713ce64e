"""What a formula can name without any header: its variables, and what C++ and ATen always have."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.derivatives.names.identifiers import Identifier, identifiers, locals_in
from oplens.engine.lint.findings import Place
from oplens.pytorch.derivatives.reading import (
    ELEMENT_WISE,
    LINEAR,
    NON_DIFFERENTIABLE,
    Reading,
    return_names,
)
from oplens_grammar.aten.derivative import Formula
from oplens_grammar.text import Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LANGUAGE = _words("""
    alignof and auto bitand bitor bool break case catch char compl const const_cast constexpr
    continue decltype default delete do double dynamic_cast else false float for if int long
    mutable new noexcept not not_eq nullopt nullptr operator or reinterpret_cast return short
    signed sizeof static static_assert static_cast struct switch template this throw true try
    typedef typeid typename unsigned using void volatile while xor
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t ssize_t ptrdiff_t
    variable_list tensor_list
""")
# With these, PyTorch's own formulas are checked without a search of ATen's headers.
FUNCTIONS = _words("""
    IntArrayRef Scalar Tensor TensorGeometry TensorList fmap sum_to
    to_args_scalartypes to_args_sizes to_args_sizes_symint
""")
METHODS = _words("""
    back defined device dim dtype get_nested_sizes has_value isComplex is_contiguous is_cpu is_cuda
    is_xpu layout numel options requires_grad scalar_type size sizes strides suggest_memory_format
    sym_blocksize sym_numel sym_size sym_sizes sym_stride sym_strides toComplexDouble toDouble
    toFloat value value_or
""")
# The system's headers are never read.
_C_LIBRARY = re.compile(
    r"(?:a?(?:sin|cos|tan)h?|atan2|cbrt|ceil|copysign|erfc?|exp2?|expm1|fabs|fdim|floor|fma|fmax"
    r"|fmin|fmod|hypot|ldexp|[lt]gamma|log(?:10|1p|2|b)?|nan|nearbyint|nextafter|pow|remainder"
    r"|l{0,2}(?:abs|rint|round)|sqrt|trunc)[fl]?|assert|printf|__\w+"
)
# What the generator keeps of a tensor in place of the whole, as in `self_sym_sizes`.
_SAVED_PART = re.compile(
    r"(\w+?)_(?:(?:sym_|args_)?(?:sizes|strides|numel|argsize|scalartypes)\w*"
    r"|options|info|geometry|scalar_type|dim|layout|conjugate)"
)
_TYPE_OR_TEMPLATE = re.compile(r"<[A-Za-z_:]|\s*\{|\s+(?!(?:and|or|xor|not_eq)\b)[A-Za-z_]")


class Use(NamedTuple):
    """A name that neither the formula nor its operator declares."""

    name: Identifier
    formula: Formula
    reading: Reading

    @property
    def place(self) -> Place:
        return self.reading.in_formula(self.formula, self.name.span)

    @property
    def place_with_namespaces(self) -> Place:
        return self.reading.in_formula(self.formula, Span(self.name.start, self.name.span.end))

    @property
    def is_whole_argument(self) -> bool:
        """Only there could a function stand without being called."""
        text, (start, end) = self.formula.text, self.name.span
        before, after = text[:start].rstrip()[-1:], text[end:].lstrip()[:1]
        return before in ("(", ",", "&") and after in (",", ")")


def is_backward(reading: Reading, formula: Formula) -> bool:
    return formula.names[0].text in reading.arguments


def variables_of(reading: Reading, formula: Formula) -> set[str]:
    """Those that the generator declares for an author to use."""
    names = {*reading.arguments, *reading.result_names}
    if is_backward(reading, formula):
        names |= {"grad", "grads", "retain_variables", NON_DIFFERENTIABLE, *reading.named_gradients}
        return names | {"grad_input_mask"} if len(formula.names) > 1 else names
    forms = {name + form for name in reading.with_tangents for form in ("_p", "_t")}
    if "self" in reading.with_tangents:
        forms |= {"original_self_p", "original_self_t"}
    return names.difference(reading.with_tangents) | forms | {ELEMENT_WISE, LINEAR}


def _incidental_variables(reading: Reading, formula: Formula) -> set[str]:
    """Those that the generated code has for its own ends. They work, but are never suggested."""
    if is_backward(reading, formula):
        return {"needs_input_grad", "grad_inputs", *return_names(reading.schema)}
    forms = ("", "_", "_t_raw", "_tensor")
    names = {name + form for name in (*reading.arguments, "original_self") for form in forms}
    return names | {"ks", "grad_fn", *(each.name or "" for each in reading.schema.arguments)}


def outside_names(reading: Reading) -> Iterator[Use]:
    for formula in (*reading.backward, *reading.forward):
        text, known = formula.text, variables_of(reading, formula)
        known |= locals_in(text, known)
        for each in identifiers(text):
            if each.access:
                is_outside = each.is_called
            elif each.text in known or each.text in _LANGUAGE:
                is_outside = False
            elif each.is_variable:
                is_outside = not _is_other_word(each, formula, reading)
            else:
                is_outside = each.is_called and not _C_LIBRARY.fullmatch(each.text)
            if is_outside:
                yield Use(each, formula, reading)


def _is_other_word(name: Identifier, formula: Formula, reading: Reading) -> bool:
    """Whether what looks like a variable is a type, or a variable of the generated code."""
    text, (start, end) = formula.text, name.span
    if _TYPE_OR_TEMPLATE.match(text, end) or text.endswith("<", 0, start):
        return True
    if name.text == "i" and reading.schema.name.base.startswith("_foreach_"):
        return True
    saved = _SAVED_PART.fullmatch(name.text)
    if saved and any(use.name == saved[1] and not use.is_whole for _, use in reading.saved):
        return True
    return name.text in _incidental_variables(reading, formula)
