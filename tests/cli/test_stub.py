import pytest

from tests.cli.running import ERROR, NATIVE, assert_refused, oplens, write

ENTRY = """\
- func: soft_glow(Tensor self, int dim=0) -> Tensor  # é
  dispatch:
    CPU, CUDA: soft_glow
  autogen: soft_glow.out
"""
STUB = """\
// torchgen writes the CompositeExplicitAutograd kernel of soft_glow.out itself, for `autogen`.

#include <ATen/core/Tensor.h>

#ifndef AT_PER_OPERATOR_HEADERS
#include <ATen/NativeFunctions.h>
#else
#include <ATen/ops/soft_glow_native.h>
#endif

namespace at::native {

// CPU, CUDA kernel of soft_glow(Tensor self, int dim=0) -> Tensor
Tensor soft_glow(const Tensor& self, int64_t dim) {
  (void)self;
  (void)dim;
  TORCH_CHECK_NOT_IMPLEMENTED(false, "soft_glow is not implemented");
}

} // namespace at::native
"""


@pytest.mark.parametrize("text", [ENTRY, "\ufeff" + ENTRY.replace("\n", "\r\n").rstrip()])
def test_prints_the_definitions(tmp_path, text):
    write(tmp_path, {NATIVE: text})
    result = oplens(tmp_path, "stub", "soft_glow", NATIVE)
    assert (result.returncode, result.stdout, result.stderr) == (0, STUB, "")


def test_finds_the_file_in_the_folder(tmp_path):
    write(tmp_path, {NATIVE: ENTRY})
    result = oplens(tmp_path, "stub", "aten::soft_glow")
    assert result.stdout == STUB and NATIVE in result.stderr


def test_refusals(tmp_path):
    write(tmp_path, {NATIVE: ENTRY + ERROR, "other.yaml": "a: 1\n"})
    assert_refused(oplens(tmp_path, "stub", "soft_glwo", NATIVE), "did you mean `soft_glow`")
    assert_refused(oplens(tmp_path, "stub", "glow", NATIVE), NATIVE, "line 5")
    assert_refused(oplens(tmp_path, "stub", "halo", NATIVE), "no operator `halo`", "line 5")
    assert_refused(oplens(tmp_path, "stub", "glow", "other.yaml"), "--dialect")
