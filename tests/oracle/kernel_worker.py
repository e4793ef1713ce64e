"""Runs ExecuTorch's real generator on each file given, and prints why each one failed."""

import json
import sys
from pathlib import Path

import torchgen
from executorch.codegen import gen

NATIVE = Path(torchgen.__file__).parent / "packaged/ATen/native"
ATEN, TAGS = str(NATIVE / "native_functions.yaml"), str(NATIVE / "tags.yaml")


def failure(path, source, operators):
    # ATen is read once, and cut down to what the file mentions: that is most of a run's time.
    text = path.read_text("utf-8")
    mentioned = [operator for name, operator in operators if name in text]
    gen.parse_et_yaml = lambda *_, **__: (mentioned, {})
    role = "custom-ops" if path.name == "custom_ops.yaml" else "functions"
    sys.argv = [
        *("gen", f"--source-path={source}", f"--install-dir={path.parent / 'build'}"),
        *(f"--tags-path={TAGS}", f"--aten-yaml-path={ATEN}", f"--{role}-yaml-path={path}"),
    ]
    try:
        gen.main()
    except Exception as error:
        return repr(error)[:300]
    return None


if __name__ == "__main__":
    source, *paths = sys.argv[1:]
    operators = [(str(each.func.name), each) for each in gen.parse_et_yaml(ATEN, TAGS)[0]]
    print(json.dumps([failure(Path(each), source, operators) for each in paths]))
