"""Seeded cases: a real operator family with one or two edits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from tests.oracle import entry_edits, signature_edits, text_edits
from tests.oracle.draft import Draft, Entry
from tests.oracle.families import Family, families, families_by_trait
from tests.oracle.signature import Signature

_KIND_WEIGHTS = {"family": 52, "signature": 8, "entry": 25, "slip": 8, "form": 7}
_EDITS = {
    "family": signature_edits.WEIGHTS,
    "signature": signature_edits.WEIGHTS,
    "entry": entry_edits.WEIGHTS,
    "slip": text_edits.SLIPS,
    "form": text_edits.FORMS,
}
_TEXT_KINDS = ("slip", "form")


@dataclass(frozen=True)
class Case:
    family: Family
    edits: tuple[str, ...]  # Each is "kind:name", such as "family:set_default".
    text: str


def make_case(version: str, seed: int, index: int) -> Case:
    """The case depends on these three alone, so any one can be made again without the rest."""
    rng = Random(f"{version}/{seed}/{index}")
    while True:
        if case := _edited(rng, _choose_family(rng, version)):
            return case


def _choose_family(rng: Random, version: str) -> Family:
    if rng.random() < 0.35:
        return rng.choice(families(version))
    return rng.choice(rng.choice(list(families_by_trait(version).values())))


def _draw(rng: Random, weights: dict):
    return rng.choices(list(weights), list(weights.values()))[0]


def _edited(rng: Random, family: Family) -> Case | None:
    """The family after its edits, or None if one of them found nothing to change."""
    kinds = [_draw(rng, _KIND_WEIGHTS) for _ in range(rng.choice([1, 1, 2]))]
    draft = Draft(family)
    text, names = str(draft), []
    # Text edits go last, since they cannot be carried back into the draft.
    for kind in sorted(kinds, key=_TEXT_KINDS.__contains__):
        edit, before = _draw(rng, _EDITS[kind]), text
        if kind in _TEXT_KINDS:
            text = edit(rng, text)
        else:
            if kind == "entry":
                edit(rng, draft)
            else:
                chosen = draft.entries if kind == "family" else [rng.choice(draft.entries)]
                _edit_signatures(rng, draft, chosen, edit)
            text = str(draft)
        if text == before:
            return None
        names.append(f"{kind}:{edit.__name__}")
    return Case(family, tuple(names), text)


def _edit_signatures(
    rng: Random, draft: Draft, chosen: list[Entry], edit: Callable[[Random, Signature], None]
) -> None:
    seed = rng.random()
    for entry, signature in draft.signed():
        if entry in chosen:
            edit(Random(seed), signature)
            entry.fields["func"] = str(signature)
    if chosen is draft.entries:
        for entry in chosen:
            for key in ("structured_delegate", "autogen"):
                if names := entry.scalar(key):
                    entry.fields[key] = _follow_rename(names, seed, edit)


def _follow_rename(names: str, seed: float, edit: Callable[[Random, Signature], None]) -> str:
    """Make the edit in references to operators too, so that they still resolve."""

    def renamed(match: re.Match) -> str:
        outs = "*, Tensor(a!) out" if match[0].endswith(("out", "grad_input")) else ""
        stand_in = Signature.parse(f"{match[0]}({outs}) -> ()")
        if not stand_in:
            return match[0]
        edit(Random(seed), stand_in)
        return stand_in.full_name.rpartition("::")[2]

    return re.sub(r"[\w.]+", renamed, names)
