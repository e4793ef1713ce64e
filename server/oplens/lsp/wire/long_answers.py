"""Results that are too long to work out between two keystrokes."""

from __future__ import annotations

import json
import logging
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

_log = logging.getLogger(__name__)

_ITEMS_PER_STEP = 50


@dataclass(frozen=True)
class JsonList:
    """A result whose items are made a few at a time, so they must come from frozen data."""

    items: Iterator[object]
    written: list[str] = field(default_factory=list)


class LongAnswers:
    def __init__(self, send: Callable[[object, str], None]) -> None:
        """`send` takes a request's id, and its result as JSON text."""
        self._send = send
        self._waiting: deque[tuple[object, JsonList]] = deque()

    def add(self, request: object, result: JsonList) -> None:
        """A short result is sent at once."""
        if not self._advance(request, result):
            self._waiting.append((request, result))

    def step(self) -> bool:
        """Says whether there was anything to do."""
        if not self._waiting:
            return False
        if self._advance(*self._waiting[0]):
            self._waiting.popleft()
        return True

    def _advance(self, request: object, result: JsonList) -> bool:
        try:
            items = list(islice(result.items, _ITEMS_PER_STEP))
        except Exception:
            _log.exception("A request failed")
            self._send(request, "null")
            return True
        if items:
            result.written.append(json.dumps(items, separators=(",", ":"))[1:-1])
        if len(items) == _ITEMS_PER_STEP:
            return False
        self._send(request, f"[{','.join(result.written)}]")
        return True
