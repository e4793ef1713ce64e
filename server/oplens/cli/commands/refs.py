"""`oplens refs`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path

from oplens.cli.operator_lookup import add_operator_arguments, look_up
from oplens.cli.options import open_workspace
from oplens.cli.outcome import Region, place_in, short_name
from oplens.cli.terminal import emit, painted, printable, tell
from oplens.engine.ide.features import Features
from oplens_grammar.tokens import counted

_MOST_SOURCE_CHARACTERS = 120

_ByKind = dict[str, list[Region]]


def add_arguments(parser: ArgumentParser) -> None:
    add_operator_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    # With no FILE, the declaration may be an installed one, and the project is the one here.
    folder = None if arguments.file else Path.cwd()
    found = look_up(arguments, Features.places, "list of places", folder, workspace=workspace)
    by_kind: _ByKind = {}
    buffer_of = cache(workspace.files.glance)
    for (path, span), _, kind in found:
        if buffer := buffer_of(path):
            by_kind.setdefault(kind, []).append(place_in(short_name(path), buffer, span))
        else:
            tell(f"{short_name(path)} names it, but cannot be read as UTF-8")
    for places in by_kind.values():
        places.sort()
    emit(_as_json(by_kind) if arguments.format == "json" else _as_text(by_kind))
    paths = [place.path for places in by_kind.values() for place in places]
    tell(f"{counted(len(paths), 'place')} in {counted(len(set(paths)), 'file')}")
    return 0


def _as_text(by_kind: _ByKind) -> str:
    sections = []
    for kind, places in by_kind.items():
        lines = [painted("1", f"{kind} ({len(places)})")]
        for place in places:
            source = " ".join(place.source.split())
            if len(source) > _MOST_SOURCE_CHARACTERS:
                source = source[: _MOST_SOURCE_CHARACTERS - 3] + "..."
            lines.append(printable(f"  {place}: {source}"))
        sections.append("\n".join(lines) + "\n")
    return "\n".join(sections)


def _as_json(by_kind: _ByKind) -> str:
    objects = [
        {"kind": kind, "path": place.path, **place.as_json()}
        for kind, places in by_kind.items()
        for place in places
    ]
    return json.dumps(objects, indent=2) + "\n"
