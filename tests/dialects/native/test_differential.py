"""Seeded edits of real operators get an error exactly when the real torchgen refuses them.

OPLENS_EDITS sets the number of cases for each release, and OPLENS_SEED picks other ones.
OPLENS_RELEASES=1.13,2.0 picks other releases.
"""

import os
from dataclasses import replace
from itertools import islice

import pytest

from oplens.pytorch.profiles import builtin
from tests.checking import errors_in_pair
from tests.oracle.corpus import judged_cases
from tests.oracle.wheels import packages_autograd

COUNT = int(os.environ.get("OPLENS_EDITS", "150"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))
RELEASES = os.environ.get("OPLENS_RELEASES", "1.12,2.1,2.9,2.13").split(",")


@pytest.mark.parametrize("version", RELEASES)
def test_errors_exactly_where_torchgen_refuses(version, monkeypatch):
    if not packages_autograd(version):
        # Without autograd's generators to ask, only ATen's stages can be compared.
        aten_only = replace(
            builtin.builtin(version), python_skipped_names=(".*",), view_functions=frozenset()
        )
        monkeypatch.setattr(builtin, "_profile", lambda _: aten_only)
    verdicts, disagreements = set(), []
    for case in islice(judged_cases(version, SEED), COUNT):
        refused, found = case["stage"] is not None, errors_in_pair(case["text"], "[]", version)
        verdicts.add(refused)
        if bool(found) != refused:
            reason = found[0].message if found else f"{case['site']}: {case['message']}"
            disagreements.append(f"{case['id']} {case['edits']}\n{case['text']}\n{reason}")
    assert not disagreements, "\n\n".join(disagreements)
    assert verdicts == {True, False}
