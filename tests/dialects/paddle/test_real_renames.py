"""After real operators are renamed, Paddle's generators write the same code, but for the names.

This needs a checkout of 2025 in OPLENS_TEST_PADDLE, and Jinja for its templates.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.dialects.paddle.renaming import YAML, rename

CHECKOUT = os.environ.get("OPLENS_TEST_PADDLE")
# Each new name holds the old one, so taking the mark away maps it back in any case or compound.
MARK = "qz"
RENAMES = [
    *(f"- op : |{name}\n" for name in ("amax", "cast", "gelu")),
    "- op : trace\n  args : (Tensor x, int offset = 0, int |axis1",
    "- op : amax" + MARK + "\n  args : (Tensor x, int64_t[] |axis",
]
INVOLVED = re.compile(rf"(amax|cast|gelu|trace)({MARK})?(_grad)?\b")
GENERATORS = "paddle/fluid/operators/generator"
IR_GENERATOR = "paddle/fluid/pir/dialect/op_generator/op_gen.py"
RUN_ALL = """\
import ast, os, runpy, sys
for sys.argv in ast.literal_eval(sys.argv[1]):
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


def steps():
    for name in (
        *("ops", "backward", "legacy/static_ops", "legacy/static_backward"),
        "inconsistent/onednn_static",
    ):
        side = " --backward" if "backward" in name else ""
        paths = f"--op_yaml_path {name}.yaml --output_path {name}.parsed.yaml"
        yield f"{GENERATORS}/parse_op.py {paths}{side}"
    excluded = "".join(
        f" --{side}_exclude_yaml_path legacy/{side}_exclude.yaml" for side in ("ops", "backward")
    )
    for prefix, out, more in (("", "dense", excluded), ("legacy/static_", "static", "")):
        yield (
            f"{GENERATORS}/generate_op.py --ops_yaml_path {prefix}ops.parsed.yaml"
            f" --backward_yaml_path {prefix}backward.parsed.yaml"
            " --op_compat_yaml_path op_compat.yaml --op_version_yaml_path op_version.yaml"
            f" --output_op_path {out}.cc --output_arg_map_path {out}_signatures.cc{more}"
        )
    yield (
        f"{GENERATORS}/ops_extra_info_gen.py --op_compat_yaml_path op_compat.yaml"
        " --ops_extra_info_path extra.cc"
    )
    yield (
        "paddle/phi/api/generator/api_gen.py --api_yaml_path ops.yaml"
        " --api_header_path api.h --api_source_path api.cc"
    )
    yield (
        f"{IR_GENERATOR} --op_yaml_files ops.parsed.yaml,backward.parsed.yaml"
        " --op_compat_yaml_file op_compat.yaml --namespaces paddle,onednn,dialect"
        " --dialect_name onednn_op --op_def_h_file onednn.h --op_def_cc_file onednn.cc"
        " --op_info_file onednn_info.cc --onednn_yaml_file inconsistent/onednn_static.parsed.yaml"
        " --ops_onednn_extra_yaml_file inconsistent/onednn_ops_extra.yaml --with_distributed 0"
    )


def generated(folder, out):
    """From the entries of the operators involved: all of them would take minutes."""
    for path in folder.rglob("*.yaml"):
        entries = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        kept = [
            each
            for each in entries
            if isinstance(each, str) or INVOLVED.match(each.get("op") or each["backward_op"])
        ]
        target = out / path.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(yaml.safe_dump(kept, sort_keys=False))
    commands = [[f"{CHECKOUT}/{script}", *rest] for script, *rest in map(str.split, steps())]
    subprocess.run([sys.executable, "-B", "-c", RUN_ALL, repr(commands)], cwd=out, check=True)
    return {path.name: path.read_text() for path in (*out.glob("*.cc"), *out.glob("*.h"))}


@pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PADDLE to a Paddle checkout")
def test_the_generators_write_the_same_code(tmp_path):
    pytest.importorskip("jinja2")
    folder = Path(
        shutil.copytree(Path(CHECKOUT, YAML), tmp_path / YAML, copy_function=shutil.copyfile)
    )
    (tmp_path / IR_GENERATOR).parent.mkdir(parents=True)
    shutil.copyfile(Path(CHECKOUT, IR_GENERATOR), tmp_path / IR_GENERATOR)
    before = generated(folder, tmp_path / "before")
    told = {}
    for marked in RENAMES:
        told |= rename(folder / "ops.yaml", marked, marked.partition("|")[2].strip() + MARK)
    after = generated(folder, tmp_path / "after")

    assert before.keys() == after.keys()
    for name, text in before.items():
        # op_gen.py has its own list of the classes to export, of which the user is told.
        assert after[name].replace(MARK, "") == text.replace("class TEST_API", "class "), name
    assert any(place.startswith("op_gen.py:") for place in told)
    # A place that kept the old name would pass the comparison above.
    assert f'.NewAttr("axis1{MARK}"' in after["dense.cc"]
    assert f"Gelu{MARK}GradOp" in after["onednn.h"]
    assert f"op : amax{MARK}\n" in (folder / "legacy/static_ops.yaml").read_text()
    assert f" cast{MARK}(" in after["api.h"]
