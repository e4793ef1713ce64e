"""Signatures that torchgen accepts, and the compiler or the run time does not."""

import re
from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, correction
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.spelling import closest
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs import signatures
from oplens_grammar.aten.schema import Argument, element, list_size
from oplens_grammar.cpp.keywords import CPP_KEYWORDS
from oplens_grammar.tokens import quoted

_INTEGER = r"-?\d+"
_REAL = r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_ENUMERATOR = rf"(?!(?:None|True|False)$)[A-Za-z_]\w*|{_INTEGER}"
_DEFAULTS = {
    "int": (rf"{_INTEGER}|Mean", "a whole number"),
    "SymInt": (_INTEGER, "a whole number"),
    "DeviceIndex": (_INTEGER, "a whole number"),
    "float": (_REAL, "a number"),
    "Scalar": (rf"{_REAL}|True|False", "a number"),
    "bool": ("True|False", "`True` or `False`"),
    "SymBool": ("True|False", "`True` or `False`"),
    "str": (r"""'.*'|".*["]""", "text in quotes"),
    "ScalarType": (_ENUMERATOR, "a dtype such as `long`"),
    "Layout": (_ENUMERATOR, "a layout"),
    "MemoryFormat": (_ENUMERATOR, "a memory format such as `contiguous_format`"),
    "Tensor": ("(?!)", "no default"),
    "Generator": ("(?!)", "no default"),
}
_COMMON_DEFAULTS = ("None", "True", "False", "Mean")


@rule("NF151", "invalid-identifier", WARNING, when="odd-name")
def invalid_operator_identifier(op: Operator) -> Iterator[Finding]:
    """An operator or overload has a name that is not a C++ identifier, or is a C++ keyword.

    torchgen copies it into C++, which then does not compile.

    Bad:
        - func: soft-glow(Tensor self) -> Tensor
                ^^^^^^^^^

    Good:
        - func: soft_glow(Tensor self) -> Tensor
    """
    name = op.schema.name
    if not op.schema.complete or not name.stem:
        return
    if name.stem in CPP_KEYWORDS:
        yield Finding(op.at_name, f"`{name.stem}` is a C++ keyword; choose another name")
    elif not _is_identifier(name.stem + name.overload) or not _is_identifier(op.schema.namespace):
        message = "C++ needs a name of letters, digits and `_`, with at most one `.overload`"
        yield Finding(op.at_name, message)


@rule("NF152", "invalid-argument-name", WARNING, when="arguments")
def invalid_argument_name(op: Operator) -> Iterator[Finding]:
    """An argument or return has a name that is a C++ keyword, or is not an identifier.

    torchgen copies it into C++, which then does not compile. A stray comma or a missing space
    often ends up inside a name.

    Bad:
        - func: glow(Tensor self, float default) -> Tensor
                                        ^^^^^^^

    Good:
        - func: glow(Tensor self, float fallback) -> Tensor
    """
    for each in op.schema.arguments + op.schema.returns:
        name = each.name
        if name in CPP_KEYWORDS:
            message = f"`{name}` is a C++ keyword; choose another name"
        elif name is not None and not _is_identifier(name):
            advice = "follow each comma with a space" if "," in name[:-1] else "C++ will refuse it"
            message = (
                f"{quoted(name)} is not a valid name; {advice}" if name else "this has no name"
            )
        else:
            continue
        yield Finding(op.in_signature(each.name_span), message)


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier()


@rule("NF153", "repeated-argument", WARNING, when="arguments", needs="types")
def repeated_argument(op: Operator) -> Iterator[Finding]:
    """Two arguments, or two returns, have the same name.

    The generated C++ does not compile.

    Bad:
        - func: glow(Tensor self, int level, float level) -> Tensor
                                                   ^^^^^

    Good:
        - func: glow(Tensor self, int level, float gain) -> Tensor
    """
    for group in (op.schema.arguments, op.schema.returns):
        seen: dict[str, Argument] = {}
        for each in group:
            if each.name and (first := seen.setdefault(each.name, each)) is not each:
                message = f"the name {quoted(each.name)} is already taken; choose another"
                related = ((op.in_signature(first.name_span), "first used here"),)
                yield Finding(op.in_signature(each.name_span), message, related)


