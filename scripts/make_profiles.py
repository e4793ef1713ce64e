"""Writes the built-in profiles: `python -m scripts.make_profiles` from the project's root."""

import json
from pathlib import Path

from oplens.engine.workspace.files import Files
from oplens.pytorch.profiles.behaviours import MARKERS
from oplens.pytorch.profiles.dating import LANDMARKS, operator_names
from oplens.pytorch.profiles.facts import SHAPES, Facts
from oplens.pytorch.profiles.reader import Source
from tests.oracle.wheels import RELEASES, torchgen_dir

DATA = Path(__file__).parents[1] / "server/oplens/pytorch/profiles/releases.json"

# Released before 2.1 with a signature that no binding can have, so these were on the skip list.
_FORMERLY_UNBOUND = ["_nested_tensor_offsets"]
_NATIVE_FILE = "torchgen/packaged/ATen/native/native_functions.yaml"
_MOST_LANDMARKS = 12


def read_all(root: Path, later: Facts) -> Facts:
    source = Source(root, Files())
    behaviours, facts = source.behaviours(), source.facts()
    # Before 2.1, wheels lack autograd's generators. The next release answers for those.
    if not source.has("torchgen/packaged/autograd"):
        behaviours = {name: name in later["behaviours"] for name in MARKERS} | behaviours
        facts = later | facts
        skipped = [*facts["python_skipped_names"], *_FORMERLY_UNBOUND]
        facts["python_skipped_names"] = list(dict.fromkeys(skipped))
    facts["behaviours"] = sorted(filter(behaviours.get, behaviours))
    if missing := (SHAPES.keys() - facts.keys()) | (MARKERS.keys() - behaviours.keys()):
        raise SystemExit(f"{root}: cannot read {', '.join(sorted(missing))}; update the reader")
    return {name: facts[name] for name in SHAPES}


def delta(base: Facts, facts: Facts) -> Facts:
    changes = {}
    for name, value in facts.items():
        if name not in base:
            changes[name] = value
        elif value != base[name]:
            is_set = isinstance(SHAPES[name](value), frozenset)
            changes[name] = _set_delta(base[name], value) if is_set else value
    return changes


def _set_delta(old: list[object], new: list[object]) -> dict[str, list[object]]:
    add, drop = [item for item in new if item not in old], [item for item in old if item not in new]
    return {key: items for key, items in (("add", add), ("drop", drop)) if items}


def landmarks() -> dict[str, dict[str, list[str]]]:
    """Operators that came or went with a release, and with no other."""
    names = [
        operator_names((torchgen_dir(version) / _NATIVE_FILE).read_text("utf-8"))
        for version in RELEASES
    ]
    changes = {}
    for index, version in list(enumerate(RELEASES))[1:]:
        before, since = names[:index], names[index:]
        changes[version] = {
            "add": _spread(set.intersection(*since).difference(*before)),
            "drop": _spread(set.intersection(*before).difference(*since)),
        }
    return changes


def _spread(names: set[str]) -> list[str]:
    return sorted(names)[:: len(names) // _MOST_LANDMARKS + 1]


def main() -> None:
    blocks, base = [], Facts()
    for version in reversed(RELEASES):
        facts = read_all(torchgen_dir(version), base)
        # One fact a line keeps the file small and its diffs readable.
        lines = [f'  "{name}": {json.dumps(value)}' for name, value in delta(base, facts).items()]
        blocks.append(f'"{version}": {{\n' + ",\n".join(lines) + "\n}")
        base = facts
    DATA.write_text("{\n" + ",\n".join(blocks) + "\n}\n", "utf-8")
    lines = [f'"{version}": {json.dumps(changes)}' for version, changes in landmarks().items()]
    LANDMARKS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
