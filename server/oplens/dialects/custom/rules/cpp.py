"""C++ functions that differ from the schema they are bound to."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.custom.subject import Subject
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule


def _mismatches(checked: Rule, subject: Subject, *, is_stable: bool) -> Iterator[Finding]:
    file = subject.file
    binds = any(each.language == "cpp" and each.function for each in file.analysis.registrations)
    if binds and file.workspace.settings(file.path).selects(checked):
        from oplens.dialects.custom.bound_functions import mismatched_bindings

        yield from mismatched_bindings(subject, is_stable=is_stable)


@rule("CU040", "bound-function-differs", WARNING)
def bound_function_differs(subject: Subject) -> Iterator[Finding]:
    """A C++ function does not have the parameters or the result of the schema it is bound to.

    The code then fails to compile, or the library fails to load. `int` is `int64_t` in C++, and
    `float` is `double`. Any list class will do for `[]`, and `int64_t` for every `SymInt` argument.
    Names, `const` and `&` are not compared.

    The function is sought in the file, the headers that it includes, and its folder. The rule is
    silent where the name is overloaded, and for lambdas and the members of classes.

    Bad:
        #- lamp.cpp
        at::Tensor glow(const at::Tensor& bulb, int64_t level);
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb, float level) -> Tensor");
          m.impl("glow", &glow);
                          ^^^^
        }

    Good:
        #- lamp.cpp
        at::Tensor glow(const at::Tensor& bulb, double level);
        TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb, float level) -> Tensor");
          m.impl("glow", &glow);
        }
    """
    return _mismatches(bound_function_differs.rule, subject, is_stable=False)


@rule("CU041", "boxed-function-differs", WARNING)
def boxed_function_differs(subject: Subject) -> Iterator[Finding]:
    """A function in `TORCH_BOX` does not have the parameters or the result of its schema.

    The stable ABI checks only their number, and only at a call. It copies each value's bits, so a
    `float` that is bound to an `int64_t` arrives as a huge integer. Integers of different widths
    are not told apart, and an integer can take a `bool`. The function is sought as for CU040.

    Bad:
        #- lamp.cpp
        Tensor glow(Tensor bulb, int64_t level);
        STABLE_TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb, float level) -> Tensor");
          m.impl("glow", TORCH_BOX(&glow));
                                    ^^^^
        }

    Good:
        #- lamp.cpp
        Tensor glow(Tensor bulb, double level);
        STABLE_TORCH_LIBRARY(lamp, m) {
          m.def("glow(Tensor bulb, float level) -> Tensor");
          m.impl("glow", TORCH_BOX(&glow));
        }
    """
    return _mismatches(boxed_function_differs.rule, subject, is_stable=True)
