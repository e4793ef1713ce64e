"""An invented extension. Importing it compiles csrc/lamp.cpp, which needs torch and ninja."""

from importlib import import_module
from pathlib import Path

from torch.utils.cpp_extension import load

load("lamp_kernels", [str(Path(__file__).parents[1] / "csrc/lamp.cpp")], is_python_module=False)
import_module("lamp.ops")
