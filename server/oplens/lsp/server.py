"""The entry point of `oplens server`."""

from __future__ import annotations

import asyncio
import gc


def serve() -> int:
    """Speaks LSP on standard input and output until the client leaves. Returns the exit code."""
    # These imports create a great many objects and no garbage.
    gc.disable()
    from oplens.lsp.wire import lazy_types

    lazy_types.load()

    from oplens.dialects import DIALECTS
    from oplens.lsp.build import commands
    from oplens.lsp.handlers import actions, formatting, reading, rename, stubs
    from oplens.lsp.session import Session

    session = Session(DIALECTS)
    for handlers in (reading, commands, actions, formatting, rename, stubs):
        handlers.register(session)
    gc.freeze()
    gc.enable()
    return asyncio.run(session.run())
