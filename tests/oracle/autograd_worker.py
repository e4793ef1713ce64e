"""Prints, as JSON, the C++ of each operator's autograd kernels. Needs a torchgen on the path.

An operator has a text for each key of derivatives.yaml; an empty one stands for the fallback.
"""

import json
from pathlib import Path

import torchgen
from torchgen.api.autograd import match_differentiability_info
from torchgen.gen import parse_native_yaml
from torchgen.packaged.autograd import gen_variable_type
from torchgen.packaged.autograd.load_derivatives import load_derivatives

PREFIX = "type_derived_method_definitions_"


def kernels(function):
    if not gen_variable_type.use_derived(function):
        return {}
    parts = gen_variable_type.gen_variable_type_func(function)
    return {key.removeprefix(PREFIX): parts[key][0] for key in parts if key.startswith(PREFIX)}


if __name__ == "__main__":
    packaged = Path(torchgen.__file__).parent / "packaged"
    files = [
        str(packaged / "ATen/native" / name) for name in ("native_functions.yaml", "tags.yaml")
    ]
    formulas, _ = load_derivatives(str(packaged / "autograd/derivatives.yaml"), *files)
    functions = match_differentiability_info(parse_native_yaml(*files).native_functions, formulas)
    print(json.dumps({str(each.func.func.name): kernels(each) for each in functions}))
