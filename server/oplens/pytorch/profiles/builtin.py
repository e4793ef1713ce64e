"""The profiles of released torchgens, from the data that scripts/make_profiles.py writes."""

import json
import re
from functools import cache
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.pytorch.profiles.facts import Facts, to_profile
from oplens.pytorch.profiles.model import Profile

_DATA = Path(__file__).with_name("releases.json")


def _load() -> dict[str, Facts]:
    """The file has the newest release whole, then each older one as a delta on the one above.

    A delta gives each changed fact whole or, for a set, as what to "add" and to "drop".
    """
    releases, facts = {}, Facts()
    for version, delta in json.loads(_DATA.read_bytes()).items():
        for name, change in delta.items():
            if isinstance(facts.get(name), list) and isinstance(change, dict):
                kept = [item for item in facts[name] if item not in change.get("drop", ())]
                facts[name] = sorted(kept + change.get("add", []))
            else:
                facts[name] = change
        releases[version] = dict(facts)
    return releases


_RELEASES = _load()
VERSIONS: tuple[str, ...] = tuple(reversed(_RELEASES))
"""Oldest first."""


def release_of(version: str) -> str:
    """The "2.9" of "2.9.1+cpu", or "" if the text is not a version."""
    found = re.fullmatch(r"v?([0-9]{1,4}\.[0-9]{1,4})(?:[.+a-z][\w.+-]*)?", version.strip())
    return found[1] if found else ""


def builtin(version: str) -> Profile:
    """Raises UserError for a release that has no built-in profile."""
    release = release_of(version)
    if release not in _RELEASES:
        raise UserError(
            f"no built-in profile for torch {version!r}: give a version from {VERSIONS[0]} to "
            f"{VERSIONS[-1]}, run `oplens fetch {release or 'X.Y'}`, or point "
            "--torchgen at that release"
        )
    return _profile(release)


@cache
def _profile(release: str) -> Profile:
    return to_profile(_RELEASES[release], release)


def nearest(release: str, known: Facts) -> Facts:
    """The facts of the closest release: by number, or failing that by likeness to `known`."""
    if release:
        earlier = [version for version in VERSIONS if numbers_of(version) <= numbers_of(release)]
        return _RELEASES[earlier[-1] if earlier else VERSIONS[0]]
    return max(
        _RELEASES.values(),
        key=lambda facts: sum(facts[name] == value for name, value in known.items()),
    )


def numbers_of(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]
