"""The keys of an entry, and the kinds of value that each takes."""

from typing import NamedTuple


class Key(NamedTuple):
    kinds: frozenset[str]
    expected: str
    """Completes "`key` must be ..."."""


def _key(kinds: str, expected: str) -> Key:
    return Key(frozenset(kinds.split()), expected)


_FLAG = _key("boolean", "`True` or `False`")

KEYS = {
    "func": _key("string", "a signature, such as `glow(Tensor self) -> Tensor`"),
    "variants": _key("string", "`function`, `method` or `function, method`, without brackets"),
    "python_module": _key("string null", "the name of a module, such as `nn`"),
    "category_override": _key("string null", "a word, such as `factory`"),
    "device_check": _key("string null", "`NoCheck` or `ExactSame`"),
    "device_guard": _FLAG,
    "manual_cpp_binding": _FLAG,
    "manual_kernel_registration": _FLAG,
    "use_const_ref_for_mutable_tensors": _FLAG,
    "cpp_no_default_args": _key("list", "a list of argument names in brackets"),
    "structured": _FLAG,
    "structured_delegate": _key("string null", "the name of an out overload"),
    "structured_inherits": _key("string null", "the name of a C++ class"),
    "precomputed": _key("list null", "a list of `- argument -> type name` lines"),
    "ufunc_inner_loop": _key("string mapping", "lines such as `Generic: glow (AllAndComplex)`"),
    "dispatch": _key("mapping null", "indented lines such as `CPU: glow_cpu`"),
    "autogen": _key("string", "operator names separated by `, `, without brackets"),
    "tags": _key("string list", "one tag, or a list of tags in brackets"),
}

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITE_KEYS = (IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL)
