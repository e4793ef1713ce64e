"""`oplens coverage`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import dialect_of, find_sources
from oplens.cli.terminal import counted, emit, printable, tell
from oplens.engine.errors import UserError
from oplens.engine.markup import code_span
from oplens.operator_coverage import COLUMNS, DEFAULT_TAG, Coverage, coverage_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder or @FILE (default: .)")
    add("--tag", default=DEFAULT_TAG, help=f"list this tag's operators (default: {DEFAULT_TAG})")
    add("--format", choices=_FORMATS, default="text", help="how to print (default: text)")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    sources = find_sources(arguments.paths or ["."], None, workspace, _refuse)
    for source in sources:
        dialect_of(source, workspace)
    paths = [source.path for source in sources]
    paths += [Path(word).absolute() for word in arguments.paths or ["."] if Path(word).is_dir()]
    coverage = coverage_of(arguments.tag, paths, workspace, search=not arguments.paths)
    emit(_FORMATS[arguments.format](coverage, arguments.tag))
    read = (counted(len(coverage.files[column]), f"{column} file") for column in COLUMNS)
    tell(f"From {coverage.native}, {', '.join(read)}")
    return 0


def _refuse(problem: str) -> NoReturn:
    """A table that silently lacks a file would mislead."""
    raise UserError(problem)


def _totals(coverage: Coverage) -> dict[str, int]:
    return {column: sum(row[column] for row in coverage.rows.values()) for column in COLUMNS}


def _cells(coverage: Coverage) -> list[list[str]]:
    rows = coverage.rows
    return [
        ["Operator", *map(str.capitalize, COLUMNS)],
        *(
            [printable(name), *("yes" if row[c] else "-" for c in COLUMNS)]
            for name, row in rows.items()
        ),
        [f"Total of {len(rows)}", *map(str, _totals(coverage).values())],
    ]


def _text(coverage: Coverage, tag: str) -> str:
    rows = _cells(coverage)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _markdown(coverage: Coverage, tag: str) -> str:
    header, *operators, totals = _cells(coverage)
    body = ([code_span(name).replace("|", r"\|"), *marks] for name, *marks in operators)
    rows = (header, ["---"] * len(header), *body, [f"**{each}**" for each in totals])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _json(coverage: Coverage, tag: str) -> str:
    report = {
        "tag": tag,
        "operators": [{"operator": name, **row} for name, row in coverage.rows.items()],
        "totals": {"operators": len(coverage.rows), **_totals(coverage)},
    }
    return json.dumps(report, indent=2) + "\n"


_FORMATS = {"text": _text, "json": _json, "markdown": _markdown}
