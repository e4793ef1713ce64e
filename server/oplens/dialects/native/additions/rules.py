"""What a new operator lacks, where that is sure to fail one of PyTorch's own tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, Rules, rule
from oplens.pytorch.operators import Operator
from oplens_grammar.tokens import quoted

OVERRIDES_TEST = "test/test_overrides.py"
DECOMPOSITIONS_TEST = "test/test_decomp.py"
HAS_DECOMPOSITION, CORE_OPERATORS = "test_has_decomposition", "test_aten_core_operators"


def expect_file(test: str) -> str:
    return f"test/expect/HasDecompTest.{test}.expect"


class Unlisted(NamedTuple):
    operator: Operator
    function: str
    """As Python spells it."""


class Undecided(NamedTuple):
    operator: Operator
    test: str


@rule("NF703", "missing-override", WARNING)
def missing_override(unlisted: Unlisted) -> Iterator[Finding]:
    """A new function or method of Python's is not in `torch/overrides.py`.

    `test/test_overrides.py` then fails as it is imported. It asks for an entry in
    `get_testing_overrides` or `get_ignored_functions` for each public function of `torch`, and for
    each method of `Tensor`. This is checked against a git base, in a checkout that has the test.

    Bad:
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor self) -> Tensor
                ^^^^
        #- base/aten/src/ATen/native/native_functions.yaml
        []
        #- torch/overrides.py
        def get_testing_overrides():
            return {
                torch.shimmer: lambda input: -1,
            }
        #- test/test_overrides.py
        assert not untested_funcs

    Good:
        #- aten/src/ATen/native/native_functions.yaml
        - func: glow(Tensor self) -> Tensor
        #- base/aten/src/ATen/native/native_functions.yaml
        []
        #- torch/overrides.py
        def get_testing_overrides():
            return {
                torch.glow: lambda input: -1,
            }
        #- test/test_overrides.py
        assert not untested_funcs
    """
    yield Finding(
        unlisted.operator.at_name,
        f"{quoted(unlisted.function)} is not in torch/overrides.py, so {OVERRIDES_TEST} will fail;"
        " add it to `get_testing_overrides` or `get_ignored_functions`",
    )


@rule("NF704", "missing-decomposition", WARNING)
def missing_decomposition(undecided: Undecided) -> Iterator[Finding]:
    """A new operator is missing from what `HasDecompTest` in `test/test_decomp.py` expects.

    An overload that takes or returns a tensor, and has no `CompositeImplicitAutograd` kernel, needs
    a decomposition or a line in the expect file of `test_has_decomposition`. One that has a
    decomposition must be among the core decompositions, or in the expect file of
    `test_aten_core_operators`. Overloads from `autogen` count. This is checked against a git base,
    in a checkout that has the test.

    Bad:
        #- aten/src/ATen/native/native_functions.yaml
        - func: _glow(Tensor self) -> Tensor
                ^^^^^
          dispatch:
            CPU: glow_cpu
        #- base/aten/src/ATen/native/native_functions.yaml
        []
        #- torch/overrides.py
        #- test/test_decomp.py
        def test_has_decomposition(self): ...
        #- test/expect/HasDecompTest.test_has_decomposition.expect
        aten::shimmer

    Good:
        #- aten/src/ATen/native/native_functions.yaml
        - func: _glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
        #- base/aten/src/ATen/native/native_functions.yaml
        []
        #- torch/overrides.py
        #- test/test_decomp.py
        def test_has_decomposition(self): ...
        #- test/expect/HasDecompTest.test_has_decomposition.expect
        aten::_glow
    """
    operator, test = undecided
    if test == HAS_DECOMPOSITION:
        fault, remedy = "has no decomposition", "write one"
    else:
        fault, remedy = (
            "has a decomposition that is not core",
            "list it in torch/_decomp/__init__.py",
        )
    yield Finding(
        operator.at_name,
        f"{quoted(operator.name)} {fault}, so `HasDecompTest.{test}` in {DECOMPOSITIONS_TEST} will"
        f" fail; {remedy}, or add {quoted(f'aten::{operator.name}')} to {expect_file(test)}",
    )


OVERRIDE_RULES, DECOMPOSITION_RULES = Rules(missing_override), Rules(missing_decomposition)
