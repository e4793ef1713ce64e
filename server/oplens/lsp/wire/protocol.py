"""pygls's protocol without its documents, and with the life cycle that the LSP specifies."""

from __future__ import annotations

import json
import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from inspect import iscoroutinefunction
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from lsprotocol.types import ErrorCodes
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from oplens import __version__
from oplens.lsp.wire import open_enums

_log = logging.getLogger(__name__)

_T = TypeVar("_T")

_KEPT_BY_US = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)
_CLIENTS_FAULTS = ErrorCodes.MethodNotFound, ErrorCodes.InvalidParams
_MAX_UINTEGER = 2**31 - 1
_ITEMS_PER_STEP = 50


class Protocol(LanguageServerProtocol):
    """Through lsprotocol a long result is slow, so a handler may give plain JSON values.

    A dict is sent as it is. An iterator is a list whose items are made a few at a time, between
    keystrokes, so they must come from frozen data.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for method in _KEPT_BY_US:
            del self.fm.builtin_features[method]
        self.exit_code: int | None = None
        self._long_answers: deque[Iterator[bool]] = deque()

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

    def from_json(self, value: object, kind: type[_T]) -> _T:
        try:
            return self._converter.structure(value, kind)
        except Exception:
            raise JsonRpcInvalidParams(f"Malformed {kind.__name__}") from None

    def publish(self, uri: str, version: int | None, diagnostics: list[str]) -> None:
        """Each diagnostic is JSON already. A closed file has no version."""
        document = f'"uri":{json.dumps(uri)}' + ("" if version is None else f',"version":{version}')
        params = f'{{{document},"diagnostics":[{",".join(diagnostics)}]}}'
        self._write(f'"method":"{types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS}","params":{params}')

    def continue_long_answer(self) -> bool:
        """Says whether there was anything to do."""
        if not self._long_answers:
            return False
        if not next(self._long_answers[0], False):
            self._long_answers.popleft()
        return True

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
        if isinstance(result, types.InitializeResult) and not get_capability(
            self.client_capabilities, "text_document.code_action.code_action_literal_support"
        ):
            # Only a client that takes literals may be told their kinds.
            result.capabilities.code_action_provider = True
        if isinstance(result, dict):
            self._send_result(msg_id, _compact(result))
        elif isinstance(result, Iterator):
            steps = self._send_in_steps(msg_id, result)
            if next(steps, False):
                self._long_answers.append(steps)
        else:
            super()._send_response(msg_id, result, error)

    def _send_in_steps(self, request: Any, items: Iterator[object]) -> Iterator[bool]:
        """A short list takes no step."""
        written = []
        try:
            while some := list(islice(items, _ITEMS_PER_STEP)):
                written.append(_compact(some)[1:-1])
                if len(some) == _ITEMS_PER_STEP:
                    yield True
        except Exception:
            _log.exception("A request failed")
            self._send_result(request, "null")
        else:
            self._send_result(request, f"[{','.join(written)}]")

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
        super().__init__(
            "oplens", __version__, protocol_cls=Protocol, converter_factory=open_enums.converter
        )

    def on_command(self, name: str, handler: Callable[[Sequence[Any]], Any]) -> None:
        """The handler takes the list of arguments, and may be a coroutine function."""

        async def awaited(*arguments: Any) -> Any:
            return await handler(arguments)

        # pygls takes each annotation for a class, and fails on `Any` under Python 3.10.
        awaited.__annotations__ = {}
        self.command(name)(
            awaited if iscoroutinefunction(handler) else lambda *given: handler(given)
        )

    def capability(self, path: str) -> Any:
        """Such as `text_document.hover.content_format`; None if the client did not say."""
        found: Any = self.client_capabilities
        for name in path.split("."):
            found = None if found is None else getattr(found, name)
        return found

    def pop_up(self, text: str, kind: types.MessageType = types.MessageType.Error) -> None:
        """A pop-up is plain text, but VS Code makes a link of `[a](b)` in it, even to a command."""
        message = f"oplens: {text}".replace("](", "] (")
        self.window_show_message(types.ShowMessageParams(kind, message))

    def log(self, text: str, kind: types.MessageType) -> None:
        self.window_log_message(types.LogMessageParams(kind, text))

    def show_file(self, path: Path, lead: str) -> None:
        """A client that cannot be asked to open it is told `lead`, and the path."""
        if self.capability("window.show_document.support"):
            self.window_show_document(types.ShowDocumentParams(path.as_uri(), take_focus=True))
        else:
            self.pop_up(f"{lead} {path}", types.MessageType.Info)

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls would raise a pop-up for each, which may be one for each keystroke."""
        if getattr(error, "code", None) not in _CLIENTS_FAULTS:
            _log.error("%s", error, exc_info=True)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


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
