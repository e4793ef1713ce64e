"""The conditions on which PyTorch's tests fail for an operator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from oplens.dialects.native.additions.rules import (
    CORE_OPERATORS,
    DECOMPOSITION_RULES,
    DECOMPOSITIONS_TEST,
    HAS_DECOMPOSITION,
    OVERRIDE_RULES,
    OVERRIDES_TEST,
    Undecided,
    Unlisted,
    expect_file,
)
from oplens.engine.lint.findings import Found
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import File
from oplens.pytorch import python_api
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens.pytorch.uses.checklist import (
    CORE_DECOMPOSITIONS,
    META_FUNCTIONS,
    OVERRIDES,
    Provisions,
    checkout_of,
    provisions_in,
)
from oplens_grammar.uses.lists import EXPECT
from oplens_grammar.uses.provisions import MENTION

_LEFT_OUT_OF_TORCH = ("unique_dim", "segment_reduce")
"""`torch/__init__.py` hides these by name."""


def failing_tests(old: Mapping[str, Family], file: File[NativeAnalysis]) -> Iterator[Found]:
    """For the operators that the `old` families lack."""
    root = checkout_of(file)
    added = list(_added(old, file.analysis)) if root else []
    provisions = provisions_in(root, file) if root and added else None
    if root is None or provisions is None:
        return
    files = file.workspace.files
    tests = files.derived(("tests of operators", root), lambda: _tests_in(root, files))
    if OVERRIDES_TEST in tests and str(root / OVERRIDES) in provisions.facts:
        for unlisted in _unlisted(added, provisions):
            yield from OVERRIDE_RULES.run(unlisted)
    for operator in filter(_can_be_traced, added):
        test = _failing_decomposition_test(operator, root, provisions)
        if test and test in tests:
            yield from DECOMPOSITION_RULES.run(Undecided(operator, test))


def _added(old: Mapping[str, Family], new: NativeAnalysis) -> Iterator[Operator]:
    for key, family in new.families.items():
        before = old.get(key)
        if before is family:
            continue
        known = {each.name for each in before.operators} if before else set()
        for operator in family.operators:
            written = operator.source or operator
            is_sound = written.schema.complete and not written.faults
            is_aten = written.schema.namespace in (None, "", "aten")
            if is_sound and is_aten and operator.name not in known:
                yield operator


def _tests_in(root: Path, files: Files) -> set[str]:
    decompositions = files.saved_or_empty(root / DECOMPOSITIONS_TEST)
    tests = {
        test
        for test in (HAS_DECOMPOSITION, CORE_OPERATORS)
        if f"def {test}(" in decompositions and files.exists(root / expect_file(test))
    }
    if "untested_funcs" in files.saved_or_empty(root / OVERRIDES_TEST):
        tests.add(OVERRIDES_TEST)
    return tests


def _unlisted(added: Iterable[Operator], provisions: Provisions) -> Iterable[Unlisted]:
    """One for each name, since all overloads are one function in Python."""
    found: dict[str, Unlisted] = {}
    for operator in added:
        function = _tested_function(operator)
        if function and not provisions.override(operator):
            found.setdefault(operator.schema.name.stem, Unlisted(operator, function))
    return found.values()


def _tested_function(operator: Operator) -> str | None:
    """The functions of a `python_module` are tested only once Python exports them by hand."""
    name, modules = operator.schema.name.stem, python_api.modules(operator)
    is_public = name[:1].islower() and not name.endswith("_") and name not in _LEFT_OUT_OF_TORCH
    if "torch" in modules and is_public:
        return f"torch.{name}"
    return f"Tensor.{name}" if "Tensor" in modules else None


def _can_be_traced(operator: Operator) -> bool:
    schema = operator.schema
    has_tensor = any(each.base == "Tensor" for each in (*schema.arguments, *schema.returns))
    # A kernel that is registered by hand may be a composite one.
    is_composite = operator.is_implicit or operator.flag("manual_kernel_registration")
    return has_tensor and not is_composite


def _failing_decomposition_test(
    operator: Operator, root: Path, provisions: Provisions
) -> str | None:
    expected = {each.link.path for each in provisions.of(operator, EXPECT)}
    # Python may register these in a loop, or give them a composite kernel.
    mentions = {each.link.path for each in provisions.of(operator, MENTION)}
    mentions.discard(root / META_FUNCTIONS)
    if not provisions.decomposition(operator):
        test = HAS_DECOMPOSITION
        mentions.discard(root / CORE_DECOMPOSITIONS)
    else:
        test = CORE_OPERATORS
    return None if mentions or root / expect_file(test) in expected else test
