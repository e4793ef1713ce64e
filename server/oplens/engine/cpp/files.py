"""Scans a C++ file or buffer, within a limit of size."""

from __future__ import annotations

import os

from oplens.engine.files import decode_cpp
from oplens_grammar.cpp.scanner import Scan, scan

MAX_SOURCE_BYTES = 8 * 1024 * 1024


def scan_file(path: str) -> Scan:
    """Empty for a file that is unreadable, binary or too large."""
    try:
        # For thousands of small files, `open` costs more than the reading.
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(file).st_size
            data = os.read(file, size) if size <= MAX_SOURCE_BYTES else b""
        finally:
            os.close(file)
    except OSError:
        data = b""
    return scan("" if b"\0" in data[:1024] else decode_cpp(data))


def scan_text(text: str) -> Scan:
    """Empty for a text that is too large."""
    return scan(text if len(text) <= MAX_SOURCE_BYTES else "")
