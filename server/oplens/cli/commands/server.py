"""`oplens server`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stdio", action="store_true", help="changes nothing; many editors pass it"
    )


def run(arguments: Namespace) -> int:
    from oplens.lsp.server import serve

    return serve()
