"""`oplens build` on Paddle's files: with stand-in generators, and with a real checkout's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.running import assert_refused, oplens, write

OPS = """\
- op : glow
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : glow
  backward : glow_grad

- op : shimmer
  args : (Tensor x)
  output : Tensor(out)
  invoke : glow(x)
"""
BACKWARD = """\
- backward_op : glow_grad
  forward : glow (Tensor x) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : glow(out_grad)
"""
# Every stand-in writes its command and the names that it read to each of its output files.
SCRIPT = "import neighbour\nif __name__ == '__main__':\n    neighbour.main()\n"
NEIGHBOUR = """\
import os, re, sys, yaml
def visit(entry):
    assert entry.get("op") != "cursed", "cannot spell it"
def main():
    words = re.split("[ =,]", " ".join(sys.argv[1:]))
    outputs = [b for a, b in zip(words, words[1:]) if re.search("(put|der|rce|_h|_cc)_path", a)]
    inputs = [word for word in words if word.endswith(".yaml") and word not in outputs]
    entries = [entry for name in inputs for entry in yaml.safe_load(open(name)) or []]
    for entry in entries:
        visit(entry)
    assert "haunted" not in str(entries), "something is amiss"
    for name in outputs:
        with open(name, "w") as file:
            print("#", os.path.basename(sys.argv[0]), file=file)
            yaml.safe_dump(entries, file)
"""
YAML = {2025: "paddle/phi/ops/yaml", 2022: "paddle/phi/api/yaml"}
API = {2025: "paddle/phi/api/generator", 2022: "paddle/phi/api/yaml/generator"}
PARSER = {2025: "paddle/fluid/operators/generator/parse_op.py", 2022: f"{API[2022]}/parse_api.py"}
DENSE = {"api.h", "api.cc", "backward_api.h", "backward_api.cc"}


def write_checkout(root, year=2025):
    scripts = [
        Path(PARSER[year]),
        Path(PARSER[year]).with_name("cross_validate.py"),
        Path(API[year], "api_gen.py"),
        Path(API[year], "backward_api_gen.py"),
        Path("paddle/fluid/eager/auto_code_generator/generator/eager_gen.py"),
    ]
    write(root, dict.fromkeys(scripts, SCRIPT))
    write(root, {each.with_name("neighbour.py"): NEIGHBOUR for each in scripts})
    write(root / YAML[year], {"ops.yaml": OPS, "backward.yaml": BACKWARD})
    return root / YAML[year]


def build(folder, out, *words):
    return oplens(folder, "build", "ops.yaml", "--out", str(out), *words)


@pytest.mark.parametrize("year", YAML)
def test_the_group_is_generated_outside_the_checkout(tmp_path, year):
    root, out = tmp_path / "checkout", tmp_path / "out"
    folder = write_checkout(root, year)
    before = set(root.rglob("*"))
    done = build(folder, out, *(["--autograd"] if year == 2025 else []))
    assert done.returncode == 0, done.stderr
    autograd = {"dygraph_functions.h", "dygraph_functions.cc", "nodes.h", "nodes.cc"}
    expected = {
        *DENSE,
        "ops.parsed.yaml",
        "backward.parsed.yaml",
        *(autograd if year == 2025 else ()),
    }
    assert {path.name for path in out.glob("[!.]*")} == expected
    assert Path(PARSER[year]).name in (out / "ops.parsed.yaml").read_text()
    assert "backward_op: glow_grad" in (out / "backward_api.h").read_text()
    assert set(root.rglob("*")) == before


def test_an_error_between_the_files_skips_the_build(tmp_path):
    folder = write_checkout(tmp_path)
    write(folder, {"backward.yaml": BACKWARD.replace("(Tensor x)", "(Tensor[] x)")})
    done = build(folder, tmp_path / "out")
    assert done.returncode == 1
    assert "backward.yaml has an error" in done.stderr
    assert not (tmp_path / "out/api.h").exists()


@pytest.mark.parametrize(("name", "said"), [("cursed", "cannot spell"), ("haunted", "is amiss")])
def test_a_failure_goes_on_its_entry_whether_or_not_the_traceback_has_it(tmp_path, name, said):
    folder = write_checkout(tmp_path)
    write(folder, {"ops.yaml": OPS.replace("shimmer", name)})
    done = build(folder, tmp_path / "out")
    assert done.returncode == 1
    assert "ops.yaml:10:8: error[NF901]" in done.stdout
    assert said in done.stdout


def test_without_a_checkout_it_says_what_it_looked_for(tmp_path):
    write(tmp_path, {"ops.yaml": OPS})
    assert_refused(build(tmp_path, tmp_path / "out"), "api_gen.py", "Paddle checkout")


@pytest.mark.skipif(
    not os.environ.get("OPLENS_TEST_PADDLE"), reason="needs a checkout in OPLENS_TEST_PADDLE"
)
def test_a_real_checkout_gives_the_bytes_of_its_own_command(tmp_path):
    root = Path(os.environ["OPLENS_TEST_PADDLE"]).absolute()
    year = next(year for year in API if (root / API[year] / "api_gen.py").exists())
    source = str(root / YAML[year] / "sparse_ops.yaml")
    done = oplens(tmp_path, "build", source, "--out", "out")
    assert done.returncode == 0, done.stderr
    plain = [
        sys.executable,
        "-B",
        root / API[year] / "sparse_api_gen.py",
        "--api_yaml_path",
        source,
    ]
    plain += ["--api_header_path=sparse_api.h", "--api_source_path=sparse_api.cc"]
    subprocess.run(plain, cwd=tmp_path, check=True)
    for name in ("sparse_api.h", "sparse_api.cc"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / name).read_bytes()
