"""After any sequence of edits, the server's diagnostics are those of a fresh check.

OPLENS_EDIT_ROUNDS sets the number of rounds for a longer run.
"""

import os
from random import Random

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens_grammar.text import Buffer, common_ends
from tests.lsp.random_edits import OPERATORS, random_edit
from tests.lsp.samples import tags
from tests.lsp.text_model import ENCODINGS, splits_crlf

ROUNDS = int(os.environ.get("OPLENS_EDIT_ROUNDS", "80"))
TAGS = tags("shiny", "inplace", "out", "view_copy", "generated", "core")


def fresh(path, tabs):
    workspace = Host(DIALECTS)
    workspace.files.open.update((each, Buffer(tab.text)) for each, tab in tabs.items())
    report = workspace.check(path)

    def place(where, span):
        tab = tabs[where or path]
        return tab.uri, tab.range(*(end - splits_crlf(tab.text, end) for end in span))

    return [
        (
            place(path, found.span),
            found.rule.code,
            found.message,
            [(place(other.path, other.span), other.message) for other in found.related],
        )
        for found in (report.diagnostics if report else ())
    ]


def shown(tab):
    return [
        (
            (tab.uri, found.range),
            found.code,
            found.message,
            [
                ((other.location.uri, other.location.range), other.message)
                for other in found.related_information or ()
            ],
        )
        for found in tab.diagnostics or ()
    ]


def splice(tab, start, end, new):
    """Widens an edit that would begin or end inside a CRLF."""
    if splits_crlf(tab.text, start):
        start, new = start - 1, "\r" + new
    if splits_crlf(tab.text, end):
        end, new = end + 1, new + "\n"
    return tab.splice(start, end, new)


def go_back(tab, text):
    prefix, suffix = common_ends(tab.text, text)
    return splice(tab, prefix, len(tab.text) - suffix, text[prefix : len(text) - suffix])


@pytest.mark.parametrize("encoding", ENCODINGS)
async def test_diagnostics_equal_a_fresh_checks(start, native, encoding):
    random = Random(encoding)
    editor = await start(encoding=encoding)
    texts = {native.with_name("tags.yaml"): TAGS, native: OPERATORS}
    tabs = {}
    for path, text in texts.items():
        path.write_text(text, "utf-8")
        tabs[path] = await editor.open(path)
    codes = set()
    for _ in range(ROUNDS):
        path = random.choices(list(tabs), [1, 9])[0]
        tab, before = tabs[path], tabs[path].text
        # Going back often keeps the text near enough to valid for cross-entry rules to run.
        if before != texts[path] and random.random() < 0.3:
            tab.send(go_back(tab, texts[path]))
        else:
            for _ in range(random.choice([1, 1, 1, 2])):
                count = random.choice([1, 1, 1, 2])
                tab.send(*[splice(tab, *random_edit(random, tab.text)) for _ in range(count)])
        await editor.settle()
        for each in tabs:
            assert shown(tabs[each]) == fresh(each, tabs), f"from {before!r} to {tab.text!r}"
        codes.update(found.code for found in tabs[native].diagnostics)
    assert len(codes) > 5
    assert editor.pop_ups == []
