"""What a checkout says about its C shims: the lists, the headers and what its torchgen can do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.digests import digest
from oplens.engine.workspace.files import Files
from oplens.pytorch.kernels.roots import checkout_top
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.profiles.source import Module, Unreadable
from oplens.pytorch.recognition import NATIVE_FILE
from oplens_grammar.text import Span

LISTS = "torchgen/aoti/fallback_ops.py"
HEADERS = "torch/csrc/inductor/aoti_torch/generated"
ANY_DEVICE = "aten"
"""Stands for a device in the header whose functions go through the dispatcher."""

_GENERATOR, _MAIN, _VERSION = "torchgen/gen_aoti_c_shim.py", "torchgen/gen.py", "version.txt"
_DEVICES = ("CPU", "CUDA", "MPS", "XPU", ANY_DEVICE)
_DECLARATION = re.compile(
    r"^(?:#if TORCH_FEATURE_VERSION >= (\w+)\r?\n)?"
    r"AOTI_TORCH_EXPORT AOTITorchError (aoti_torch_[a-z]+_(\w+))\((.*)\);",
    re.MULTILINE,
)
_SINCE = re.compile(r"TORCH_VERSION_\d+_\d+_\d+")


class Version(NamedTuple):
    """One of an operator's C functions."""

    number: int
    name: str
    """Without `aoti_torch_` and the device."""
    new_arguments: tuple[str, ...]
    since: str | None


class Listing(NamedTuple):
    """An entry of one of the lists."""

    key: str
    """Such as `aten.glow.default`."""
    operator: str
    devices: tuple[str, ...]
    versions: tuple[Version, ...]
    """Newest first. Empty if torchgen refuses the way in which they are written."""


class Declaration(NamedTuple):
    parameters: tuple[str, ...]
    since: str | None
    where: Location


class Declared(NamedTuple):
    device: str
    version: Version
    declaration: Declaration


@dataclass(frozen=True, eq=False)
class Shims:
    """Compared by identity."""

    root: Path
    lists_text: str
    listings: tuple[Listing, ...]
    declared: Mapping[str, Mapping[str, Declaration]]
    """By device, then by the name of the version."""
    c_types: Mapping[str, str]
    has_versions: bool
    since: str | None
    """The checkout's own version macro, where versions carry one."""
    passes_defaults: bool
    """If not, an old version passes `std::nullopt` for each argument that it lacks."""
    regenerate: str
    """The advice that ends every remedy."""
    digest: str
    """Stands for all that it was read from."""

    def declared_for(self, listing: Listing) -> list[Declared]:
        return [
            Declared(device, version, declaration)
            for device in listing.devices
            for version in listing.versions
            if (declaration := self.declared[device].get(version.name))
        ]

    def where_listed(self, listing: Listing) -> Location | None:
        found = re.search(rf"""["']{re.escape(listing.key)}["']""", self.lists_text)
        return Location(self.root / LISTS, Span(*found.span())) if found else None


def header_name(device: str) -> str:
    return f"c_shim_{device.lower()}.h"


def shims_for(path: Path, profile: Profile, files: Files) -> Shims | None:
    """Those of the checkout whose build reads this very file, if it has any headers.

    The same object for as long as the files stay the same. Raises Unreadable.
    """
    root = files.derived(("c shim checkout", path), lambda: _checkout_of(path, files))
    if root is None:
        return None
    texts = tuple(files.buffer(each).text if files.exists(each) else None for each in _paths(root))
    has_headers = any(text is not None for text in texts[-len(_DEVICES) :])
    return _read(root, profile.base_types, texts) if has_headers else None


def _checkout_of(path: Path, files: Files) -> Path | None:
    roots = (checkout_top(each) for each in files.spellings(path) if each.name == NATIVE_FILE)
    return next((root for root in roots if root and files.exists(root / LISTS)), None)


@lru_cache(maxsize=4)
def _paths(root: Path) -> tuple[Path, ...]:
    headers = (f"{HEADERS}/{header_name(device)}" for device in _DEVICES)
    return tuple(root / name for name in (LISTS, _GENERATOR, _MAIN, _VERSION, *headers))


