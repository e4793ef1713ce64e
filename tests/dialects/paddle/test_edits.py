"""What is remembered between edits never changes what is found across files."""

import random

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens_grammar.text import Buffer
from tests.cli.running import write
from tests.dialects.paddle.test_fixes import BACKWARD, FORWARD

NAMES = ("glow", "glows", "dim")
COMPAT = "- op : glow\n  backward : glow_grad\n  drop_empty_grad : [x_grad]\n"
ENTRIES = {"ops.yaml": FORWARD, "backward.yaml": BACKWARD, "op_compat.yaml": COMPAT}
SLIPS = [
    ("", ""),
    ("float level", "int level"),
    ("x_grad", "y_grad"),
    ("  backward :", "  # backward :"),
    *((f"{old}_grad", f"{new}_grad") for old in NAMES for new in NAMES),
]


def found(host, folder):
    return [
        (name, each.rule.code, each.span, each.message, each.related)
        for name in ENTRIES
        for each in host.check(folder / name).diagnostics
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_run_of_edits_ends_where_a_fresh_check_does(seed, tmp_path):
    chance, codes = random.Random(seed), set()
    sound = {file: [text.replace("glow", n) for n in NAMES] for file, text in ENTRIES.items()}
    texts = {file: list(entries) for file, entries in sound.items()}
    write(tmp_path, {"fused_ops.yaml": "[]\n"} | {f: "".join(t) for f, t in texts.items()})
    host = Host(DIALECTS)
    for _ in range(40):
        file, index = chance.choice(list(ENTRIES)), chance.randrange(len(NAMES))
        texts[file][index] = sound[file][index].replace(*chance.choice(SLIPS))
        host.files.open[tmp_path / file] = Buffer("".join(texts[file]))
        fresh = Host(DIALECTS)
        fresh.files.open.update(host.files.open)
        expected = found(fresh, tmp_path)
        assert found(host, tmp_path) == expected
        codes.update(each[1] for each in expected)
    assert {"PD050", "PD051", "PD053", "PD208"} & codes
