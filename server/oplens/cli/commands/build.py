"""`oplens build`."""

from __future__ import annotations

import asyncio
import gc
import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from oplens.cli.building import BuildRun
from oplens.cli.interrupting import run_until_interrupted
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import declaring_source, dialect_of
from oplens.cli.terminal import complain, tell
from oplens.engine.build.builder import FLAGS, BuildOptions
from oplens.engine.errors import UserError
from oplens.engine.workspace.files import stamp_of

_POLL_SECONDS = 0.1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the file to generate from")
    add("--out", metavar="DIR", help="where to write (default: a cache folder for this file)")
    add(
        "--only",
        action="append",
        default=[],
        metavar="OP",
        help="write just this operator's headers, in DIR/ops/; may be repeated",
    )
    add("--watch", action="store_true", help="build again whenever an input is saved")
    add("--force", action="store_true", help="build even if the output is up to date")
    add("--verbose", action="store_true", help="list every file, and show the generator's output")
    group = parser.add_argument_group("generator options")
    for flag, summary in FLAGS.items():
        if flag in BuildOptions().flags:
            group.add_argument(
                f"--{flag}", dest=flag, action=BooleanOptionalAction, default=True, help=summary
            )
        else:
            group.add_argument(f"--{flag}", dest=flag, action="store_true", help=summary)
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    source = declaring_source(arguments.file, workspace)
    dialect = dialect_of(source, workspace)
    builder = dialect.builder(source.path, workspace)
    if builder is None:
        raise UserError(f"{source.name}: nothing is generated from a {dialect.title}")
    out = None if arguments.out is None else Path(os.path.abspath(arguments.out))
    options = BuildOptions(out, frozenset(flag for flag in FLAGS if getattr(arguments, flag)))
    job = BuildRun(source, workspace, builder, options, arguments.only, arguments.verbose)
    return run_until_interrupted(_run(job, arguments))


async def _run(job: BuildRun, arguments: Namespace) -> int:
    try:
        if arguments.watch:
            await _watch(job, arguments.force)
        return await job.once(force=arguments.force)
    finally:
        await job.builder.close()


async def _watch(job: BuildRun, force: bool) -> None:
    """Until it is cancelled. A save replaces the running build."""
    gc.enable()
    await job.builder.prepare(job.options)
    inputs = job.builder.inputs()
    while True:
        seen = _stamps(inputs)
        build = asyncio.create_task(_then_wait(job, force))
        try:
            while (now := _stamps(inputs)) == seen:
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            build.cancel()
            await asyncio.wait([build])
        # An editor may save in several steps.
        while now != seen:
            await asyncio.sleep(_POLL_SECONDS / 4)
            seen, now = now, _stamps(inputs)
        job.workspace.files.refresh()
        force = False
        with suppress(UserError):
            inputs = job.builder.inputs()


async def _then_wait(job: BuildRun, force: bool) -> None:
    try:
        await job.once(force=force)
    except UserError as error:
        complain(str(error))
    tell("Watching for changes; press Ctrl-C to stop.")


def _stamps(paths: Sequence[Path]) -> list[object]:
    return list(map(stamp_of, paths))
