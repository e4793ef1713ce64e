"""What a file says never becomes markup, a terminal's command, or a CI's."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types
from markdown_it import MarkdownIt

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.ide.pages import Code, Heading, Prose, Table
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File
from oplens.lsp.wire.markup import markup
from oplens_grammar.text import Buffer
from tests.checking import NOWHERE, split_files
from tests.cli.running import CLEAN, NATIVE, oplens, write
from tests.lsp.test_wire import EXIT, SHUTDOWN, message, talk
from tests.related_files import RELATED

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXT = {"inline", "text", "code_inline", "paragraph"}
OURS = TEXT | {"heading", "fence", "table", "thead", "tbody", "tr", "th", "td"}
LOUD = "`<b>[a](b)|*c*\x1b[2J\u202e\n::error::d\n```\n# e"
PIECES = [
    *"`\\|*_~#>-+=&![]()\n\r\t a\x1b\u202e",
    *("``", "```", "\n\n", "    ", "<b>", "[a](b)", "[a]: b", "1. ", "---", "<ab:c>"),
]


def elements(page):
    """The kinds of element that a real renderer makes of the page, in order."""
    markdown = markup(page, [types.MarkupKind.Markdown]).value
    assert not re.search("[\x1b\u202e]", markdown)
    tokens = [each for top in RENDERER.parse(markdown) for each in (top, *(top.children or ()))]
    return [each.type.removesuffix("_open") for each in tokens if each.nesting >= 0]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_adds_an_element_to_a_page(text):
    def structure(text):
        page = (Heading(text), Prose(text), Code("cpp", text), Table((text, "b"), ((text, "b"),)))
        return [each for each in elements(page) if each not in TEXT]

    assert structure(text) == structure("plain")


def loud_versions(text):
    """With `LOUD` in one key or value at a time."""
    for found in re.finditer(r"(?m)(?<=[:-] )[\w(][^:\n]*$|\w+(?= ?:)|(?<=\")[\w.]+(?=\")", text):
        is_quoted = text[found.start() - 1 : found.start()] == '"'
        loud = json.dumps(found[0] + LOUD)[is_quoted : -1 if is_quoted else None]
        yield text[: found.start()] + loud + text[found.end() :]


# A tag's description is shown where the tag is used; test_completion_and_hover.py has that.
# A use in code shows only its operator's page, and no text of its own file.
@pytest.mark.parametrize(
    "dialect",
    [each for each in DIALECTS if each.name not in ("tags", "aten-uses")],
    ids=lambda each: each.name,
)
def test_hover_and_completion_of_each_dialect(dialect):
    examples = [rule.good for rule in dialect.rules if rule.has_examples]
    examples = [
        each for each in examples if dialect.file_name in split_files(each, dialect.file_name)
    ]
    # The last example of a vendor's list names no ATen operator.
    example = examples[-2 if dialect.name == "operator-list" else -1]
    files, path = RELATED | split_files(example, dialect.file_name), NOWHERE / dialect.file_name
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    workspace.files.open.update(
        (NOWHERE / name, Buffer(text)) for name, text in files.items() if ".toml" not in name
    )
    pages = set()
    for text in loud_versions(files[dialect.file_name]):
        workspace.files.open[path] = Buffer(text)
        features = dialect.features(File(workspace.analysis(path, dialect), path, workspace))
        for offset in (found.end() for found in re.finditer(r"\b\w", text)):
            pages.update(tuple(each.page) for each in [features.hover(offset)] if each)
        offers = list(features.completions(text.index("`<b>")))[:3]
        pages.update(tuple(each.documentation()) for each in offers if each.documentation)
    assert pages
    assert {kind for page in pages for kind in elements(page)} <= OURS


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "check --format github",
        "check --format json",
        "check --format sarif",
        "check --format lintrunner",
        "show glow",
        "stub glow",
        f"diff old.yaml {NATIVE}",
        f"diff --format markdown old.yaml {NATIVE}",
    ],
)
def test_output_of_each_command(tmp_path, command):
    default = "<b>[a](b)\x1b[2J\u202e*/"
    signature = json.dumps(f"glow(Tensor self, str mode='{default}') -> Tensor")
    native = f"- func: {signature}\n- func: shimmer() -> Tensor\n  variants: {json.dumps(LOUD)}\n"
    write(tmp_path, {NATIVE: native, "old.yaml": CLEAN})
    result = oplens(tmp_path, *command.split())
    assert result.returncode < 2 and "<b>" in result.stdout, result.stderr
    assert (result.stdout + result.stderr).replace("\n", "").isprintable()
    assert "\n::error::" not in result.stdout
    if "markdown" in command:
        assert not re.search("<b>|<a ", RENDERER.render(result.stdout))
    if "sarif" in command:
        last = json.loads(result.stdout)["runs"][0]["results"][-1]
        assert "[a] (b)" in last["message"]["text"]


def test_a_pop_up_has_no_link(tmp_path):
    write(tmp_path, {"oplens.toml": '"[a](command:b)" = 1\n'})
    item = {"uri": (tmp_path / NATIVE).as_uri(), "languageId": "yaml", "version": 1, "text": CLEAN}
    _, replies = talk(
        message("initialize", {"capabilities": {}, "rootUri": tmp_path.as_uri()}, id=1),
        message("initialized", {}),
        message("textDocument/didOpen", {"textDocument": item}),
        SHUTDOWN,
        EXIT,
    )
    (shown,) = [each["params"] for each in replies if each.get("method") == "window/showMessage"]
    assert "[a] (command:b)" in shown["message"]
