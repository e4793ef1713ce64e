"""Tells the client how one file's build stands: `oplens/status`, and when to ask for lenses."""

from __future__ import annotations

from typing import Literal

from oplens.engine.build.builder import Written
from oplens.engine.build.driver_builder import UP_TO_DATE
from oplens.engine.dialect.dialect import Toolchain
from oplens.lsp.wire.protocol import Connection

STATUS = "oplens/status"

State = Literal["idle", "building", "succeeded", "failed", "skipped", "cancelled", "unavailable"]


class BuildStatus:
    def __init__(self, connection: Connection, uri: str) -> None:
        self.uri = uri
        self.toolchain: Toolchain | None = None
        self.can_build = False
        self.on_save = False
        self.state: State = "idle"
        self.message = ""
        self._connection = connection
        self._sent: dict[str, object] | None = None
        self._lenses = False, False

    @property
    def has_lenses(self) -> bool:
        return self.can_build or self.on_save

    @property
    def is_up_to_date(self) -> bool:
        """The last build was skipped because it had nothing to do."""
        return self.message == UP_TO_DATE.reason

    @property
    def refreshes_lenses(self) -> bool:
        return bool(self._connection.capability("workspace.code_lens.refresh_support"))

    def set(self, state: State, message: str) -> None:
        self.state, self.message = state, message
        self.send()

    def send(self, written: Written | None = None) -> None:
        """Only what is news."""
        if not self._connection.protocol.serving:
            return
        lenses = self.has_lenses, self.state == "building"
        if lenses != self._lenses and self.refreshes_lenses:
            self._connection.workspace_code_lens_refresh(None)
        self._lenses = lenses
        tools = self.toolchain
        params: dict[str, object] = {
            "uri": self.uri,
            "framework": tools.framework if tools else None,
            "version": (tools.version or None) if tools else None,
            "source": str(tools.source) if tools and tools.source else None,
            "fit": tools.fit if tools else None,
            "canBuild": self.can_build,
            "onSave": self.on_save,
            "state": self.state,
            "message": self.message,
            "upToDate": self.is_up_to_date,
        }
        wishes = self._connection.client_capabilities.experimental
        if (
            isinstance(wishes, dict)
            and wishes.get("oplensStatus")
            and (written or params != self._sent)
        ):
            self._sent = params
            self._connection.protocol.notify(
                STATUS, params | {"written": written and _json(written)}
            )


def _json(written: Written) -> dict[str, object]:
    return {
        "folder": written.folder.as_uri(),
        "operators": written.operators,
        "changed": written.changed,
        "removed": written.removed,
        "wide": written.wide,
    }
