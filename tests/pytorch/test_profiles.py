"""Profiles against the real torchgens. OPLENS_ALL_RELEASES=1 tries every release."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.environment import profile_of
from oplens.pytorch.profiles import behaviours as b
from oplens.pytorch.profiles.builtin import VERSIONS, builtin
from oplens.pytorch.profiles.facts import SHAPES
from oplens.pytorch.profiles.reader import read_profile
from tests.oracle.judge import judge
from tests.oracle.wheels import torchgen_dir

# Earlier wheels lack autograd's generators, which most tests here import or run.
FIRST_WHOLE = VERSIONS.index("2.1")
RELEASES = (
    VERSIONS[FIRST_WHOLE:] if os.environ.get("OPLENS_ALL_RELEASES") else ("2.1", "2.9", "2.13")
)

IMPORTED = """
import json, re, sys
from torchgen import gen, gen_functionalization_type as fn, model as m
from torchgen import native_function_generation as g
from torchgen.api import cpp, python, types
from torchgen.packaged.autograd import gen_inplace_or_view_type as views, gen_trace_type as trace
from torchgen.packaged.autograd import gen_python_functions as py, gen_variable_type as variable
try:
    from torchgen.aoti import fallback_ops
    shims = [*fallback_ops.inductor_fallback_ops, *getattr(fallback_ops, "aten_shimified_ops", [])]
except ModuleNotFoundError:
    shims = []

tags = gen.parse_tags_yaml(gen.__file__.replace("gen.py", "packaged/ATen/native/tags.yaml"))
def op(func, **keys):
    return m.NativeFunction.from_yaml({"func": func, **keys}, m.Location("", 1), tags)[0]
def locals_of(function, *arguments):
    seen = {}
    sys.setprofile(lambda f, *_: f.f_code is function.__code__ and seen.update(f.f_locals))
    function(*arguments)
    sys.setprofile(None)
    return seen
class Asked(list):
    def __eq__(self, name):
        self.append(name)
modules, glow = Asked(), op("glow(Tensor self) -> Tensor")
for name, predicate in vars(py).items():
    if re.fullmatch("is_py_.*_function", name):
        predicate(type("F", (), {"python_module": modules}))
replay = getattr(views, "emit_view_func", None) or views.emit_view_lambda
sized = op("glow(SymInt[] size) -> Tensor", category_override="dummy")
def signature(f):
    with gen.native_function_manager(f):
        return python.signature(f, pyi=True)
