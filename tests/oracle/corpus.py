"""Write edited operator families with torchgen's verdict on each, as JSON lines."""

import argparse
import functools
import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count, islice
from pathlib import Path

from tests.oracle.edits import make_case
from tests.oracle.judge import judge
from tests.oracle.wheels import RELEASES

_judge_unedited = functools.cache(judge)


def judged_cases(version: str, seed: int) -> Iterator[dict]:
    """An endless run of distinct cases."""
    seen = set()
    for index in count():
        case = make_case(version, seed, index)
        if case.text in seen:
            continue
        seen.add(case.text)
        verdict = judge(version, case.text)
        # Some operators need their derivatives, and fail late through no fault of the edit.
        if verdict.stage == "autograd" and (
            verdict.site == _judge_unedited(version, case.family.text).site
        ):
            continue
        yield {
            "id": f"{version}-{seed}-{index}",
            "version": version,
            "edits": list(case.edits),
            "text": case.text,
            **asdict(verdict),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True, choices=RELEASES)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with options.out.open("w", encoding="utf-8") as out:
        for record in islice(judged_cases(options.version, options.seed), options.count):
            print(json.dumps(record), file=out, flush=True)


if __name__ == "__main__":
    main()
