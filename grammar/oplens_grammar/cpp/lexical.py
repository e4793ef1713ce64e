"""The comments, strings, directives and macro arguments of C++ text."""

import re

REST_OF_LINE = r"[^\n]*(?:(?:(?<=\\)|(?<=\\\r))\n[^\n]*)*"
COMMENT = rf"//{REST_OF_LINE}|/\*[^*]*(?:\*(?!/)[^*]*)*(?:\*/)?"
STRING = (
    r'"(?<=R")(?:\([^)]*(?:\)(?!")[^)]*)*(?:\)")?'
    r'|\w{1,16}\([^)]*(?:\)(?!\w{1,16}")[^)]*)*(?:\)\w+")?)'
    r'|"[^"\\\n]*(?:\\\r?[\s\S][^"\\\n]*)*"?'
    r"|'(?:\\.\w{0,8}'|[^\\\n]')?"
)
DIRECTIVE = (
    rf'[^\n/"]*(?:(?:{COMMENT}|/|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r'|(?:(?<=\\)|(?<=\\\r))\n)[^\n/"]*)*'
)
_COMMENTS = re.compile(f"({STRING})|{COMMENT}")
COMMENT_OR_STRING = re.compile(f"{COMMENT}|{STRING}")
_ARGUMENT_PART = re.compile(rf"{STRING}|[(){{}}\[\],]")
_GROUPING = re.compile(r"""[({\["']""")


def only_code(text: str) -> str:
    """Spaces take the place of comments and strings, so offsets hold."""
    return COMMENT_OR_STRING.sub(lambda found: " " * len(found[0]), text)


def without_comments(text: str) -> str:
    """Spaces take their place, so offsets hold."""
    return _COMMENTS.sub(lambda found: found[1] or " " * len(found[0]), text)


def split_arguments(text: str) -> tuple[str, ...]:
    """As the preprocessor would, but braces and brackets also hold an argument together."""
    if "/" in text:
        text = without_comments(text)
    if not _GROUPING.search(text):
        return tuple(map(str.strip, text.split(",")))
    parts, depth, start = [], 0, 0
    for found in _ARGUMENT_PART.finditer(text):
        depth += (found[0] in "({[") - (found[0] in ")}]")
        if found[0] == "," and not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return (*parts, text[start:].strip())
