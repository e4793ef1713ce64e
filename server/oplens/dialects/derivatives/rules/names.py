"""The functions and variables that formulas name."""

from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.derivatives.names import operators
from oplens.dialects.derivatives.names.headers import HELPERS_FILE
from oplens.dialects.derivatives.names.resolving import Declarations
from oplens.dialects.derivatives.names.scope import Use, is_backward
from oplens.engine.lint.findings import Finding, correction
from oplens.engine.lint.rules import WARNING, rule
from oplens.pytorch.cpp_api import public_name
from oplens.pytorch.operators import Operator
from oplens_grammar.tokens import quoted


class Lookup(NamedTuple):
    use: Use
    declarations: Declarations


@rule("DV401", "unknown-function-in-formula", WARNING)
def unknown_function_in_formula(lookup: Lookup) -> Iterator[Finding]:
    """A formula calls a function or a method that nothing declares.

    A formula can call operators, the helpers in `FunctionsManual.h`, and what ATen's headers
    declare. The generator copies any other name into C++ that does not compile.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: glow_bakward(grad, self)
                ^^^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
          autogen: glow.out
        #- FunctionsManual.h
        Tensor glow_backward(const Tensor& grad, const Tensor& self);

    Good:
        - name: glow(Tensor self) -> Tensor
          self: glow_backward(grad, self)
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
          autogen: glow.out
        #- FunctionsManual.h
        Tensor glow_backward(const Tensor& grad, const Tensor& self);
    """
    use, declarations = lookup
    unknown = declarations.unknown_function(use) if use.name.is_called else None
    if unknown is None:
        return
    name, is_method = use.name.text, use.name.access in (".", "->")
    if name in (declarations.functions if is_method else declarations.methods).names:
        has, lacks = ("function", "method") if is_method else ("method", "function")
        yield Finding(use.place, f"the operator {quoted(name)} is a {has}, and not a {lacks}")
        return
    message = f"unknown {'method' if is_method else 'function'} {quoted(name)}"
    if unknown.guess:
        message += f"; did you mean {quoted(unknown.guess)}?"
    elif not use.name.access:
        message += f"; declare it in {HELPERS_FILE}, or as an operator"
    yield correction(use.place, message, unknown.guess)


@rule("DV402", "unknown-variable-in-formula", WARNING)
def unknown_variable_in_formula(lookup: Lookup) -> Iterator[Finding]:
    """A formula uses a variable that it does not have.

    Gradients exist only in backward formulas, and the `_p` and `_t` forms only in forward ones.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: grad * slef
                       ^^^^

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad * self
    """
    use, declarations = lookup
    unknown = declarations.unknown_variable(use) if use.name.is_variable else None
    if unknown is None:
        return
    name, guess, backward = use.name.text, unknown.guess, is_backward(use.reading, use.formula)
    is_form = name.endswith(("_p", "_t")) and name[:-2] in use.reading.arguments
    message = f"unknown variable {quoted(name)}"
    if name in ("grad", "grads", "grad_input_mask") and not backward:
        message, guess = f"a forward formula has no `{name}`; use a tangent, such as `self_t`", None
    elif name == "grad_input_mask":
        message, guess = f"only a formula for several arguments has `{name}`", None
    elif is_form:
        owners = "forward formulas have" if backward else "a tensor with a backward formula has"
        message += f"; only {owners} the `_p` and `_t` forms"
        guess = name[:-2] if name.endswith("_p") else None
    elif guess:
        message += f"; did you mean {quoted(guess)}?"
    else:
        message += "; the operator has no such argument or return"
    yield correction(use.place, message, guess)


@rule("DV403", "formula-calls-kernel", WARNING)
def formula_calls_kernel(lookup: Lookup) -> Iterator[Finding]:
    """A formula calls a kernel in `at::native`, and not its operator.

    The call skips the dispatcher: it runs that kernel on any device, autograd may not record it,
    and a build that leaves the kernel out does not link. Other functions in `at::native` are fine.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: at::native::glow_cpu(grad)
                ^^^^^^^^^^^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out

    Good:
        - name: glow(Tensor self) -> Tensor
          self: at::glow(grad)
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out
    """
    use, native = lookup.use, lookup.declarations.native
    kernel = use.name.text
    if native is None or use.name.access != "::" or use.name.owner not in ("at::native", "native"):
        return
    if kernel not in native.speller(operators.kernel_names).names:
        return
    owners = operators.operators_with_kernel(native, kernel)
    place, calls = use.place_with_namespaces, {_same_call(each, kernel) for each in owners}
    call = calls.pop() if len(calls) == 1 else None
    message = f"this kernel of {quoted(owners[0].name)} is called without the dispatcher; "
    message += f"call {quoted(call)}" if call else "call the operator"
    yield correction(place, message, call)


def _same_call(operator: Operator, kernel: str) -> str | None:
    """The function that takes the kernel's arguments in the same order, if there is one."""
    if "function" not in operator.variants or operator.structured:
        return None
    symint = "_symint" in kernel and operator.has_symint_form
    return f"at::{public_name(operator, faithful=True, symint=symint)}"