@lru_cache(maxsize=4)
def _read(root: Path, base_types: tuple[str, ...], texts: tuple[str | None, ...]) -> Shims:
    lists, generator, main, version = (text or "" for text in texts[:4])
    verified = {"CPU", "CUDA", *re.findall(r"aoti_backends\.add\(DispatchKey\.(\w+)\)", main)}
    if "aten_shimified_ops" in generator:
        verified.add(ANY_DEVICE)
    # torchgen passes over a header that is missing.
    declared = {
        device: _declarations(text, path)
        for device, path, text in zip(_DEVICES, _paths(root)[4:], texts[4:], strict=True)
        if device in verified and text is not None
    }
    has_since = '"since"' in generator
    fallbacks = _constant(LISTS, lists, "inductor_fallback_ops")
    devices = tuple(each for each in declared if each != ANY_DEVICE)
    listings = list(_listings(fallbacks, devices, has_since))
    if ANY_DEVICE in declared:
        dispatched = _constant(LISTS, lists, "aten_shimified_ops")
        listings += _listings(dispatched, (ANY_DEVICE,), has_since)
    release = re.search(r"\d+\.\d+\.\d+", version)
    since = "TORCH_VERSION_" + (release[0].replace(".", "_") if release else "X_Y_Z")
    needs_flag = "XPU" in declared and "options.xpu or options.update_aoti_c_shim" not in main
    command = "python -m torchgen.gen --update-aoti-c-shim" + (" --xpu" if needs_flag else "")
    return Shims(
        root,
        lists,
        tuple(listings),
        declared,
        c_types=dict(_constant(_GENERATOR, generator, "base_type_to_c_type", BaseTy=base_types)),
        has_versions=isinstance(fallbacks, dict),
        since=since if has_since else None,
        passes_defaults="default_expr" in generator,
        regenerate=f"run `{command}` and commit the headers",
        digest=digest(base_types, texts),
    )


def _constant(file: str, text: str, name: str, **imported: object) -> dict[Any, Any] | list[Any]:
    try:
        value = Module(text, imported.__getitem__).value(name)
    except (KeyError, Unreadable):
        value = None
    if not isinstance(value, dict | list):
        raise Unreadable(f"cannot read `{name}` in {file}; it must be plain data, in valid Python")
    return value


def _declarations(text: str, path: Path) -> dict[str, Declaration]:
    return {
        found[3]: Declaration(
            tuple(found[4].split(", ")) if found[4] else (),
            found[1],
            Location(path, Span(*found.span(2))),
        )
        for found in _DECLARATION.finditer(text)
    }


def _listings(
    entries: dict[Any, Any] | list[Any], devices: tuple[str, ...], has_since: bool
) -> Iterator[Listing]:
    table = entries if isinstance(entries, dict) else {str(key): {} for key in entries}
    for key, details in table.items():
        if found := re.fullmatch(r"aten\.(\w+)\.(\w+)", str(key)):
            operator = found[1] if found[2] == "default" else f"{found[1]}.{found[2]}"
            versions = _versions(operator.replace(".", "_"), details, has_since)
            yield Listing(key, operator, devices, versions)


def _versions(name: str, details: object, has_since: bool) -> tuple[Version, ...]:
    if not isinstance(details, dict):
        return ()
    versions = {1: Version(1, name, (), details.get("since"))}
    for label, value in details.items():
        if has_since and label == "since":
            continue
        found = re.fullmatch(r"v(\d{1,9})", str(label))
        if not found or int(found[1]) in versions or (has_since and not isinstance(value, dict)):
            return ()
        number = int(found[1])
        names, since = (
            (value.get("new_args", []), value.get("since")) if has_since else (value, None)
        )
        if isinstance(names, int) or (has_since and not isinstance(names, list)):
            return ()
        versions[number] = Version(number, f"{name}_v{number}", tuple(map(str, names)), since)
    stamps = [each.since for each in versions.values() if each.since is not None]
    is_valid = all(_SINCE.fullmatch(str(each)) for each in stamps)
    return tuple(sorted(versions.values(), reverse=True)) if is_valid else ()
