"""Edits since a git commit that break an operator's callers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.paddle.verdicts import argument_breaks, other_breaks, spelt_signature
from oplens.engine.dialect.baselines import Baseline, base_text
from oplens.engine.edit.repairs import Repairs, offer
from oplens.engine.lint.findings import Finding, Found, Place
from oplens.engine.lint.rules import WARNING, Rules, rule
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import By, Operator
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.faults import NOT_A_LIST


@rule("PD701", "breaking-paddle-change", WARNING)
def breaking_paddle_change(edited: tuple[Operator, Operator]) -> Iterator[Finding]:
    """An entry has changed in a way that breaks existing callers.

    The file is compared with a git commit: always in an editor, and under `check --base`. New
    arguments need defaults and go after the old ones. Names, defaults, outputs, optional inputs,
    the in-place form and the kernels' storage kinds stay, and a type may only widen.

    Bad:
        - op : glow
          args : (Tensor x, bool warm)
                            ^^^^^^^^^
          output : Tensor
          invoke : shine(x)
        #- base/ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}

    Good:
        - op : glow
          args : (Tensor x, bool warm = false)
          output : Tensor
          invoke : shine(x)
        #- base/ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}
    """
    old, new = edited
    related = ((new.at_name, _as_it_was(old)),)
    restore: Repairs = ()
    if arguments := old.string("args"):
        draft = Draft.of(new.block, new.node).rewrite("args", arguments.value)
        restore = offer("Restore the arguments", draft)
    for breaks, repairs in ((argument_breaks(old, new), restore), (other_breaks(old, new), ())):
        for place, reason in breaks:
            yield Finding(place, f"this breaks existing callers: {reason}", related, repairs)


@rule("PD702", "removed-paddle-operator", WARNING)
def removed_paddle_operator(removed: tuple[Operator, Place]) -> Iterator[Finding]:
    """An entry that the git base has is gone, which breaks its callers.

    Renaming an operator removes the old one too. One that has moved to another file of the folder
    is not removed. See `breaking-paddle-change`.

    Bad:
        - {op : shimmer, args : (Tensor x), output : Tensor, invoke : shine(x)}
                ^^^^^^^
        #- base/ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}

    Good:
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}
        - {op : shimmer, args : (Tensor x), output : Tensor, invoke : shine(x)}
        #- base/ops.yaml
        - {op : glow, args : (Tensor x), output : Tensor, invoke : shine(x)}
    """
    old, place = removed
    message = f"{quoted(old.name)} is gone, which breaks its callers"
    yield Finding(place, message, ((place, _as_it_was(old)),))


def _as_it_was(old: Operator) -> str:
    return f"it was {quoted(spelt_signature(old.signature))}"


class _Verdict(NamedTuple):
    found: list[Found]
    gone: list[Operator]


EDIT_RULES = Rules(breaking_paddle_change)
REMOVAL_RULES = Rules(removed_paddle_operator)
_Baseline = Baseline[Operator, Sequence[Operator], _Verdict]


def breaks_since(base: str, path: Path, around: Neighbourhood) -> Iterator[Found]:
    """Raises UserError if git cannot answer."""
    analysis = around.analyses[path]
    baseline, problem = _baseline(base, path, around), analysis.document.problem
    if baseline is None or (problem and problem.kind != NOT_A_LIST):
        return
    for before, verdict in baseline.differences(analysis):
        found, gone = verdict or _judge(before, ())
        yield from found
        for old in gone:
            near, gap = baseline.stand_in(old, analysis, lambda op: analysis.declared(op.name))
            # An entry whose name cannot be read may well be the same operator.
            if near is None or near.written_name:
                place = near.at_name if near and baseline.is_new(near) else gap
                yield from _left_the_file(old, place, base, around)


def _baseline(base: str, path: Path, around: Neighbourhood) -> _Baseline | None:
    analysis, text = around.read(path), base_text(base, path, around.disk)
    if text is None:
        return None
    return around.disk.derived(
        ("paddle baseline", path),
        lambda: Baseline(type(analysis)(text, analysis.context, analysis), _judge),
        basis=(text, analysis.context),
    )


def _judge(before: Sequence[Operator], after: Sequence[Operator]) -> _Verdict:
    # Of entries with one name, the last counts.
    was, now = ({op.name: op for op in family} for family in (before, after))
    verdict = _Verdict([], [])
    for name, old in was.items():
        if name in now:
            verdict.found.extend(_breaks(old, now[name]))
        elif old.written_name:
            verdict.gone.append(old)
    return verdict


def _breaks(old: Operator, new: Operator) -> list[Found]:
    """An entry that is in error has its finding already, and may not say what is meant."""
    if not old.signature.is_complete or old.block.parsed.salvaged:
        return []
    if new.faults & {"signature", "keys"}:
        return []
    return EDIT_RULES.run((old, new))


def _left_the_file(
    old: Operator, place: Place, base: str, around: Neighbourhood
) -> Iterator[Found]:
    """Its removal, or what breaks on the way to the file that has it now."""
    homes = [_breaks(old, new) for new in _successors(old, base, around)]
    if not homes:
        yield from REMOVAL_RULES.run((old, place))
    for broken, finding in min(homes, key=len, default=[]):
        message = f"{quoted(old.name)} has moved to another file, and {finding.message}"
        yield broken, Finding(place, message, ((finding.place, "changed here"),))


def _successors(old: Operator, base: str, around: Neighbourhood) -> Iterator[Operator]:
    for group in (around, *around.same_namespace):
        for path in group.files.backward if old.role.is_backward else group.files.forward:
            new = group.analyses[path].declared(old.name)
            if new is None:
                continue
            # Many operators have a twin for static graphs, which does not stand in for their API.
            loses_api = old.readers & By.API and not new.readers & By.API
            baseline = _baseline(base, path, group) if loses_api else None
            twins = baseline.old.families.get(old.name.removesuffix("_"), ()) if baseline else ()
            if all(each.name != old.name for each in twins):
                yield new
