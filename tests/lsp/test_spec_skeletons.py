import pytest
from lsprotocol import types

from oplens.dialects import DIALECTS
from oplens.dialects.specs.ide.skeletons import bodies, skeleton
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.settings import Settings
from oplens_grammar.specs.model import Flavour
from oplens_grammar.text import Buffer, Span
from tests.lsp.clients import client
from tests.lsp.test_actions import LITERALS, actions, edited
from tests.oracle.wheels import torchgen_dir

NATIVE = """\
- func: glow(Tensor self, int[2] size=3, *, Layout? layout=None) -> (Tensor, Tensor)

- func: flicker() -> Tensor
"""


@pytest.fixture
async def editor(start):
    return await start(client=client(codeAction=LITERALS, hover={"contentFormat": ["markdown"]}))


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("SAMPLE_INPUT = {}  # ArgType\n", "Sample call"),
        ('SAMPLE_INPUT = {\r\n\t"flicker.default": {}  # ArgType é\r\n}', "Sample call"),
        ('SpecDB = [Spec("flicker.default")]\n', "Input constraints"),
        ('SpecDB = [\n    Spec("flicker.default"),\n]\n', "Input constraints"),
    ],
)
async def test_from_the_entry_to_the_hover(editor, native, text, heading):
    tab = await editor.open(native, NATIVE)
    table = await editor.open(native.with_name("a (table).py"), text)
    (action,) = [each for each in await actions(tab, "glow") if "table" in each.title]
    await table.rewrite(edited(table, action.edit.changes[table.uri]))
    assert table.diagnostics == []
    assert "\r" not in text or "\n" not in table.text.replace("\r\n", "")
    assert not [each for each in await actions(tab, "glow") if "table" in each.title]
    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.range_of("glow").start)
    line = table.range_of("glow").start.line + 1
    assert f"#### {heading}" in hover.contents.value
    assert hover.contents.value.endswith(f"[a (table).py:{line}]({table.uri}#L{line})")


@pytest.mark.parametrize(
    "text",
    [
        'SAMPLE_INPUT = {  # ArgType\n    "glow.default": {},\n}\n',
        'SAMPLE_INPUT = {  # ArgType\n    "flicker.default": {},\n    "glow.default"\n}\n',
        'SpecDB = [\n    Spec(op="glow.default"),\n]\n',
        'SpecDB = [\n    Spec(op="flicker.default"),\n    "glow.default",\n]\n',
    ],
)
def test_a_key_without_a_body(native, text):
    native.write_text(NATIVE)
    workspace, path = Host(DIALECTS, Settings(torch_version="2.13")), native.with_name("a.py")

    def offered(text):
        workspace.files.open[path] = Buffer(text)
        at = text.index("glow")
        return list(bodies(workspace.analysis(path), path, workspace, Span(at, at)))

    (fix,) = offered(text)
    written = applied(text, fix.edits)
    assert "ArgType.Tensor" in written
    assert offered(written) == []
    assert workspace.check(path).diagnostics == []


@pytest.mark.parametrize(("flavour", "table"), [(Flavour.SAMPLE, "{%s}"), (Flavour.SPEC, "[%s]")])
def test_the_skeletons_of_core_operators_have_no_findings(tmp_path, flavour, table):
    root = torchgen_dir("2.13")
    workspace = Host(DIALECTS, Settings(torchgen=root))
    native = workspace.analysis(root / "torchgen/packaged/ATen/native/native_functions.yaml")
    core = [each for each in native.all_entries() if "core" in each.tags]
    written = {each.name: skeleton(each, flavour) for each in core}
    assert [name for name, lines in written.items() if not lines] == []
    body = "".join(f"\n{line}" for lines in written.values() for line in lines)
    path = tmp_path / "table.py"
    workspace.files.open[path] = Buffer(f"{flavour.value} = {table % body}\n")
    assert len(workspace.analysis(path).file.descriptions) == len(core) > 150
    assert workspace.check(path).diagnostics == []
