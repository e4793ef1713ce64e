"""What a header of Paddle declares, and which InferMeta headers it includes."""

import re

from oplens_grammar.cpp.lexical import without_comments
from oplens_grammar.cpp.scanner import scan

_INCLUDE = re.compile(r'#\s*include\s*["<]paddle/phi/infermeta/([\w/]+\.h)[">]')


def included_headers(text: str) -> list[str]:
    """From the folder infermeta, as in `sparse/unary.h`."""
    return _INCLUDE.findall(text)


def read_header(text: str) -> tuple[tuple[object, ...], list[str]]:
    """As `marshal` can store it."""
    includes = included_headers(without_comments(text)) if "infermeta/" in text else []
    return tuple(scan(text, declarations=True)), includes
