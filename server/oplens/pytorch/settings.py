"""The settings that choose a PyTorch. Every command imports this, so it imports little."""

import re
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Setting, parse_path


def _release(key: str, value: object, folder: Path) -> str:
    if not isinstance(value, str):
        raise UserError(f'`{key}` must be in quotes, as in "2.10": as a number, that is 2.1')
    found = re.fullmatch(r"v?([0-9]+\.[0-9]+)(\.[0-9]\S*)?", value.strip())
    if not found:
        raise UserError(f"`{key}` must be a release such as 2.10, not `{value}`")
    return found[1]


TORCHGEN = Setting(
    "torchgen",
    "DIR",
    "the folder that holds the torchgen package to follow",
    parse_path,
    rival="torch-version",
)
TORCH_VERSION = Setting(
    "torch-version",
    "X.Y",
    "follow this release, as fetched or built in; look no further",
    _release,
    rival="torchgen",
)
ATEN_FILE = Setting(
    "aten", "FILE", "the native_functions.yaml that dependent files refer to", parse_path
)
SETTINGS = (TORCHGEN, TORCH_VERSION, ATEN_FILE)
