"""Runs the generators of a Paddle checkout on small files. One JSON request and answer a line."""

import contextlib
import io
import json
import os
import sys
import traceback
from pathlib import Path

import yaml

GENERATORS = (
    "paddle/fluid/operators/generator",
    "paddle/phi/api/generator",
    "paddle/phi/api/yaml/generator",
    "paddle/fluid/eager/auto_code_generator/generator",
)
sys.path[:0] = [os.path.join(sys.argv[1], each) for each in GENERATORS]
sys.dont_write_bytecode = True

import api_gen  # noqa: E402
import backward_api_gen  # noqa: E402
import eager_gen  # noqa: E402
import parse_utils  # noqa: E402
import sparse_api_gen  # noqa: E402
import sparse_bw_api_gen  # noqa: E402

# One of its functions reads the loop variable of its own command line.
eager_gen.i = 0


def run_stages(prefix):
    forward, backward = f"./{prefix}ops.yaml", f"./{prefix}backward.yaml"
    yield "parser"
    entries = [
        parse_utils.parse_op_entry(entry, key)
        for path, key in ((forward, "op"), (backward, "backward_op"))
        for entry in yaml.safe_load(Path(path).read_text("utf-8")) or ()
    ]
    yield "validator"
    parse_utils.cross_validate(parse_utils.to_named_dict(entries))
    if prefix == "static_":
        return
    yield "api"
    if prefix == "sparse_":
        sparse_api_gen.generate_api(forward, os.devnull, os.devnull)
        sparse_bw_api_gen.generate_api(backward, os.devnull, os.devnull)
    else:
        is_fused = prefix == "fused_"
        api_gen.generate_api([forward], is_fused, os.devnull, os.devnull)
        backward_api_gen.generate_backward_api([backward], is_fused, os.devnull, os.devnull)
    yield "eager"
    eager_gen.DygraphForwardAndNodesGenerator(forward, backward).run()


def verdict(request):
    prefix, stage = request["prefix"], None
    for name in ("ops", "backward"):
        Path(f"{prefix}{name}.yaml").write_text(request[name], "utf-8")
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            for stage in run_stages(prefix):  # noqa: B007
                pass
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{stage}: {frame.name}:{frame.lineno}: {error!r:.150}"
    return None


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(verdict(json.loads(line))), flush=True)
