"""The general YAML tools that oplens is measured beside."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import BenchmarkError
from benchmarks.client import Server
from tests.oracle.wheels import download_cache

YAML_SERVER = "yaml-language-server"
_VERSION = "2.0.0"
# Without these two catalogues it makes no network request. Its telemetry only goes to the client.
_SETTINGS = {
    "yaml": {"schemaStore": {"enable": False}, "kubernetesCRDStore": {"enable": False, "url": ""}},
    "redhat": {"telemetry": {"enabled": False}},
}
YAMLLINT = [
    sys.executable,
    "-m",
    "yamllint",
    "-d",
    "{extends: relaxed, rules: {line-length: disable}}",
]


def yaml_server() -> Server:
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        raise BenchmarkError(f"{YAML_SERVER} needs Node 22 and npm on the PATH")
    home = download_cache() / f"{YAML_SERVER}-{_VERSION}"
    if not home.is_dir():
        _install(npm, home)
    script = home / "node_modules" / YAML_SERVER / "bin" / YAML_SERVER
    return Server([node, str(script), "--stdio"], configuration=_SETTINGS)


def _install(npm: str, home: Path) -> None:
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent) as staging:
        prefix = Path(staging, "package")
        command = [npm, "install", "--prefix", str(prefix), "--ignore-scripts", "--no-audit"]
        done = subprocess.run(
            [*command, f"{YAML_SERVER}@{_VERSION}"], capture_output=True, text=True
        )
        if done.returncode:
            raise BenchmarkError(f"npm could not install {YAML_SERVER}:\n{done.stderr.strip()}")
        prefix.rename(home)
