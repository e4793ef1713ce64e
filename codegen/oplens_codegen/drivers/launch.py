"""The child's script: `python launch.py DRIVER SETUP`."""

import importlib.util
import json
import os
import sys


def import_package(name: str, folder: str) -> None:
    """Imports the package in a folder, without making its neighbours importable."""
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec
    assert spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    if os.path.exists(spec.origin or ""):
        spec.loader.exec_module(sys.modules[name])


if __name__ == "__main__":
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    import_package("oplens_codegen", os.path.dirname(here))
    from oplens_codegen.drivers.harness import serve

    serve(sys.argv[1], json.loads(sys.argv[2]))
