"""What one torchgen knows and demands."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Profile:
    """The facts that differ between releases and checkouts. Compared by identity."""

    version: str
    """Such as "2.13", or "" where a checkout does not say."""
    torchgen: Path | None
    """The folder that holds the package this was read from; None for a built-in profile."""
    behaviours: frozenset[str]
    """The checks and features that only some releases have."""

    tags: frozenset[str]
    """Used where no tags.yaml can be found."""
    tags_file: Path | None
    """The tags.yaml that goes with this torchgen."""

    dispatch_keys: frozenset[str]
    generated_keys: tuple[str, ...]
    """The keys that a dispatch table may use, in torchgen's order."""
    structured_keys: frozenset[str]
    ufunc_dispatch_keys: frozenset[str]
    ufunc_keys: tuple[str, ...]
    dtypes: tuple[str, ...]
    dtype_classes: Mapping[str, frozenset[str]]
    device_checks: tuple[str, ...]
    augmented_assignments: frozenset[str]

    base_types: tuple[str, ...]
    cpp_types: Mapping[str, str]
    """Base type to qualified C++ name, for the types that have one."""
    cpp_defaults: Mapping[str, str]
    cpp_optional: str
    """How generated C++ spells the optional template, such as "::std::optional"."""

    keyword_arguments: frozenset[tuple[str, str]]
    """(operator, argument) pairs that may use a Python keyword."""
    ungrouped_outs: frozenset[str]
    ungrouped_inplace: frozenset[str]
    without_out_variant: frozenset[str]
    not_functionalized: frozenset[str]
    dtype_preserving_outs: frozenset[str]

    c_shim_operators: frozenset[str]
    """Those that AOTInductor calls through a C wrapper, as `aten.glow.default`."""

    view_functions: frozenset[str]
    """Base names that autograd treats as returning a view of `self`."""
    view_argument_types: frozenset[str]
    """The C++ argument types that autograd can replay a view with."""
    manual_autograd: frozenset[str]
    no_derivative_needed: frozenset[str]
    autograd_keys: tuple[str, ...]
    """Those that a table in derivatives.yaml can be for, beside `Default`."""
    foreach_without_derivative: frozenset[tuple[str, str]]
    """(base name, overload) pairs; likewise the next."""
    foreach_of_other_arity: frozenset[tuple[str, str]]
    foreach_with_inplace_reference: frozenset[str]

    python_modules: tuple[str, ...]
    python_skipped_names: tuple[str, ...]
    """Regular expressions, each matched against a whole C++ name."""
    python_skipped_signatures: frozenset[str]
    python_return_types: frozenset[str]
