"""Both verdicts equal torch's own."""

import json
import os
import re
from random import Random

from oplens.pytorch.verdicts import backward_breaks, is_forward_compatible
from oplens_grammar.aten.signature_parser import parse_signature
from tests.checking import SHARED, needs_shared
from tests.oracle import signature_edits as edits
from tests.oracle.real_torch import ask_torch
from tests.oracle.signature import Signature
from tests.oracle.wheels import packaged_text

COUNT = int(os.environ.get("OPLENS_EDITS", "5000"))
ASK_TORCH = """
import json, sys, torch
def verdicts(old, new):
    try:
        old, new = map(torch._C.parse_schema, (old, new))
        return new.is_backward_compatible_with(old), new.check_forward_compatible_with(old)[0]
    except (RuntimeError, IndexError, ValueError):
        return None
print(json.dumps([verdicts(*pair) for pair in json.load(sys.stdin)]))
"""
EDITS = [
    *(edits.retype_argument, edits.wrap_type, edits.toggle_symint, edits.set_default),
    *(edits.rename_argument, edits.annotate_argument, edits.change_alias, edits.move_star),
    *(edits.add_usual_argument, edits.add_random_argument, edits.remove_argument),
    *(edits.swap_arguments, edits.edit_out, edits.add_result, edits.retype_return),
    *(edits.annotate_return, edits.name_return, edits.add_tensor_options),
]


def verdicts(old, new):
    old, new = parse_signature(old), parse_signature(new)
    return [not any(backward_breaks(old, new)), is_forward_compatible(old, new)]


@needs_shared
def test_released_changes():
    lines = (SHARED / "cases/compatibility-2.13.jsonl").read_text("utf-8").splitlines()
    for case in map(json.loads, lines):
        expected = [case["backward_compatible"], case["forward_compatible"]]
        assert verdicts(case["old"], case["new"]) == expected, case


def edited_pairs():
    rng = Random(1)
    real = re.findall(r"(?m)^- func: +(.*)", packaged_text("2.13", "native_functions.yaml"))
    while True:
        old = rng.choice(real)
        signature = Signature.parse(old)
        try:
            for _ in range(rng.choice([1, 1, 2])):
                rng.choice(EDITS)(rng, signature)
        except (IndexError, ValueError):
            continue  # The signature has nothing for that edit to work on.
        new = parse_signature(str(signature))
        if not new.problems and all(out.is_write for out in new.outs):
            yield rng.sample([old, new.text], 2)


def test_seeded_edits_against_torch():
    pairs = [pair for pair, _ in zip(edited_pairs(), range(COUNT), strict=False)]
    answers = ask_torch(ASK_TORCH, pairs)
    judged = [(p, v) for p, v in zip(pairs, answers, strict=True) if v]
    assert len({tuple(verdict) for _, verdict in judged}) == 4
    assert len(judged) > COUNT / 2
    wrong = [f"{old}\n{new}\n{want}" for (old, new), want in judged if verdicts(old, new) != want]
    assert not wrong, "\n".join(wrong)
