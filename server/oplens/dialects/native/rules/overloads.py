"""How the overloads of one name look from Python."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch import gaps, python_api
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs import entries
from oplens.pytorch.repairs.entries import draft_of
from oplens_grammar.tokens import quoted

_PYTHON_KEYS = ("variants", "python_module", "category_override")


@rule("NF521", "python-overload-conflict", ERROR, when="several", breaks="family")
def python_overload_conflict(family: Family) -> Iterator[Finding]:
    """Python cannot tell two overloads apart, or cannot reach an out overload.

    Python calls an out overload through `out=` on the overload with the same arguments, which
    must be a function in the same module.

    Bad:
        - func: glow(Tensor self) -> Tensor
          python_module: nn
                         ^^

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)

    Good:
        - func: glow(Tensor self) -> Tensor
          python_module: nn

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          python_module: nn
    """
    callable_as: dict[tuple[str, bool], list[Operator]] = {}
    for group in family.sound_groups(*_PYTHON_KEYS):
        for operator in group:
            if operator.source and "view_copy" not in operator.tags:
                continue
            schema = operator.schema
            callable_as.setdefault((schema.name.stem, bool(schema.outs)), []).append(operator)
            if schema.outs and gaps.lacks_python_base(family, operator, group.functional):
                yield _unreachable(operator, group.functional)
    for overloads in callable_as.values():
        if len(overloads) > 1:
            yield from _indistinct(overloads)


def _indistinct(overloads: list[Operator]) -> Iterator[Finding]:
    seen: dict[object, Operator] = {}
    for operator in overloads:
        for module in python_api.modules(operator):
            key = module, python_api.overload_key(operator, method=module == "Tensor")
            if (first := seen.setdefault(key, operator)) is not operator:
                message = f"Python cannot tell this from {quoted(first.name)} by its arguments"
                yield Finding(operator.at_name, message, ((first.at_name, "the other overload"),))
                break


def _unreachable(out: Operator, functional: Operator | None) -> Finding:
    lead = f"Python reaches {quoted(out.name)} through `out=` on its functional variant"
    if functional is None or functional.source:
        return Finding(out.at_name, f"{lead}, which must be written out, not generated")
    related = ((functional.at_name, "the functional variant"),)
    if functional.text("python_module") != out.text("python_module"):
        culprit = out if out.text("python_module") else functional
        message = f"{lead}; give both the same `python_module`"
        other = functional if culprit is out else out
        repairs = entries.set_key(other, "python_module", culprit.text("python_module") or "")
        removal = (
            () if other.text("python_module") else entries.remove_key(culprit, "python_module")
        )
        repairs = removal + repairs if "method" in other.variants else repairs + removal
        return Finding(culprit.at_value("python_module"), message, related, repairs)
    if "function" not in functional.variants:
        related = ((out.at_name, "the out overload"),)
        repairs = mend("Add `function`", entries.as_function(draft_of(functional)))
        return Finding(
            functional.at_value("variants"), f"{lead}; add `function` here", related, repairs
        )
    if python_api.takes_tensor_options(out) != python_api.takes_tensor_options(functional):
        message = f"{lead}; only one of them is a factory, so give both one `category_override`"
        category = functional.text("category_override")
        repairs = (
            entries.set_key(out, "category_override", category)
            if category
            else entries.remove_key(out, "category_override")
        )
        return Finding(out.at_name, message, related, repairs)
    return Finding(out.at_name, f"{lead}, which has no binding under this name", related)
