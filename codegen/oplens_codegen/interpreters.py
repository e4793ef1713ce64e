"""Chooses the interpreter that runs a generator, and the environment that it gets."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_PROGRAMS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")


def interpreter_for(given: Path | None, root: Path) -> Path:
    """The given one, else that of the environment that holds `root`, the active one, or ours."""
    if given:
        return _of_prefix(given) or given
    prefixes = []
    if root.name == "site-packages":
        marks = ("pyvenv.cfg", "conda-meta")
        prefixes += [up for up in root.parents[:3] if any((up / m).exists() for m in marks)]
    if active := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"):
        prefixes.append(Path(active).absolute())
    return next(filter(None, map(_of_prefix, prefixes)), Path(sys.executable))


def _of_prefix(prefix: Path) -> Path | None:
    return next((prefix / name for name in _PROGRAMS if os.path.isfile(prefix / name)), None)


def environment_for(root: Path) -> dict[str, str]:
    """Ours, but such that nothing is imported from the checkout or the working folder by chance."""
    is_checkout = not any(root.glob("*.dist-info"))
    entries = [
        entry
        for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if os.path.isabs(entry)
        and not (is_checkout and os.path.realpath(entry) == os.path.realpath(root))
    ]
    # Generators check their input with `assert`, which PYTHONOPTIMIZE would switch off.
    dropped = ("PYTHONPATH", "PYTHONOPTIMIZE", "PYTHONINSPECT")
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    if entries:
        environment["PYTHONPATH"] = os.pathsep.join(entries)
    # Some output follows the order of a set, and would otherwise change from run to run.
    return environment | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}
