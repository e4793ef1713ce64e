"""Runs the real backend generators on each folder given, and prints why each one failed."""

import json
import sys
from pathlib import Path

from torchgen import gen, gen_backend_stubs, gen_lazy_tensor

ATEN = Path(gen.__file__).parent / "packaged/ATen"


def failure(folder):
    def parse(*_):
        # The generators add to the indices that torchgen has cached.
        native = folder / "native_functions.yaml"
        native = native if native.exists() else ATEN / "native/native_functions.yaml"
        parsed = gen.parse_native_yaml(str(native), str(ATEN / "native/tags.yaml"))
        return gen.ParsedYaml(parsed.native_functions, parsed.backend_indices.copy())

    gen_backend_stubs.parse_native_yaml = gen_lazy_tensor.parse_native_yaml = parse
    source, kernels = folder / "xla_native_functions.yaml", folder / "kernels.cpp"
    given = str(source), str(folder / "build"), False, str(kernels) if kernels.exists() else None
    try:
        gen_backend_stubs.run(*given)
        if any(key in source.read_text() for key in ("full_codegen", "ir_gen", "non_native")):
            gen_lazy_tensor.run_gen_lazy_tensor(str(ATEN), *given, shape_inference_hdr=None)
    except Exception as error:
        return repr(error)[:300]
    return None


if __name__ == "__main__":
    print(json.dumps([failure(Path(each)) for each in sys.argv[1:]]))
