"""The checks and features that only some releases have: test `NAME in profile.behaviours`.

Each is found by a marker in torchgen's source, so a checkout between two releases gets what it has.
"""

from typing import NamedTuple


class Marker(NamedTuple):
    """A pattern that occurs in one definition, comments aside, where torchgen has a behaviour."""

    module: str
    definition: str
    pattern: str


MARKERS: dict[str, Marker] = {}


def _marked(name: str, module: str, definition: str, pattern: str) -> str:
    MARKERS[name] = Marker(module, definition, pattern)
    return name


_ENTRY = ("model", "NativeFunction.from_yaml")
_CHECKS = ("gen", "error_check_native_functions")
_AUTOGEN = ("native_function_generation", "add_generated_native_functions")
_FUNCTIONALIZATION = "gen_functionalization_type"
_PYTHON = "api/python"
_STUB_TYPE = (_PYTHON, "argument_type_str_pyi")
_STUB_ARGUMENT = (_PYTHON, "PythonArgument.argument_str_pyi")

# One entry

SPACED_DEFAULTS = _marked("spaced-defaults", "model", "Argument.parse", r"""\barg\.split\(["']=""")
"""A default may hold a space: an argument is split at its `=` first, not at its last space."""

KEYWORD_ARGUMENTS_REFUSED = _marked("keyword-arguments-refused", *_CHECKS, r"keyword\.\w*(kw|key)")
"""An argument may not be named by a Python keyword, `Profile.keyword_arguments` apart."""

CONST_REF_OUT_REFUSED = _marked(
    "const-ref-out-refused", *_ENTRY, r"if use_const_ref_for_mutable_tensors\b"
)
"""`use_const_ref_for_mutable_tensors: True` is refused on an operator with out arguments."""

SPACED_PRECOMPUTED_REFUSED = _marked(
    "spaced-precomputed-refused", "model", "Precompute.parse", r"""["'] ["'] (not )?in arg\b"""
)
"""The name left of ` -> ` in `precomputed` may not hold a space."""

QUALIFIED_NAMES = _marked("qualified-names", "model", "BaseOperatorName.parse", r"\bnamespace\b")
"""In `autogen` and `structured_delegate`, `::` ends a namespace and needs text on both sides."""

OPTIONAL_TENSOR_RETURNS = _marked(
    "optional-tensor-returns", "api/cpp", "returntype_type", r"\bOptionalType\b"
)
"""`Tensor?` has a C++ return type."""

C_SHIMS_FOR_ALL = _marked(
    "c-shims-for-all", "gen", "gen_source_files", r"gen_aoti_c_shim\(\s*native_functions"
)
"""Most operators with a kernel get a C shim, which cannot take a list of lists or of devices."""

IMPLIED_PT2_TAG = _marked("implied-pt2-tag", *_ENTRY, r"""["']pt2_compliant_tag["']""")
"""Every aten operator gets `pt2_compliant_tag`, if tags.yaml defines it."""

IMPLIED_KIND_TAGS = _marked("implied-kind-tags", *_ENTRY, r"""(append|add)\(["']inplace["']""")
"""Out operators get the tag `out` and in-place ones `inplace`, each if tags.yaml defines it."""

# Families

CORE_COMPOSITES_GROUPED = _marked("core-composites-grouped", *_AUTOGEN, r"""["']core["']""")
"""An all-CompositeImplicitAutograd family is checked and gets `autogen` if a member is `core`."""

AUTOGEN_FROM_MUTABLE = _marked(
    "autogen-from-mutable", *_AUTOGEN, r"base_fn = \(?\s*d\[SchemaKind\.mutable\]"
)
"""Variants are generated from the mutable member before the in-place one, not the reverse."""

SET_IS_NOT_A_VIEW = _marked("set-is-not-a-view", *_CHECKS, r"""["']set_["']""")
"""`set_` may be tagged `inplace_view` and still be treated as an ordinary in-place operator."""

UNFUNCTIONALIZED_BY_BASE_NAME = _marked(
    "unfunctionalized-by-base-name",
    _FUNCTIONALIZATION,
    "gen_functionalization_definition",
    r"func\.name\.name\)\s+not in",
)
"""A name in `Profile.not_functionalized` also exempts all overloads of that name."""

FOREACH_INPLACE_NEEDS_LIST = _marked(
    "foreach-inplace-needs-list",
    "autograd/gen_python_functions",
    "emit_single_dispatch",
    r"""["']_foreach_["']""",
)
"""A `_foreach_` in-place operator that is bound to Python and returns `()` needs a list `self`."""

