"""Starts the server from the libraries inside the extension."""

import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("bundled")))
runpy.run_module("oplens", run_name="__main__")
