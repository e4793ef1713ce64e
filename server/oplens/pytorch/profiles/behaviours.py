"""The checks and features that only some releases have: test `NAME in profile.behaviours`.

Each is found by a marker in torchgen's source, so a checkout between two releases gets what it has.
"""

MARKERS: dict[str, tuple[str, str, str]] = {}
"""A module, a definition in it, and a pattern that occurs there, comments aside."""


def _marked(name: str, module: str, definition: str, pattern: str) -> str:
    MARKERS[name] = module, definition, pattern
    return name


_ENTRY = ("model", "NativeFunction.from_yaml")
_CHECKS = ("gen", "error_check_native_functions")
_AUTOGEN = ("native_function_generation", "add_generated_native_functions")
_ENTRY_CHECKS = ("model", "NativeFunction.__post_init__")
_IS_VIEW = ("model", "NativeFunction.is_view_op")
_FUNCTIONALIZATION = "gen_functionalization_type"

# One entry

NAMESPACES = _marked("namespaces", *_ENTRY, r"NamespaceHelper")
"""`::` in the name of an operator or a kernel ends a namespace."""

NESTED_KERNEL_NAMESPACES = _marked("nested-kernel-namespaces", *_ENTRY, r"max_level=[3-9]")
"""A kernel may have three levels of namespace where its out overload decides the real one."""

CUSTOM_CLASSES = _marked("custom-classes", "model", "Type._parse", r"CustomClassType")
"""`__torch__.torch.classes.Glow` is a type."""

ALIAS_SETS = _marked("alias-sets", "model", "Annotation.parse", r"""split\(["']\|""")
"""An annotation may have `|`, and more than `*` after its arrow."""

SCRATCH_ARGUMENTS = _marked("scratch-arguments", "model", "FunctionSchema.kind", r"_scratch_")
"""An out argument called `_scratch_...` is not returned."""

TAG_LISTS = _marked("tag-lists", *_ENTRY, r"isinstance\(tags\w*, list\)")
"""Several tags are a list, not one string with commas."""

RANDOM_NEEDS_TAG = _marked("random-needs-tag", *_ENTRY_CHECKS, r"nondeterministic_seeded")
"""An operator that looks random must be tagged `nondeterministic_seeded`."""

DROPOUT_ARGUMENTS = _marked("dropout-arguments", *_ENTRY_CHECKS, r"""dropout["'] in arg""")
"""An argument with `dropout` in its name makes an operator look random."""

IMPLICIT_FACTORIES_REFUSED = _marked("implicit-factories-refused", *_ENTRY, r"""["']_like["']""")
"""A factory needs a dispatch table."""

SYMINT_KERNELS = _marked("symint-kernels", "model", "BackendMetadata", r"_symint")
"""C++ takes a `SymInt` as a plain integer, except in functions with `_symint` in their names."""

SYMINT_RETURNS = _marked("symint-returns", "model", "FunctionSchema", r"r\.type\.is_symint_like")
"""A returned `SymInt` gives an operator `_symint` functions, as an argument does."""

SYMINT_LIST_DEFAULTS = _marked("symint-list-defaults", "api/cpp", "default_expr", r"c10::SymInt")
"""One number as the default of `SymInt[2]` is written `c10::SymInt(1)`."""

STRUCTURED_LIST_REFS = _marked("structured-list-refs", "api/cpp", "argumenttype_type", r"ilistref")
"""The public functions of a structured operator take `Tensor[]` as `ITensorListRef`."""

CAPITAL_PRECOMPUTED_REFUSED = _marked(
    "capital-precomputed-refused", "model", "Precompute", r"\.upper\(\)"
)
"""A name in `precomputed` needs a small letter."""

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

# Families

AUTOGEN_ON_REQUEST = _marked("autogen-on-request", *_AUTOGEN, r"\.autogen\b")
"""An out variant is generated where `autogen` names one, also from a functional operator.

Without this, each operator that writes to an argument gets one, and `autogen` only confirms it.
"""

FUNCTIONAL_SUFFIX = _marked("functional-suffix", "model", "BaseOperatorName.parse", r"_functional")
"""A functional variant is called `glow` or `glow_functional`, not `glow.functional`."""

ARANGE_STEP_SUPPLIED = _marked(
    "arange-step-supplied", "model", "FunctionSchema.signature", r"""["']arange\.start_step"""
)
"""`arange.start_step` pairs with its variants as if its `step` had a default."""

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

# Views

RESIZE_IS_NOT_A_VIEW = _marked("resize-is-not-a-view", *_IS_VIEW, r"""["']resize_["']""")
"""`resize_` may be tagged `inplace_view` and still be an ordinary in-place operator."""

RESIZE_AS_IS_NOT_A_VIEW = _marked("resize-as-is-not-a-view", *_IS_VIEW, r"""["']resize_as_["']""")
"""Likewise `resize_as_`."""

COMPOSITE_VIEWS_UNPAIRED = _marked(
    "composite-views-unpaired",
    _FUNCTIONALIZATION,
    "gen_functionalization_registration",
    r"assert not f\.has_composite_implicit|if f\.has_composite_implicit\w+:\s+(return|continue)",
)
"""An implicitly composite view may have an out variant, and an in-place one needs no view."""

VIEW_COPY_KERNEL_NEEDED = _marked(
    "view-copy-kernel-needed", "gen", "gen_source_files", r"GenCompositeViewCopyKernel"
)
"""A view's copy variant must name a `CompositeExplicitAutogradNonFunctional` kernel."""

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

_MATCHING = ("api/autograd", "match_differentiability_info")

FOREACH_DERIVATIVES = _marked("foreach-derivatives", *_MATCHING, r"is_foreach_func\(")
"""A `_foreach_` operator borrows the formula of its one-tensor form; an in-place one must."""

UNARY_FOREACH_DERIVATIVES = _marked(
    "unary-foreach-derivatives", *_MATCHING, r"""["']_foreach["']"""
)
"""Only a `_foreach_` operator that takes one list, and leaves it alone, borrows a formula."""

# Python signatures

DUMMY_CATEGORY = _marked(
    "dummy-category", "api/python", "signature_from_schema", r"""["']dummy["']"""
)
"""`category_override: dummy` keeps dtype, layout, device and the like out of the signature."""
