"""`oplens coverage`."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import code_beyond, dialect_of, find_sources
from oplens.cli.terminal import emit, printable, tell
from oplens.cli.walking import Walk
from oplens.engine.dialect.dialect import Coverage
from oplens.engine.errors import UserError
from oplens.engine.ide.markup import aligned, code_span
from oplens_grammar.tokens import counted

DEFAULT_TAG = "core"
_TITLES = {"opinfo": "OpInfo"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, a folder or @FILE (default: .)")
    add("--tag", default=DEFAULT_TAG, help=f"list this tag's operators (default: {DEFAULT_TAG})")
    add("--format", choices=_FORMATS, default="text", help="how to print (default: text)")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    walk = Walk(workspace, _refuse)
    sources = find_sources(arguments.paths or ["."], walk)
    sources += code_beyond(sources, walk)
    for source in sources:
        dialect_of(source, workspace)
    paths = [source.path for source in sources]
    paths += [Path(word).absolute() for word in arguments.paths or ["."] if Path(word).is_dir()]
    search = not arguments.paths
    tables = (
        each.coverage(arguments.tag, paths, workspace, search=search) for each in workspace.dialects
    )
    coverage = next(filter(None, tables))
    emit(_FORMATS[arguments.format](coverage, arguments.tag))
    read = (counted(len(coverage.files[column]), f"{column} file") for column in coverage.files)
    tell(f"From {coverage.source}, {', '.join(read)}")
    return 0


def _refuse(problem: str) -> NoReturn:
    """A table that silently lacks a file would mislead."""
    raise UserError(problem)


def _totals(coverage: Coverage) -> dict[str, int]:
    rows = coverage.rows.values()
    return {column: sum(row[column] for row in rows) for column in next(iter(rows))}


def _cells(coverage: Coverage) -> list[list[str]]:
    rows, totals = coverage.rows, _totals(coverage)
    return [
        ["Operator", *(_TITLES.get(column, column.capitalize()) for column in totals)],
        *(
            [printable(name), *("yes" if row[c] else "-" for c in totals)]
            for name, row in rows.items()
        ),
        [f"Total of {len(rows)}", *map(str, totals.values())],
    ]


def _text(coverage: Coverage, tag: str) -> str:
    return "".join(f"{line}\n" for line in aligned(_cells(coverage)))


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