print(json.dumps(dict(
    stub=signature(sized).signature_str_pyi(),
    tags=tags, dispatch_keys=list(m.DispatchKey.__members__), generated_keys=m.dispatch_keys,
    structured_keys=m.STRUCTURED_DISPATCH_KEYS, ufunc_dispatch_keys=m.UFUNC_DISPATCH_KEYS,
    ufunc_keys=list(m.UfuncKey), dtypes=list(m.ScalarType),
    dtype_classes={name: list(dtypes) for name, dtypes in m.DTYPE_CLASSES.items()},
    device_checks=list(m.DeviceCheckType.__members__),
    augmented_assignments=m.AUGMENTED_ASSIGNMENT_NAMES, base_types=list(m.BaseTy.__members__),
    cpp_types={base.name: name for base, name in types.BaseTypeToCppMapping.items()},
    cpp_defaults=cpp.JIT_TO_CPP_DEFAULT,
    cpp_optional=types.OptionalCType(types.BaseCType(types.boolT)).cpp_type().split("<")[0],
    keyword_arguments=locals_of(gen.error_check_native_functions, [glow]).get("EXCLUSION_LIST", []),
    ungrouped_outs=g.OUT_OPS_THAT_DONT_GET_GROUPED_PROPERLY,
    ungrouped_inplace=g.INPLACE_OPS_THAT_DONT_GET_GROUPED_PROPERLY,
    without_out_variant=g.FUNCTIONAL_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT
    + g.MUTABLE_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT,
    not_functionalized=fn.MUTABLE_OPS_NOT_USING_FUNCTIONALIZATION,
    dtype_preserving_outs=getattr(fn, "CUMULATIVE_OUT_OPS_PRESERVING_OUT_DTYPE", []),
    c_shim_operators=shims,
    view_functions=[*views.RETURNS_VIEWS_OF_INPUT, *views.VIEW_FUNCTIONS],
    view_argument_types=[
        t.cpp_type() for t in locals_of(replay, glow, [])["known_view_arg_simple_types"]
    ],
    manual_autograd=trace.MANUAL_AUTOGRAD,
    no_derivative_needed=variable.DONT_REQUIRE_DERIVATIVE, python_modules=modules,
    autograd_keys=m.AUTOGRAD_KEYS,
    foreach_without_derivative=variable._foreach_ops_without_differentiability_info,
    foreach_of_other_arity=variable._foreach_ops_with_different_arity,
    foreach_with_inplace_reference=sys.modules["torchgen.api.autograd"]._foreach_with_inplace_ref,
    python_skipped_names=[pattern.pattern[1:-1] for pattern in py.SKIP_PYTHON_BINDINGS],
    python_skipped_signatures=py.SKIP_PYTHON_BINDINGS_SIGNATURES,
    python_return_types=python.SUPPORTED_RETURN_TYPES,
), default=lambda value: list(value) if isinstance(value, set) else str(value)))
"""


def facts(profile):
    return {name: getattr(profile, name) for name in SHAPES}


@pytest.mark.parametrize("release", RELEASES)
def test_profiles_equal_the_imported_torchgen(release):
    root = torchgen_dir(release)
    imported = json.loads(subprocess.check_output([sys.executable, "-c", IMPORTED], cwd=root))
    stub, profile = imported.pop("stub"), builtin(release)
    expected = {name: SHAPES[name](value) for name, value in imported.items()}
    assert facts(profile) == expected | {"behaviours": profile.behaviours}
    assert facts(read_profile(root, Files())) == facts(profile)
    assert (b.DUMMY_CATEGORY in profile.behaviours) == ("requires_grad" not in stub), stub


@pytest.mark.parametrize("release", VERSIONS[:FIRST_WHOLE])
def test_a_wheel_without_autograd_reads_as_its_profile(release):
    assert facts(read_profile(torchgen_dir(release), Files())) == facts(builtin(release))


def entry(func, *lines, key="CompositeExplicitAutograd"):
    dispatch = ["dispatch:", f"  {key}: kernel"] if key else []
    return "\n  ".join([f"- func: {func}", *lines, *dispatch]) + "\n"


def view(argument, name="glow", copy=None, alias="a", shape=""):
    return entry(f"{name}(Tensor({alias}) self, {argument}) -> Tensor(a){shape}") + entry(
        f"{copy or name + '_copy'}(Tensor self, {argument}) -> Tensor{shape}",
        "tags: view_copy",
        key="CompositeExplicitAutogradNonFunctional",
    )


GLOW = "glow(Tensor self) -> Tensor"
GLOW_OUT = "glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
ACCEPTED_WITH = {
    b.SPACED_DEFAULTS: entry('glow(Tensor self, str mode="a b") -> Tensor'),
    b.OPTIONAL_TENSOR_RETURNS: entry("glow_backward(Tensor self) -> (Tensor, Tensor?)"),
    b.AUTOGEN_FROM_MUTABLE: entry("glow_(Tensor(a!) self, Tensor(b!) x) -> Tensor(a!)")
    + entry("glow(Tensor self, Tensor(b!) x) -> Tensor", "autogen: glow_functional, glow.out"),
    b.INVERSE_VIEWS: view("int dim", "glow_inverse", "glow_scatter"),
    b.STRING_VIEW_ARGUMENTS: view("str mode"),
    b.UNFUNCTIONALIZED_BY_BASE_NAME: entry("resize_.glow(Tensor(a!) self) -> Tensor(a!)"),
    b.SET_IS_NOT_A_VIEW: entry(
        "set_.glow(Tensor(a!) self) -> Tensor(a!)",
        "tags: inplace_view",
        "autogen: set.glow, set.glow_out",
    ),
}
REFUSED_WITH = {
    b.KEYWORD_ARGUMENTS_REFUSED: entry("glow(Tensor self, float lambda) -> Tensor"),
    b.CONST_REF_OUT_REFUSED: entry(GLOW)
    + entry(GLOW_OUT, "use_const_ref_for_mutable_tensors: True"),
    b.SPACED_PRECOMPUTED_REFUSED: entry(GLOW, "structured_delegate: glow.out", key=None)
    + entry(GLOW_OUT, "structured: True", "precomputed:", "- a b -> int c", key="CPU"),
    b.QUALIFIED_NAMES: entry(GLOW, "autogen: ::glow"),
    b.C_SHIMS_FOR_ALL: entry("glow_backward(Tensor self, int[][] sizes) -> Tensor"),
    b.CORE_COMPOSITES_GROUPED: entry("glow(Tensor self) -> int", "tags: core", key=None),
    b.SCALAR_VIEW_ARGUMENTS_REFUSED: view("Scalar by"),
    b.LIST_VIEWS_REPLAYED: view("float by", "split", alias="a -> *", shape="[]"),
    b.VIEW_FUNCTION_CLASSES: entry("expand(Tensor self) -> (Tensor, int)", "python_module: art"),
}


@pytest.mark.parametrize("release", RELEASES)
def test_behaviours_foretell_the_generators(release):
    has = builtin(release).behaviours
    expected = {name: name in has for name in ACCEPTED_WITH}
    expected |= {name: name not in has for name in REFUSED_WITH}
    verdicts = {name: judge(release, text) for name, text in (ACCEPTED_WITH | REFUSED_WITH).items()}
    assert {n: v for n, v in verdicts.items() if v.accepted != expected[n]} == {}


def test_every_behaviour_tells_releases_apart():
    for name in b.MARKERS:
        assert {name in builtin(release).behaviours for release in VERSIONS} == {True, False}, name


@pytest.mark.parametrize("spelling", ["2.9", "2.9.1", "v2.9.1+cu128", "2.9.0a0+git1f2e"])
def test_a_version_names_its_release(spelling):
    assert builtin(spelling) is builtin("2.9")


@pytest.mark.parametrize("spelling", ["", "2", "1.11", "2.99", "latest"])
def test_an_unknown_version_names_the_range(spelling):
    with pytest.raises(UserError, match=r"1\.12 to 2\.14"):
        builtin(spelling)


@pytest.fixture
def checkout(tmp_path):
    root, package = tmp_path / "pytorch", torchgen_dir("2.9") / "torchgen"
    skip = shutil.ignore_patterns("packaged", "templates", "__pycache__", "*.yaml")
    shutil.copytree(package, root / "torchgen", ignore=skip)
    shutil.copytree(package / "packaged/autograd", root / "tools/autograd", ignore=skip)
    write(root / "aten/src/ATen/native/tags.yaml", "- tag: shiny\n  desc: |\n    - tag: no\n")
    write(root / "version.txt", "2.9.0a0\n")
    return root


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    write(path, text.replace(old, new, 1))


def profile_for(path, files, **settings):
    workspace = Host(DIALECTS, Settings(**settings))
    workspace.files = files
    return profile_of(path, workspace)


def of_checkout(root, files=None):
    return profile_for(root / "aten/src/ATen/native/native_functions.yaml", files or Files())


def differences(root):
    released = facts(builtin("2.9")) | {"tags": {"shiny"}}
    return {k: v for k, v in facts(of_checkout(root)).items() if v != released[k]}


def test_a_checkout_is_read(checkout):
    profile = of_checkout(checkout)
    assert (profile.version, profile.torchgen) == ("2.9", checkout)
    assert profile.tags_file == checkout / "aten/src/ATen/native/tags.yaml"
    assert differences(checkout) == {}


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_developers_additions_are_seen(checkout, start, line_end):
    model, types = checkout / "torchgen/model.py", checkout / "torchgen/api/types/types.py"
    edit(model, "    FPGA = auto()\n", "    FPGA = auto()\n# été\n    Glow = auto()\n")
    edit(model, "    DimVector = auto()\n", "    DimVector = auto()\n    Hue = auto()\n")
    edit(
        model,
        "\nclass ScalarType(",
        "\nif on:\n  dispatch_keys += [DispatchKey.Glow]\nclass ScalarType(",
    )
    edit(types, "\nScalarTypeToCpp", "\nhueT = BaseCppType('art', 'Hue')\nScalarTypeToCpp")
    edit(types, "    BaseTy.int: longT,", "    BaseTy.int: longT,\nBaseTy.Hue: hueT,")
    generation = checkout / "torchgen/native_function_generation.py"
    edit(generation, "\ndef ", "\nMUTABLE_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT.append('glow')\ndef ")
    edit(checkout / "tools/autograd/gen_python_functions.py", '== "fft"', 'in ("fft", "art")')
    edit(checkout / "torchgen/gen.py", "keyword.kwlist", "()")
    for path in checkout.rglob("*.py"):
        write(path, start + path.read_text("utf-8").replace("\n", line_end))
    old, new = builtin("2.9"), differences(checkout)
    assert new.pop("cpp_types") == old.cpp_types | {"Hue": "art::Hue"}
    assert {name: set(value) ^ set(getattr(old, name)) for name, value in new.items()} == {
        "behaviours": {b.KEYWORD_ARGUMENTS_REFUSED},
        "dispatch_keys": {"Glow"},
        "generated_keys": {"Glow"},
        "base_types": {"Hue"},
        "without_out_variant": {"glow"},
        "not_functionalized": {"glow"},
        "python_modules": {"art"},
    }


@pytest.mark.parametrize(
    "value",
    ["[DispatchKey.CPU,", "[DispatchKey.Glo]", "keys()", "7", "'CPU'", "dispatch_keys", "[" * 500,
     "[DispatchKey.CPU]" + "\ndispatch_keys += dispatch_keys" * 99, "[open('ran', 'w')]"],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_a_half_edited_fact_alone_falls_back(checkout, value):
    model = checkout / "torchgen/model.py"
    edit(model, "\ndispatch_keys = [", f"\ndispatch_keys = {value}\nunused = [")
    edit(model, "    Generic = auto()", "    Generic = auto()\n    Glow = auto()")
    assert differences(checkout) == {"ufunc_keys": (*builtin("2.9").ufunc_keys, "Glow")}


@pytest.mark.parametrize("versioned", [True, False])
def test_missing_and_damaged_files_fall_back_on_the_nearest_release(checkout, versioned):
    if not versioned:
        (checkout / "version.txt").unlink()
    shutil.rmtree(checkout / "tools")
    write(checkout / "torchgen/gen_functionalization_type.py")
    (checkout / "torchgen/gen.py").write_bytes(b"\xff")
    write(checkout / "aten/src/ATen/native/tags.yaml", "- tag: [")
    assert set(differences(checkout)) == {"tags"}
    assert of_checkout(checkout).tags >= builtin("2.9").tags


def test_the_profile_is_one_object_until_a_fact_changes(checkout):
    files, model = Files(), checkout / "torchgen/model.py"
    first = of_checkout(checkout, files)
    edit(model, "class BaseTy(", "# A remark.\nclass BaseTy(")
    assert files.refresh()
    assert of_checkout(checkout, files) is first
    edit(model, "    FPGA = auto()\n", "    Glow = auto()\n")
    assert files.refresh()
    assert "Glow" in of_checkout(checkout, files).dispatch_keys


def install(folder, version="2.5.1+cpu"):
    write(folder / "torchgen/native_function_generation.py")
    write(folder / "torch/version.py", f"__all__ = []\n__version__ = '{version}'\n")
    return folder


def environment(prefix, packages="lib/python3.12/site-packages", program="bin/python"):
    write(prefix / "pyvenv.cfg", "home = /nowhere/bin\n")
    (prefix / packages).mkdir(parents=True)
    return write(prefix / program), prefix / packages


def test_search_order(tmp_path, monkeypatch):
    def found(path=tmp_path / "ops.yaml", **options):
        return profile_for(path, Files(), **options)

    python, chosen = environment(tmp_path / "chosen")
    given, holder = install(tmp_path / "given"), install(tmp_path / "holder")
    inside = holder / "torchgen/packaged/ops.yaml"
    install(chosen)
    own = install(tmp_path / "own")
    monkeypatch.setattr("site.getsitepackages", lambda: [str(own)])
    monkeypatch.setattr("site.ENABLE_USER_SITE", False)
    active = install(environment(tmp_path / "active")[1])
    conda = install(tmp_path / "conda/lib/python3.11/site-packages")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))

    assert found(inside, torchgen=given, torch_version="2.3") is builtin("2.3")
    assert found(inside, torchgen=given, python=python).torchgen == given
    assert found(inside, torchgen=given / "torchgen").torchgen == given
    assert found(inside, python=python).torchgen == holder
    assert found(python=python).torchgen == chosen
    assert found(python=python).base_types == builtin("2.5").base_types
    assert found().torchgen == active
    monkeypatch.delenv("VIRTUAL_ENV")
    assert found().torchgen == conda
    monkeypatch.delenv("CONDA_PREFIX")
    assert found().torchgen == own
    shutil.rmtree(own)
    assert found() is builtin(VERSIONS[-1])


@pytest.mark.parametrize("kind", ["windows", "path file", "import hook", "system packages"])
def test_kinds_of_installation(tmp_path, kind):
    layout = ("Lib/site-packages", "Scripts/python.exe") if kind == "windows" else ()
    python, packages = environment(tmp_path / "env", *layout)
    root = packages if kind == "windows" else tmp_path / "my base/lib/python3.12/site-packages"
    if kind == "path file":
        write(packages / "easy-install.pth", f"import os\r\n{root}\r\n")
    elif kind == "import hook":
        origin = {"url": root.as_uri(), "dir_info": {"editable": True}}
        write(packages / "torch-2.5.0a0.dist-info/direct_url.json", json.dumps(origin))
    elif kind == "system packages":
        config = f"home = {tmp_path}/my base/bin\ninclude-system-site-packages = true\n"
        write(tmp_path / "env/pyvenv.cfg", config)
    assert profile_for(tmp_path / "ops.yaml", Files(), python=python).torchgen is None
    install(root)
    assert profile_for(tmp_path / "ops.yaml", Files(), python=python).torchgen == root


def test_an_unrelated_torchgen_is_passed_over(tmp_path):
    python, packages = environment(tmp_path / "env")
    write(packages / "torchgen/__init__.py")
    write(packages / "torchgen/model.py")
    assert profile_for(packages / "ops.yaml", Files(), python=python) is builtin(VERSIONS[-1])
    with pytest.raises(UserError, match="does not hold PyTorch's torchgen"):
        profile_for(tmp_path / "ops.yaml", Files(), torchgen=packages)


@pytest.mark.parametrize("option", ["torchgen", "python"])
def test_a_missing_path_is_named(tmp_path, option):
    with pytest.raises(UserError, match="absent"):
        profile_for(tmp_path / "ops.yaml", Files(), **{option: tmp_path / "absent"})
