"""Changes that the checked-in C shim headers stand in the way of, judged by the real torchgen.

OPLENS_EDITS sets the number of seeded cases for each release, and OPLENS_SEED picks other ones.
"""

import json
import os
import re
from contextlib import ExitStack, closing
from functools import cache
from itertools import count

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens_grammar.text import Buffer
from tests.cli.running import assert_refused, oplens
from tests.oracle.edits import make_case
from tests.oracle.shim_checkout import HEADERS, NATIVE, ShimCheckout
from tests.repositories import commit

COUNT = int(os.environ.get("OPLENS_EDITS", "12"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))
VERSIONS = ["2.7", "2.9", "2.13"]

TEXT = """\
- func: glow(Tensor self, int[2] size) -> (Tensor, Tensor)
  dispatch:
    CPU: glow_cpu
    CUDA: glow_cuda
- func: spark(Tensor self) -> Tensor
  structured_delegate: spark.out
- func: spark.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: spark_out
- func: shimmer(Tensor self) -> Tensor
"""
GLOW, SPARK, SHIMMER = (f"aten.{name}.default" for name in ("glow", "spark", "shimmer"))
LONGER = TEXT.replace("size)", "size, float? gain=None)")


def write_lists(checkout, version, fallbacks, dispatched=()):
    """The names are a list, or a dict that gives their versions."""
    table = fallbacks if isinstance(fallbacks, dict) else {name: {} for name in fallbacks}
    text = f"inductor_fallback_ops = {sorted(table) if version == '2.7' else table!r}\n"
    checkout.lists.write_text(f"{text}aten_shimified_ops = { {name: {} for name in dispatched} }\n")


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    """Gives a release's checkout, with headers that match the text and the lists."""
    with ExitStack() as stack:

        @cache
        def checkout_of(version):
            made = ShimCheckout(tmp_path_factory.mktemp("pytorch"), version)
            return stack.enter_context(closing(made))

        def prepared(version="2.13", text=TEXT, fallbacks=(GLOW, SPARK), dispatched=()):
            checkout = checkout_of(version)
            checkout.native.write_text(text)
            write_lists(checkout, version, fallbacks, dispatched)
            checkout.update_headers()
            return checkout

        yield prepared


def errors(checkout, workspace=None):
    """Each as its code, its token and its message."""
    report = (workspace or Host(DIALECTS)).check(checkout.native)
    return [
        (each.rule.code, report.buffer.text[each.span.start : each.span.end], each.message)
        for each in report.diagnostics
        if each.rule.severity is Severity.ERROR
    ]


def assert_reported_until_updated(checkout, token, phrase):
    assert "C shim" in checkout.refusal()
    ((code, marked, message),) = errors(checkout)
    assert (code, marked) == ("NF631", token)
    assert phrase in message
    assert "--update-aoti-c-shim" in message
    checkout.update_headers()
    assert errors(checkout) == []


@pytest.mark.parametrize(
    ("old", "new", "token", "phrase"),
    [
        ("size)", "size, float? gain=None)", "float? gain=None", "`glow` gains `gain`"),
        (", int[2] size", "", "glow", "loses `const int64_t* size, int64_t size_len_`"),
        ("int[2] size", "float[] size", "float[] size", "`const double* size` instead of"),
        ("int[2] size", "int[2] shape", "int[2] shape", "instead of `const int64_t* size,"),
        ("Tensor, Tensor)", "Tensor, Tensor, Tensor)", "Tensor", "gains `AtenTensorHandle* ret2`"),
        ("(Tensor, Tensor)", "Tensor", "Tensor", "loses `AtenTensorHandle* ret1`"),
        ("(Tensor, Tensor)", "Tensor[]", "Tensor[]", "cannot carry `Tensor[]`"),
        ("CUDA: glow", "CUDA, MPS: glow", "MPS", "missing from `c_shim_mps.h`"),
        ("CPU: spark", "CPU, CUDA: spark", "CUDA", "`spark` gets a C shim"),
        ("    CUDA: glow_cuda\n", "", "dispatch", "no kernel for `CUDA`"),
        ("func: glow(", "func: gleow(", "gleow", "`glow` is not declared"),
        (TEXT[: TEXT.index("- func: spark")], "", "", "`glow` is not declared"),
    ],
)
def test_an_edit_is_reported_on_its_token(prepare, old, new, token, phrase):
    checkout = prepare()
    checkout.native.write_text(TEXT.replace(old, new))
    assert_reported_until_updated(checkout, token, phrase)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int[2] size", "SymInt[3] size=1"),
        ("glow_cpu", "glow_host"),
        ("CUDA: glow", "CUDA, SparseCPU: glow"),
        ("shimmer(Tensor self", "shimmer(Tensor self, int times"),
    ],
)
def test_an_edit_that_keeps_the_c_function_is_fine(prepare, old, new):
    checkout = prepare()
    checkout.native.write_text(TEXT.replace(old, new))
    assert (checkout.refusal(), errors(checkout)) == ("", [])


