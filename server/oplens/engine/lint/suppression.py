"""`# oplens: ignore[...]` comments, looked for only around each diagnostic."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Rule
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.text import BOM, LINE_END, Span, line_at
from oplens_grammar.yaml.parser import MAX_DEPTH

_MOST_ON_A_LINE = 20
_IGNORE = r"[ \t]*oplens[ \t]*:[ \t]*ignore[ \t]*\[([^\[\]]*)\]"
_WORD = re.compile(r"[^\s,]+")
# By the mark of a line comment. Inside a C++ macro, only the form with a star can stand.
_DIRECTIVE = {"#": re.compile(f"#{_IGNORE}"), "//": re.compile(f"/[/*]{_IGNORE}")}
_BLANK_OR_COMMENT = {mark: re.compile(rf"{BOM}?[ \t]*(?:{mark}|$)") for mark in _DIRECTIVE}


def without_ignored(diagnostics: Iterable[Diagnostic], analysis: Analysis) -> list[Diagnostic]:
    @cache
    def silenced_on(line: Span) -> set[str]:
        listed = " ".join(found[1] for found in _directives_for(line, analysis))
        return set(listed.lower().replace(",", " ").split())

    def is_ignored(diagnostic: Diagnostic) -> bool:
        words = diagnostic.rule.code.lower(), diagnostic.rule.name
        return any(
            not silenced_on(each).isdisjoint(words) for each in _lines_of(diagnostic, analysis)
        )

    return [diagnostic for diagnostic in diagnostics if not is_ignored(diagnostic)]


def unused_ignores(
    diagnostics: Iterable[Diagnostic], analysis: CodeAnalysis, rules: Iterable[Rule]
) -> Iterator[tuple[Span, Span]]:
    """Each word for one of the rules that silences nothing, and what to delete to be rid of it."""
    text = analysis.buffer.text
    by_word = {word: rule for rule in rules for word in (rule.code.lower(), rule.name)}
    places = {(line, each.rule) for each in diagnostics for line in _lines_of(each, analysis)}
    used = {
        (each.start(), rule) for line, rule in places for each in _directives_for(line, analysis)
    }
    for found in _DIRECTIVE[analysis.comment_mark].finditer(text):
        if analysis.string_at(found.start()) is not None:
            continue
        words = [Span(*each.span()) for each in _WORD.finditer(text, *found.span(1))]
        for at, word in enumerate(words):
            rule = by_word.get(text[word.start : word.end].lower())
            if not rule or (found.start(), rule) in used:
                continue
            if at:
                yield word, Span(words[at - 1].end, word.end)
            else:
                yield word, Span(word.start, words[1].start) if words[1:] else _comment(found)


def _comment(found: re.Match[str]) -> Span:
    """With its reason and the space before it, and with its line if it stands alone."""
    text, line = found.string, line_at(found.string, found.start())
    before = text[line.start : found.start()].rstrip(" \t")
    if found[0].startswith("/*"):
        closing = text.find("*/", found.end())
        return Span(line.start + len(before), closing + 2 if closing >= 0 else line.end)
    if not before and (line_end := LINE_END.match(text, line.end)):
        return Span(line.start, line_end.end())
    return Span(line.start + len(before), line.end)


def _lines_of(diagnostic: Diagnostic, analysis: Analysis) -> list[Span]:
    """Those whose comments can silence it."""
    start = diagnostic.span.start
    entry = analysis.entry_at(start)
    return [
        line_at(analysis.buffer.text, at) for at in ((start, entry.start) if entry else (start,))
    ]


def ignoring(diagnostic: Diagnostic, analysis: Analysis) -> Iterator[Fix]:
    """Fixes that silence it on its line and in its entry, by a new comment or a longer one."""
    text, code = analysis.buffer.text, diagnostic.rule.code
    entry = analysis.entry_at(diagnostic.span.start)
    line = line_at(text, diagnostic.span.start)
    first = line_at(text, entry.start) if entry else None
    if line != first and (edit := _extended(line, code, analysis) or _beside(line, code, analysis)):
        yield Fix(f"Ignore {code} on this line", (edit,), safe=True, automatic=False)
    if first:
        edit = _extended(first, code, analysis) or _above(first, code, analysis)
        yield Fix(f"Ignore {code} in this entry", (edit,), safe=True, automatic=False)


def _extended(line: Span, code: str, analysis: Analysis) -> Edit | None:
    for found in _directives_for(line, analysis):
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
    return Edit(Span(end, line.end), f"{gap}{_comment_mark(analysis)} oplens: ignore[{code}]")


def _comment_mark(analysis: Analysis) -> str:
    return analysis.comment_mark if isinstance(analysis, CodeAnalysis) else "#"


def _runs_on(line: Span, analysis: Analysis) -> bool:
    """Whether a comment at the end of the line would land inside a value."""
    text = analysis.buffer.text
    if isinstance(analysis, CodeAnalysis):
        return text.endswith("\\", *line) or analysis.string_at(line.end) is not None
    entry = analysis.entry_at(line.start) or line
    start = line_at(text, entry.start).start
    # With a line end, a block scalar reaches past its last line as other open values do.
    scalars = _scalars(text[start : max(entry.end, line.end)] + "\n")
    return any(scalar.start < line.end - start < scalar.end for scalar in scalars)


def _above(line: Span, code: str, analysis: Analysis) -> Edit:
    content = analysis.buffer.text[line.start : line.end].removeprefix(BOM)
    start, indent = line.end - len(content), content[: -len(content.lstrip(" \t")) or None]
    return Edit(Span(start, start), f"{indent}{_comment_mark(analysis)} oplens: ignore[{code}]\n")


def _comment_lines_above(text: str, line: Span, mark: str) -> Iterator[Span]:
    while line.start > 0:
        line = line_at(text, line.start - 1)
        if not _BLANK_OR_COMMENT[mark].match(text, *line):
            return
        yield line


def _directives_for(line: Span, analysis: Analysis) -> Iterator[re.Match[str]]:
    """Those on the line, and on the comment lines above it."""
    text, mark = analysis.buffer.text, _comment_mark(analysis)
    for each in (line, *_comment_lines_above(text, line, mark)):
        for found in islice(_DIRECTIVE[mark].finditer(text, *each), _MOST_ON_A_LINE):
            if not _is_in_scalar(found.start(), each, analysis):
                yield found


def _is_in_scalar(offset: int, line: Span, analysis: Analysis) -> bool:
    if isinstance(analysis, CodeAnalysis):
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
