"""Entries against the InferMeta functions and kernels of a small checkout."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.fixing import is_current
from oplens.engine.sources.sources import Sources
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.settings import Settings
from tests.cli.running import oplens, write

OPS, HEADER, SOURCE = "ops/yaml/ops.yaml", "infermeta/unary.h", "infermeta/unary.cc"
CPU, GPU, DECLARED = (
    "kernels/cpu/glow_kernel.cc",
    "kernels/gpu/glow_kernel.cu",
    "kernels/glow_kernel.h",
)
KERNEL = """\
namespace phi {
template <typename T, typename Context>
void GlowKernel(const Context& dev_ctx, const DenseTensor& x, int level, DenseTensor* out)%s
}
"""
INFER_META = "namespace phi {\nvoid GlowInferMeta(const MetaTensor& x, int level, MetaTensor* out, MetaConfig config%s\n}\n"  # noqa: E501
FILES = {
    OPS: """\
- op : glow
  args : (Tensor x, int level)
  output : Tensor
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : glow
""",
    HEADER: INFER_META % " = MetaConfig());",
    SOURCE: INFER_META % ") {}",
    DECLARED: KERNEL % ";",
    CPU: KERNEL % " {}" + "PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}\n",
    GPU: KERNEL % " {}" + "PD_REGISTER_KERNEL(glow, GPU, ALL_LAYOUT, phi::GlowKernel, float) {}\n",
}
BY_MACRO = """\
#define DEFINE_KERNEL( \\
    name, attribute) \\
  template <typename T, typename Context> \\
  void name##Kernel(const Context& c, const DenseTensor& x, %s attribute, DenseTensor* out) {}
namespace phi {
DEFINE_KERNEL(Glow, level)
}
PD_REGISTER_KERNEL(glow, GPU, ALL_LAYOUT, phi::GlowKernel, float) {}
"""


def edited(*edits):
    """Each edit is a file with a text and its replacement, or with a whole new text."""
    files = dict(FILES)
    for name, *change in edits:
        assert len(change) == 1 or change[0] in files[name]
        files[name] = files[name].replace(*change) if change[1:] else change[0]
    return files


def checked(folder, *edits):
    write(folder / "phi", edited(*edits))
    return Host(DIALECTS).check(folder / "phi" / OPS).diagnostics


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [(HEADER, "int level", "const Scalar& level"), (SOURCE, "int level", "const Scalar& l")],
        [(GPU, "int level", "const int level UNUSED")],
        [(GPU, BY_MACRO % "int")],
        [(OPS, "func : glow", "func : halo"), ("kernels/a.cc", "PD_REGISTER_MY_KERNEL(halo, F)")],
        [
            (OPS, "int level", "int level, str mode"),
            (OPS, "func : ", "param : [x, level]\n    func : "),
        ],
        [("kernels/cpu/halo_kernel.cc", KERNEL.replace("int level", "bool on") % " {}")],
    ],
)
def test_what_fits_is_not_reported(tmp_path, edits):
    assert checked(tmp_path, *edits) == []


@pytest.mark.parametrize(
    ("edit", "code", "words"),
    [
        ((OPS, "GlowInferMeta", "GlowInferMta"), "PD060", "did you mean `GlowInferMeta`"),
        ((SOURCE, "GlowInferMeta", "HaloInferMeta"), "PD060", "is declared, but"),
        ((OPS, "func : glow", "func : glwo"), "PD061", "did you mean `glow`"),
        ((OPS, "func : glow", "func : halo"), "PD061", "no backend registers"),
        ((SOURCE, "int level", "float level"), "PD062", "where its declaration gives `int`"),
        ((SOURCE, "namespace phi", "namespace psi"), "PD062", "it is in `psi`"),
        ((OPS, "int level", "int64_t level"), "PD063", "parameter 3 is `int`"),
        ((OPS, "  output", "  optional : x\n  output"), "PD063", "paddle::optional<DenseTensor>"),
        ((GPU, "int level, ", ""), "PD063", "glow_kernel.cu: it lacks parameter 3"),
        ((GPU, "const Context&", "Context"), "PD063", "parameter 1 is `Context`"),
        ((GPU, BY_MACRO % "float"), "PD063", "parameter 3 is `float`"),
        ((HEADER, "GlowInferMeta", "HaloInferMeta"), "PD064", "no header declares"),
        (("api/generator/api_gen.py", '#include "paddle/phi/infermeta/a.h"'), "PD064", "in `a.h`"),
        ((OPS, "int level", "itn level"), "PD011", "itn"),
    ],
)
def test_one_fault_is_one_finding(tmp_path, edit, code, words):
    (found,) = checked(tmp_path, edit)
    assert found.rule.code == code
    assert words in found.message


def test_a_header_counts_if_an_included_one_includes_it(tmp_path):
    moved = ("infermeta/glow.h", FILES[HEADER])
    assert checked(tmp_path, moved, (HEADER, '#include "paddle/phi/infermeta/glow.h"\n')) == []


def test_the_fix_changes_declarations_and_every_backend(tmp_path):
    write(tmp_path / "phi", edited((OPS, "int level", "int level, str mode")))
    oplens(tmp_path, "check", "--fix", "--unsafe-fixes", f"phi/{OPS}")
    for name in (HEADER, SOURCE, DECLARED, CPU, GPU):
        wanted = FILES[name].replace("int level", "int level, const std::string& mode")
        assert (tmp_path / "phi" / name).read_text("utf-8") == wanted


def test_the_fix_is_withheld_once_a_declaration_has_moved(tmp_path):
    (found,) = checked(tmp_path, (OPS, "int level", "int64_t level"))
    assert is_current(found.fixes[0], Files())
    write(tmp_path / "phi", {DECLARED: "#pragma once\n" + FILES[DECLARED]})
    assert not is_current(found.fixes[0], Files())


def test_a_shared_infer_meta_is_not_rewritten(tmp_path):
    (found, _) = checked(tmp_path, (OPS, "op : glow", "op : halo"), (OPS, "int level", "str level"))
    assert (found.rule.code, list(found.fixes)) == ("PD062", [])


def test_no_cpp_is_read_unless_a_rule_needs_it(tmp_path, monkeypatch):
    write(tmp_path / "phi", FILES)
    monkeypatch.setattr(Sources, "read", None)
    host = Host(DIALECTS, Settings(select=("PD011",)))
    assert host.check(tmp_path / "phi" / OPS).diagnostics == []


def test_results_follow_edits_of_the_cpp(tmp_path):
    """One workspace, whose sources are read anew after each edit."""
    write(tmp_path / "phi", FILES)
    host, path = Host(DIALECTS), tmp_path / "phi" / OPS
    for edits, codes in [
        ([], []),
        ([(GPU, "int level", "float level")], ["PD063"]),
        ([(HEADER, "int level", "float level")], ["PD062"]),
        ([(CPU, "(glow,", "(halo,"), (GPU, "(glow,", "(halo,")], ["PD061"]),
        ([], []),
    ]:
        write(tmp_path / "phi", edited(*edits))
        host.sources = Sources()
        assert [each.rule.code for each in host.check(path).diagnostics] == codes