@rule("NF154", "required-after-default", WARNING, when="arguments", needs="func")
def required_after_default(op: Operator) -> Iterator[Finding]:
    """A positional argument without a default follows one with a default.

    PyTorch's schema parser refuses this when the library loads.

    Bad:
        - func: glow(Tensor self, int level=1, float gain) -> Tensor
                                               ^^^^^^^^^^

    Good:
        - func: glow(Tensor self, float gain, int level=1) -> Tensor
    """
    defaulted = None
    for each in op.schema.positional:
        if each.default:
            defaulted = each
        # The schema parser lets lists through, for the sake of old serialised models.
        elif defaulted and not each.type.endswith("]"):
            message = (
                f"{quoted(each.name or '')} has no default, but follows"
                f" {quoted(defaulted.name or '')}, which has; move it forward or give it one"
            )
            yield Finding(op.in_signature(each.span), message)
            return


@rule("NF155", "default-does-not-fit", WARNING, when="arguments", needs="func types")
def default_does_not_fit(op: Operator) -> Iterator[Finding]:
    """A default is not a value of its argument's type.

    torchgen copies it into C++ and into the schema that is parsed when the library loads.

    Bad:
        - func: glow(Tensor self, int level=None) -> Tensor
                                            ^^^^

    Good:
        - func: glow(Tensor self, int? level=None) -> Tensor
    """
    for each in op.schema.arguments:
        if not each.default or not (expected := _misfit(each.default, each.type)):
            continue
        place = op.in_signature(each.default_span)
        if each.default == "None":
            message = (
                f"only an optional type can default to `None`; write {quoted(each.type + '?')}"
            )
            yield Finding(place, message, repairs=signatures.make_optional(op, each))
            continue
        message = f"{quoted(each.default)} does not fit {quoted(each.type)}, which takes {expected}"
        fitting = [word for word in _COMMON_DEFAULTS if not _misfit(word, each.type)]
        yield correction(place, message, closest(each.default, fitting))


def _misfit(default: str, type_: str) -> str | None:
    """What the type takes, if the default is something else."""
    default = default.strip()
    if type_.endswith("?"):
        expected = None if default == "None" else _misfit(default, element(type_))
        return "only `None`" if expected == "no default" else expected
    if not type_.endswith("]"):
        pattern, expected = _DEFAULTS.get(type_, ("(?!None$).*", "another value"))
        return None if re.fullmatch(pattern, default) else expected
    if default.startswith("[") and default.endswith("]"):
        items = default[1:-1].split(",") if default != "[]" and "[" not in default[1:] else []
    else:
        items = [default] if list_size(type_) else ["?"]
    wrong = next(filter(None, (_misfit(item, element(type_)) for item in items)), None)
    return wrong and ("only `[]`" if wrong == "no default" else f"a list, each item {wrong}")


@rule("NF156", "no-effect", WARNING, when="void", needs="func")
def no_effect(op: Operator) -> Iterator[Finding]:
    """An operator returns nothing and marks no argument as written to.

    Graph optimisers may drop calls to it. Private operators, whose names start with `_`, are not
    reported, nor are those that torchgen lists as having no out variant: PyTorch uses both for
    assertions.

    Bad:
        - func: glow(Tensor self, Tensor sink) -> ()
                                                  ^^

    Good:
        - func: glow(Tensor self, Tensor(a!) sink) -> ()
    """
    if op.mutates or op.name.startswith("_") or op.name in op.profile.without_out_variant:
        return
    message = "this returns nothing and writes to nothing; mark what it writes to as `Tensor(a!)`"
    yield Finding(op.in_signature(op.schema.returns_span), message)