# Views

INVERSE_VIEWS = _marked("inverse-views", "model", "FunctionSchema.signature", r"_scatter\b")
"""The copy variant of the view `glow_inverse` is `glow_scatter`."""

STRING_VIEW_ARGUMENTS = _marked(
    "string-view-arguments", "api/cpp", "valuetype_type", r"(?s)\A(?!.*BaseTy\.str\b)"
)
"""A view that is not composite may take a `str`."""

SCALAR_VIEW_ARGUMENTS_REFUSED = _marked(
    "scalar-view-arguments-refused",
    "api/cpp",
    "argumenttype_type",
    r"if remove_non_owning_ref_types:\s+return NamedCType\(binds, BaseCType\(scalarT",
)
"""A view that is not composite may not take a `Scalar`; `Scalar?` and `Scalar[]` are fine."""

LIST_VIEWS_REPLAYED = _marked(
    "list-views-replayed", "autograd/gen_inplace_or_view_type", "emit_view_body", r"\bview_idx\b"
)
"""`Profile.view_argument_types` also binds the views that return `Tensor[]`."""

VIEW_FUNCTION_CLASSES = _marked(
    "view-function-classes", "autograd/gen_autograd", "gen_autograd", r"gen_view_funcs\("
)
"""Each of `Profile.view_functions` that autograd wraps gets a class, and must have one return."""

# Derivatives

VIEW_COPY_DERIVATIVES = _marked(
    "view-copy-derivatives", "autograd/load_derivatives", "load_derivatives", r"include_copy=True"
)
"""derivatives.yaml may give a view's copy variant a formula of its own."""

FOREACH_MATCHES_ARITY = _marked(
    "foreach-matches-arity", "api/autograd", "is_reference_for_foreach", r"\blen\("
)
"""A `_foreach_` operator borrows a formula only from an operator with as many arguments."""

# Python signatures

DUMMY_CATEGORY = _marked("dummy-category", _PYTHON, "signature_from_schema", r"""["']dummy["']""")
"""`category_override: dummy` keeps dtype, layout, device and the like out of the signature."""

STUB_DEVICE_LIKE = _marked("stub-device-like", *_STUB_TYPE, r"DeviceLikeType")
"""A Device is an optional `DeviceLikeType`, not `Union[_device, str, None]`."""

STUB_TUPLE_RETURNS = _marked("stub-tuple-returns", _PYTHON, "return_type_str_pyi", r"[Tt]uple\[")
"""A returned list is a tuple of any length, not a `List`."""

STUB_TYPED_VARARGS = _marked(
    "stub-typed-varargs",
    _PYTHON,
    "PythonSignature.signature_str_pyi_vararg",
    r"argument_type_str_pyi\(",
)
"""`*size` has the list's element type, not always `_int`."""

STUB_SPACED_TUPLES = _marked("stub-spaced-tuples", *_STUB_ARGUMENT, r"\bstr\.strip\b")
"""A list default reads `(0, 1)`, not `(0,1)`."""

STUB_BUILTIN_GENERICS = _marked("stub-builtin-generics", *_STUB_TYPE, r"\btuple\[")
"""Stubs say `tuple` and `list`, not `Tuple` and `List`."""

STUB_OPTIONAL_TENSOR_LISTS = _marked(
    "stub-optional-tensor-lists", *_STUB_TYPE, r"is_tensor_like\(\):\s+add_optional = True"
)
"""Every list of tensors may be None, not only `Tensor?[]`."""

STUB_UNION_OPERATOR = _marked("stub-union-operator", *_STUB_TYPE, r"_int \| ")
"""Stubs say `A | B` and `A | None`, not `Union` and `Optional`."""

STUB_OPTIONAL_LIST_ITEMS = _marked("stub-optional-list-items", *_STUB_TYPE, r"Tensor \| None")
"""The items of `Tensor?[]` are `Tensor | None`, not `Tensor`."""

STUB_ANY_OUT_OPTIONAL = _marked("stub-any-out-optional", *_STUB_ARGUMENT, r"""out["'] and not\b""")
"""`out` may be None whatever its type, not only where it is one Tensor."""

STUB_SYMBOLIC_SCALARS = _marked("stub-symbolic-scalars", *_STUB_TYPE, r"PySymType")
"""A Scalar may also be a `PySymType`."""
