"""Parts of released torch wheels, kept in a download cache outside the project."""

import fcntl
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASES = {
    "1.12": "1.12.1",
    "1.13": "1.13.1",
    "2.0": "2.0.1",
    "2.1": "2.1.2",
    "2.2": "2.2.2",
    "2.3": "2.3.1",
    "2.4": "2.4.1",
    "2.5": "2.5.1",
    "2.6": "2.6.0",
    "2.7": "2.7.1",
    "2.8": "2.8.0",
    "2.9": "2.9.1",
    "2.10": "2.10.0",
    "2.11": "2.11.0",
    "2.12": "2.12.0",
    "2.13": "2.13.0",
    "2.14": "2.14.1",
}

# The macOS wheels are the smallest, and torchgen is the same pure Python in all of them.
_PIP_DOWNLOAD = [
    *("-m", "pip", "download", "--quiet", "--no-input", "--no-deps", "--only-binary", ":all:"),
    *("--python-version", "3.10", "--platform", "macosx_14_0_arm64"),
]


class DownloadError(RuntimeError):
    """A wheel could not be fetched or read."""


def torchgen_dir(version: str) -> Path:
    """The folder that holds the `torchgen` package of a release such as "2.13"."""
    return _unpacked(version, "torchgen").parent


def include_dir(version: str) -> Path:
    """The release's C++ headers: the folder that holds `ATen` and `c10`."""
    return _unpacked(version, "torch/include")


def packaged_text(version: str, name: str) -> str:
    """The release's own `native_functions.yaml`, `tags.yaml` or `derivatives.yaml`."""
    folder = "autograd" if name == "derivatives.yaml" else "ATen/native"
    return (torchgen_dir(version) / "torchgen/packaged" / folder / name).read_text("utf-8")


def packages_autograd(version: str) -> bool:
    """Whether the wheel has autograd's generators and `derivatives.yaml`, as from 2.1."""
    return (torchgen_dir(version) / "torchgen/packaged/autograd").is_dir()


def download_cache() -> Path:
    return Path(os.environ.get("OPLENS_TEST_CACHE") or "~/.cache/oplens-tests").expanduser()


def _unpacked(version: str, member: str) -> Path:
    if version not in RELEASES:
        raise ValueError(f"no release {version!r}; choose from {', '.join(RELEASES)}")
    return unpacked("torch", RELEASES[version], member)


def unpacked(project: str, release: str, member: str) -> Path:
    """A folder of a project's wheel."""
    home = download_cache().resolve() / f"{project}-{release}"
    target = home / member
    if not target.is_dir():
        with _locked(home):
            if not target.is_dir():
                _extract(_wheel(project, release), member, home)
    return target


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _extract(wheel: Path, member: str, home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home) as staging:
        try:
            with zipfile.ZipFile(wheel) as archive:
                names = [name for name in archive.namelist() if name.startswith(f"{member}/")]
                archive.extractall(staging, names)
        except zipfile.BadZipFile as error:
            raise DownloadError(f"{wheel} is damaged; delete it and run again") from error
        (home / member).parent.mkdir(exist_ok=True)
        Path(staging, member).rename(home / member)


def _wheel(project: str, release: str) -> Path:
    folder = download_cache() / "wheels"
    folder.mkdir(exist_ok=True)
    if cached := next(folder.glob(f"{project}-{release}-*.whl"), None):
        return cached
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        command = [sys.executable, *_PIP_DOWNLOAD, "--dest", staging, f"{project}=={release}"]
        pip = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if pip.returncode != 0:
            raise DownloadError(
                f"pip could not download {project} {release}. Check the connection to your "
                f"package index, or put the wheel in {folder}.\n{pip.stderr.strip()}"
            )
        (wheel,) = Path(staging).glob("*.whl")
        return wheel.rename(folder / wheel.name)
