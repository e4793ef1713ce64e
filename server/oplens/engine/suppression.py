"""`# oplens: ignore[...]` comments, looked for only around each diagnostic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice

from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.dialect import Analysis
from oplens.engine.python_files import PythonAnalysis
from oplens_grammar.text import BOM, Span, line_at
from oplens_grammar.yaml.parser import MAX_DEPTH

_MOST_ON_A_LINE = 20
_DIRECTIVE = re.compile(r"#[ \t]*oplens[ \t]*:[ \t]*ignore[ \t]*\[([^\[\]]*)\]")
_BLANK_OR_COMMENT = re.compile(rf"{BOM}?[ \t]*(?:#|$)")


def without_ignored(diagnostics: Iterable[Diagnostic], analysis: Analysis) -> list[Diagnostic]:
    text = analysis.buffer.text

    @cache
    def silenced_on(line: Span) -> set[str]:
        lines = (line, *_comment_lines_above(text, line))
        return {word for each in lines for word in _words_on(each, analysis)}

    def is_ignored(diagnostic: Diagnostic) -> bool:
        start, rule = diagnostic.span.start, diagnostic.rule
        entry = analysis.entry_at(start)
        return any(
            not silenced_on(line_at(text, offset)).isdisjoint((rule.code.lower(), rule.name))
            for offset in ((start, entry.start) if entry else (start,))
        )

    return [diagnostic for diagnostic in diagnostics if not is_ignored(diagnostic)]


def ignoring(diagnostic: Diagnostic, analysis: Analysis) -> Iterator[Fix]:
    """Fixes that silence it on its line and in its entry, by a new comment or a longer one."""
    text, code = analysis.buffer.text, diagnostic.rule.code
    entry = analysis.entry_at(diagnostic.span.start)
    line = line_at(text, diagnostic.span.start)
    first = line_at(text, entry.start) if entry else None
    if line != first and (edit := _extended(line, code, analysis) or _beside(line, code, analysis)):
        yield Fix(f"Ignore {code} on this line", (edit,), safe=True, automatic=False)
    if first:
        edit = _extended(first, code, analysis) or _above(first, code, text)
        yield Fix(f"Ignore {code} in this entry", (edit,), safe=True, automatic=False)


def _extended(line: Span, code: str, analysis: Analysis) -> Edit | None:
    for each in (line, *_comment_lines_above(analysis.buffer.text, line)):
        for found in _directives_on(each, analysis):
            listed = found[1].rstrip(", \t")
            span = Span(found.start(1) + len(listed), found.end(1))
            return Edit(span, f", {code}" if listed else code)
    return None


def _beside(line: Span, code: str, analysis: Analysis) -> Edit | None:
    text = analysis.buffer.text
    end = line.start + len(text[line.start : line.end].rstrip(" \t"))
    if _runs_on(line, analysis):
        return None
    gap = "  " if text[line.start : end].strip(BOM) else ""
    return Edit(Span(end, line.end), f"{gap}# oplens: ignore[{code}]")


def _runs_on(line: Span, analysis: Analysis) -> bool:
    """Whether a comment at the end of the line would land inside a value."""
    text = analysis.buffer.text
    if isinstance(analysis, PythonAnalysis):
        return text.endswith("\\", *line) or analysis.string_at(line.end) is not None
    entry = analysis.entry_at(line.start) or line
    start = line_at(text, entry.start).start
    # With a line end, a block scalar reaches past its last line as other open values do.
    scalars = _scalars(text[start : max(entry.end, line.end)] + "\n")
    return any(scalar.start < line.end - start < scalar.end for scalar in scalars)


def _above(line: Span, code: str, text: str) -> Edit:
    content = text[line.start : line.end].removeprefix(BOM)
    start, indent = line.end - len(content), content[: -len(content.lstrip(" \t")) or None]
    return Edit(Span(start, start), f"{indent}# oplens: ignore[{code}]\n")


def _comment_lines_above(text: str, line: Span) -> Iterator[Span]:
    while line.start > 0:
        line = line_at(text, line.start - 1)
        if not _BLANK_OR_COMMENT.match(text, *line):
            return
        yield line


def _words_on(line: Span, analysis: Analysis) -> Iterator[str]:
    for found in _directives_on(line, analysis):
        yield from found[1].lower().replace(",", " ").split()


def _directives_on(line: Span, analysis: Analysis) -> Iterator[re.Match[str]]:
    for found in islice(_DIRECTIVE.finditer(analysis.buffer.text, *line), _MOST_ON_A_LINE):
        if not _is_in_scalar(found.start(), line, analysis):
            yield found


def _is_in_scalar(offset: int, line: Span, analysis: Analysis) -> bool:
    if isinstance(analysis, PythonAnalysis):
        return analysis.string_at(offset) is not None
    text = analysis.buffer.text
    # A quote may have opened on an earlier line, so read from the start of the entry.
    entry = analysis.entry_at(offset) or analysis.entry_at(line.start) or line
    start = line_at(text, entry.start).start
    scalars = _scalars(text[start : max(entry.end, line.end)])
    return any(scalar.start <= offset - start < scalar.end for scalar in scalars)


@lru_cache(maxsize=1024)
def _scalars(text: str) -> list[Span]:
    """As far as the text is YAML: a comment must be able to silence a syntax error too."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.tokens import ScalarToken

    spans = []
    depth = 0
    with suppress(YAMLError, ValueError, OverflowError):
        for token in YAML(typ="safe", pure=True).scan(text):
            depth += (token.id in ("[", "{")) - (token.id in ("]", "}"))
            if depth > MAX_DEPTH:  # The scanner's work for each token grows with the depth.
                break
            if isinstance(token, ScalarToken):
                start = token.start_mark.index
                if token.style in ("|", ">"):
                    start = line_at(text, start).end  # Its heading can carry a comment.
                spans.append(Span(start, token.end_mark.index))
    return spans
