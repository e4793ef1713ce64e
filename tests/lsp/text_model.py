"""Positions worked out the slow and obvious way, independently of the product's Buffer."""

import re

ENCODINGS = ("utf-8", "utf-16", "utf-32")


def width(text, encoding):
    unit = int(encoding[4:]) // 8
    return len(text.encode(encoding if unit == 1 else f"{encoding}-le")) // unit


def lines_of(text):
    return re.split(r"\r\n|\r|\n", text)


def position_of(text, offset, encoding):
    lines = lines_of(text[:offset])
    return len(lines) - 1, width(lines[-1], encoding)


def splits_crlf(text, offset):
    """No position stands between a CR and its LF."""
    return offset > 0 and text[offset - 1 : offset + 1] == "\r\n"
