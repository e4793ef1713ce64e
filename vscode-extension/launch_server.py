"""Starts the server from the libraries inside the extension."""

import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("bundled")))
# The .pth file of an installed ruamel.yaml may have tied this name to that copy already.
sys.modules.pop("ruamel", None)
runpy.run_module("oplens", run_name="__main__")