@pytest.mark.parametrize(
    ("fallbacks", "dispatched", "token", "phrase"),
    [
        ([GLOW, SPARK, SHIMMER], [], "shimmer", '`"since": "TORCH_VERSION_2_13_0"`'),
        ([GLOW, SPARK], [GLOW], "glow", "missing from `c_shim_aten.h`"),
        ([SPARK], [], "glow", "is not listed"),
        ({GLOW: {"since": "TORCH_VERSION_2_1_0"}, SPARK: {}}, [], "glow", "another `since`"),
    ],
)
def test_an_edit_to_the_lists(prepare, fallbacks, dispatched, token, phrase):
    checkout = prepare()
    write_lists(checkout, "2.13", fallbacks, dispatched)
    assert_reported_until_updated(checkout, token, phrase)


@pytest.mark.parametrize("entry", [{"v2": ["size"]}, {"two": {}}, {"v1": {}}, {"since": "2.13"}])
def test_versions_that_torchgen_cannot_read(prepare, entry):
    checkout = prepare()
    write_lists(checkout, "2.13", {GLOW: entry, SPARK: {}})
    assert checkout.refusal()
    ((_, token, message),) = errors(checkout)
    assert token == "glow"
    assert '"new_args"' in message


@pytest.mark.parametrize("version", ["2.9", "2.13"])
def test_the_remedy_for_a_new_argument_keeps_the_old_function(prepare, version):
    checkout = prepare(version)
    header = checkout.root / HEADERS / "c_shim_cpu.h"
    versions = {}
    for text in (LONGER, LONGER.replace("None)", "None, int? seed=None)")):
        before = set(header.read_text().splitlines())
        checkout.native.write_text(text)
        ((_, token, message),) = errors(checkout)
        versions |= json.loads("{" + re.search(r'add `("v.*?)` to', message)[1] + "}")
        write_lists(checkout, version, {GLOW: versions, SPARK: {}})
        assert_reported_until_updated(checkout, token, f"version {len(versions) + 1}")
        assert before < set(header.read_text().splitlines())


@pytest.mark.parametrize(
    ("version", "argument", "phrase"),
    [
        ("2.7", "int? seed=None", "keep a copy of it by hand"),
        ("2.7", "int? seed=None", "--update-aoti-c-shim --xpu`"),
        ("2.9", "int seed=0", "make `seed` optional"),
        ("2.13", "int seed", "give `seed` a default"),
    ],
)
def test_the_remedy_is_that_of_the_release(prepare, version, argument, phrase):
    checkout = prepare(version)
    checkout.native.write_text(TEXT.replace("size)", f"size, {argument})"))
    assert_reported_until_updated(checkout, argument, phrase)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("glow(Tensor", "glow(Tensr"),
        ("size)", "size"),
        ("CUDA: glow", "CUAD: glow"),
        ("- func: spark(", "  func: spark("),
        ("delegate: spark.out", "delegate: spark.uot"),
        ("func: spark(", "func: sprak("),
    ],
)
def test_a_slip_is_not_reported_again_through_the_shim(prepare, old, new):
    checkout = prepare()
    checkout.native.write_text(TEXT.replace(old, new))
    codes = [code for code, _, _ in errors(checkout)]
    assert codes
    assert "NF631" not in codes


