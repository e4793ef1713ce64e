"""Writes the built-in profiles: `python -m scripts.make_profiles` from the project's root."""

import json
from pathlib import Path

from oplens.aten.profiles.behaviours import MARKERS
from oplens.aten.profiles.facts import SHAPES, Facts
from oplens.aten.profiles.reader import Source
from oplens.engine.files import Files
from tests.oracle.wheels import RELEASES, torchgen_dir

DATA = Path(__file__).parents[1] / "server/oplens/aten/profiles/releases.json"


def read_all(root: Path) -> Facts:
    source = Source(root, Files())
    behaviours = source.behaviours()
    facts = {"behaviours": sorted(filter(behaviours.get, behaviours)), **source.facts()}
    if missing := (SHAPES.keys() - facts.keys()) | (MARKERS.keys() - behaviours.keys()):
        raise SystemExit(f"{root}: cannot read {', '.join(sorted(missing))}; update the reader")
    return facts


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


def main() -> None:
    blocks, base = [], Facts()
    for version in reversed(RELEASES):
        facts = read_all(torchgen_dir(version))
        # One fact a line keeps the file small and its diffs readable.
        lines = [f'  "{name}": {json.dumps(value)}' for name, value in delta(base, facts).items()]
        blocks.append(f'"{version}": {{\n' + ",\n".join(lines) + "\n}")
        base = facts
    DATA.write_text("{\n" + ",\n".join(blocks) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
