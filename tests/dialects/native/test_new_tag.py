import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.settings import Settings

WARM = "- tag: warm\n  desc: It is warm.\n"
ADDED = '- tag: glowing\n  desc: "TODO: say what this tag means."\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [(WARM, f"{WARM}\n{ADDED}"), ("[]\n", ADDED), ("# None yet.", f"# None yet.\n{ADDED}")],
)
def test_an_unknown_tag_can_be_declared(before, after, tmp_path):
    native = tmp_path / "native_functions.yaml"
    native.write_text("- func: glow(Tensor self) -> Tensor\n  tags: glowing\n")
    (tmp_path / "tags.yaml").write_bytes(before.encode())
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    features = workspace.features(native)
    (fix,) = (fix for each in workspace.check(native).diagnostics for fix in features.fixes(each))
    assert applied(before, fix.edits) == after