def test_findings_follow_edits_to_the_buffer_and_the_headers(prepare):
    checkout, workspace = prepare(), Host(DIALECTS)
    for text, expected in ((TEXT, 0), (LONGER, 1), (TEXT, 0), (LONGER, 1)):
        workspace.files.open[checkout.native] = Buffer(text)
        assert len(errors(checkout, workspace)) == expected
    checkout.native.write_text(LONGER)
    checkout.update_headers()
    workspace.files.refresh()
    assert errors(checkout, workspace) == []


def test_windows_line_ends_change_nothing(prepare):
    checkout = prepare(fallbacks={GLOW: {"since": "TORCH_VERSION_2_1_0"}})
    for path in (checkout.lists, *(checkout.root / HEADERS).glob("*.h")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert (checkout.refusal(), errors(checkout)) == ("", [])


def test_lists_that_cannot_be_read_are_not_passed_in_silence(prepare):
    checkout = prepare()
    checkout.lists.write_text("inductor_fallback_ops = {\n")
    assert "warning[NF632]" in oplens(checkout.root, "check", NATIVE).stdout
    (checkout.root / "old.yaml").write_text(LONGER)
    assert_refused(oplens(checkout.root, "diff", "old.yaml", NATIVE), "fallback_ops.py")


def test_diff_gives_the_remedy_until_it_is_applied(prepare):
    checkout = prepare()
    commit(checkout.root, {NATIVE: TEXT})

    def diff(format_name):
        return oplens(checkout.root, "diff", "--base", "HEAD", NATIVE, "--format", format_name)

    checkout.native.write_text(LONGER)
    for done in (diff("text"), diff("markdown")):
        assert done.returncode == 1
        assert "Refused by the build (1)" in done.stdout
        assert '"new_args": ["gain"]' in done.stdout
    (change,) = json.loads(diff("json").stdout)
    assert (change["backward_compatible"], change["refusal"]["breaks_abi"]) == (True, True)

    checkout.native.write_text(TEXT.replace("CPU: spark", "CPU, CUDA: spark"))
    done = diff("json")
    (change,) = json.loads(done.stdout)
    assert (done.returncode, change["operator"]) == (0, "spark.out")
    assert "`spark` gets a C shim" in change["refusal"]["messages"][0]
    checkout.update_headers()
    assert json.loads(diff("json").stdout)[0]["refusal"] is None


@pytest.mark.parametrize("comment", ["", "  # oplens: ignore[NF631]"])
def test_build_names_the_operator_and_the_whole_remedy(prepare, tmp_path, comment):
    checkout = prepare()
    checkout.native.write_text(LONGER.replace(", Tensor)", f", Tensor){comment}"))
    done = oplens(checkout.root, "build", NATIVE, "--out", tmp_path, XDG_CACHE_HOME=str(tmp_path))
    assert done.returncode == 1
    assert ("torchgen failed" in done.stderr) == bool(comment)
    assert re.search("`glow` gains `gain`.*new_args.*commit the headers", done.stderr)


@pytest.mark.parametrize("version", VERSIONS)
def test_errors_exactly_where_torchgen_refuses_a_seeded_edit(prepare, version):
    verdicts, disagreements = [], []
    for index in count():
        case = make_case(version, SEED, index)
        names = re.findall(r"(?:func: |autogen: |, )(\w+)\.?(\w*)(?=[(,\n])", case.family.text)
        keys = [f"aten.{stem}.{overload or 'default'}" for stem, overload in names]
        # No C shim can take these.
        if re.search(r"\]\??\[|bool\[\]", case.family.text):
            continue
        checkout = prepare(version, case.family.text, keys, keys[:1])
        checkout.native.write_bytes(case.text.encode())
        refusal, found = checkout.refusal(), errors(checkout)
        # Another error may hide a mismatch, and the other generators are not run here.
        others = [each for each in found if each[0] != "NF631"]
        if others and len(others) == len(found):
            continue
        verdicts.append(bool(refusal))
        if bool(found) != bool(refusal):
            disagreements.append(f"{index} {case.edits}\n{case.text}\n{found or refusal[-900:]}")
        if len(verdicts) == COUNT:
            break
    assert not disagreements, "\n\n".join(disagreements)
    assert set(verdicts) == {True, False}
