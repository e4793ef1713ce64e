"""A folder of small, invented torch wheels, and a pip that sees nothing else."""

import os
import zipfile

NATIVE = "torchgen/packaged/ATen/native/native_functions.yaml"
KERNEL_FILE = (
    "- op: {}.out\n  kernels:\n    - arg_meta: null\n      kernel_name: lantern::glow_out\n"
)
# Any import of the wheel's code leaves this file in the folder above the wheels.
RAN = "ran"


def write_wheel(root, version, operator="glow", tag="py3-none-macosx_11_0_arm64", changes=None):
    """`changes` adds files or, with None, takes them away."""
    trap = f"open({str(root / RAN)!r}, 'w')\n"
    info = f"torch-{version}.dist-info"
    files = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
        "Requires-Dist: lantern\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        "torch/__init__.py": trap,
        "torch/version.py": f"__version__ = '{version}'\n{trap}",
        "torchgen/__init__.py": trap,
        "torchgen/gen_backend_stubs.py": trap,
        NATIVE: f"- func: {operator}(Tensor self) -> Tensor\n"
        f"- func: {operator}.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n",
    } | (changes or {})
    path = root / "wheels" / f"torch-{version}-{tag}.whl"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            if text is not None:
                wheel.writestr(name, text)
    return path


def use_local_wheels(root, monkeypatch):
    """Also gives the test a cache and a folder for temporary files of its own."""
    for name in [each for each in os.environ if each.startswith("PIP_")]:
        monkeypatch.delenv(name)
    for name in ("wheels", "temporary"):
        (root / name).mkdir(exist_ok=True)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(root / "wheels"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(root / "cache"))
    monkeypatch.setenv("TMPDIR", str(root / "temporary"))


def stored(root):
    return sorted(each.name for each in (root / "cache/oplens/torchgen").glob("*"))


def use_silent_index(listener, monkeypatch):
    """pip then waits on a socket of the test's own, until it is stopped."""
    listener.settimeout(30)
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{listener.getsockname()[1]}/simple")
