"""pygls's protocol without its documents, and with the life cycle that the LSP specifies."""

from __future__ import annotations

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from oplens import __version__
from oplens.lsp.long_answers import JsonList, LongAnswers

_log = logging.getLogger(__name__)

_KEPT_BY_US = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)
_CLIENTS_FAULTS = ErrorCodes.MethodNotFound, ErrorCodes.InvalidParams
_MAX_UINTEGER = 2**31 - 1


@dataclass(frozen=True)
class Json:
    """A result that is JSON already. Through lsprotocol, a long one takes many times longer."""

    value: object


class Protocol(LanguageServerProtocol):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for method in _KEPT_BY_US:
            del self.fm.builtin_features[method]
        self.exit_code: int | None = None
        self.long_answers = LongAnswers(self._send_result)

    @property
    def started(self) -> bool:
        return hasattr(self, "server_capabilities")

    @property
    def serving(self) -> bool:
        return self.started and not self._shutdown and self.exit_code is None

    def leave(self) -> None:
        if self.exit_code is None:
            self.exit_code = 0 if self._shutdown else 1

    def receive(self, body: bytes) -> None:
        """Handles one message. A request gets an answer, however malformed it is."""
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse(None, ErrorCodes.ParseError, "The message is not valid JSON")
            return
        if not _is_json_rpc(message):
            known = message.get("id") if isinstance(message, dict) else None
            self._refuse(known, ErrorCodes.InvalidRequest, "The message is not JSON-RPC 2.0")
        elif message.get("method") == types.EXIT:
            self.leave()
        elif refusal := self._out_of_turn(message.get("method")):
            if "id" in message and "method" in message:
                self._refuse(message["id"], *refusal)
        else:
            self._dispatch(message)

    def as_json(self, value: object) -> str:
        """The value may hold lsprotocol's objects."""
        return json.dumps(value, default=self._serialize_message)

    def publish(self, uri: str, version: int, diagnostics: list[str]) -> None:
        """Each diagnostic is JSON already."""
        document = f'"uri":{json.dumps(uri)},"version":{version}'
        params = f'{{{document},"diagnostics":[{",".join(diagnostics)}]}}'
        self._write(f'"method":"{types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS}","params":{params}')

    def _out_of_turn(self, method: str | None) -> tuple[ErrorCodes, str] | None:
        if self._shutdown:
            return ErrorCodes.InvalidRequest, "The server has shut down"
        if self.started and method == types.INITIALIZE:
            return ErrorCodes.InvalidRequest, "The server is already initialized"
        if not self.started and method != types.INITIALIZE:
            return ErrorCodes.ServerNotInitialized, "Send `initialize` first"
        return None

    def _dispatch(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        if method == types.SHUTDOWN:
            message.pop("params", None)
        elif method == types.TEXT_DOCUMENT_DID_CHANGE:
            _clamp_ranges(message)
        elif method is not None and message.get("params") is None:
            message["params"] = {}
        try:
            structured = self.structure_message(message)
        except Exception:
            problem = f"Malformed parameters of {method}" if method else "Malformed response"
            if method is not None and "id" in message:
                self._refuse(message["id"], ErrorCodes.InvalidParams, problem)
            else:
                _log.warning("%s; the message was ignored", problem)
        else:
            self.handle_message(structured)

    def _send_response(self, msg_id: Any, result: Any = None, error: Any = None) -> None:
        if isinstance(result, Json):
            self._send_result(msg_id, json.dumps(result.value, separators=(",", ":")))
        elif isinstance(result, JsonList):
            self.long_answers.add(msg_id, result)
        else:
            super()._send_response(msg_id, result, error)

    def _send_result(self, request: Any, result: str) -> None:
        self._result_types.pop(request, None)
        self._write(f'"id":{json.dumps(request)},"result":{result}')

    def _write(self, members: str) -> None:
        body = f'{{"jsonrpc":"2.0",{members}}}'.encode()
        assert self.writer
        self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def _refuse(self, request: object, code: ErrorCodes, reason: str) -> None:
        error = {"code": code.value, "message": reason}
        self._send_data({"jsonrpc": "2.0", "id": request, "error": error})


class Connection(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("oplens", __version__, protocol_cls=Protocol)

    def window_show_message(self, params: types.ShowMessageParams) -> None:
        """A pop-up is plain text, but VS Code makes a link of `[a](b)` in it, even to a command."""
        text = params.message.replace("](", "] (")
        super().window_show_message(types.ShowMessageParams(params.type, text))

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls would raise a pop-up for each, which may be one for each keystroke."""
        if getattr(error, "code", None) not in _CLIENTS_FAULTS:
            _log.error("%s", error, exc_info=True)


def _is_json_rpc(message: object) -> bool:
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return False
    if "method" not in message:
        return "id" in message and ("result" in message or "error" in message)
    return isinstance(message["method"], str) and isinstance(message.get("id", 0), int | str)


def _clamp_ranges(message: dict[str, Any]) -> None:
    """Some clients spell "to the end" with a number that lsprotocol refuses, losing the edit."""
    with suppress(LookupError, TypeError, AttributeError):
        for change in message["params"]["contentChanges"]:
            if change.get("range") is None:
                change.pop("range", None)
                continue
            for position in change["range"].values():
                for key, number in position.items():
                    position[key] = max(0, min(number, _MAX_UINTEGER))
