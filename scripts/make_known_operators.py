"""Writes the table of operators that torch has beyond its YAML.

From the project's root: `python -m scripts.make_known_operators PYTHON`, where PYTHON has torch.
"""

import json
import subprocess
import sys
from pathlib import Path

DATA = Path(__file__).parents[1] / "server/oplens/pytorch/uses/known.json"

# The JIT registered these before they moved into the YAML.
_FORMERLY_THE_JITS = [
    *("dim", "get_device", "is_contiguous", "is_contiguous.memory_format", "numel"),
    *("storage_offset", "sym_numel", "sym_size.int", "sym_storage_offset", "sym_stride.int"),
]
# torchgen writes what the YAML declares into RegisterSchema.cpp.
_LIST_NAMES = """
import torch

for schema in torch._C._jit_get_all_schemas():
    name = f"{schema.name}.{schema.overload_name}".rstrip(".")
    places = torch._C._dispatch_dump(name)
    if name.startswith("aten::") and ("RegisterSchema.cpp" not in places or "csrc/jit/" in places):
        print(name.removeprefix("aten::"))
"""


def undeclared(python: str) -> list[str]:
    listing = subprocess.run(
        [python, "-c", _LIST_NAMES], check=True, capture_output=True, text=True
    )
    return listing.stdout.split()


def table(full_names: list[str]) -> dict[str, str]:
    """Operators that have the same overloads share a row."""
    overloads: dict[str, list[str]] = {}
    for full_name in sorted(set(full_names)):
        name, _, overload = full_name.partition(".")
        overloads.setdefault(name, []).append(overload or "default")
    rows: dict[str, list[str]] = {}
    for name, each in overloads.items():
        rows.setdefault(" ".join(each), []).append(name)
    return {" ".join(names): each for each, names in rows.items()}


if __name__ == "__main__":
    rows = table(undeclared(sys.argv[1]) + _FORMERLY_THE_JITS)
    DATA.write_text(json.dumps(rows, indent=0) + "\n", "utf-8")
