"""Renames in a copy of a Paddle checkout, as an editor would."""

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import spliced

YAML = "paddle/phi/ops/yaml"


def rename(path, marked, new_name):
    """Writes the edits. `|` marks the cursor. Returns each place that stays, with its reason."""
    workspace = Host(DIALECTS)
    files = workspace.files
    offset = files.buffer(path).text.index(marked.replace("|", "")) + marked.index("|")
    features = workspace.features(path)
    assert features.renamable(offset)
    edits, left = features.rename(offset, new_name)
    told = {}
    for (at, span), reason in left:
        line = files.buffer(at).position(span.start).line if span.end else 0
        told[f"{at.name}:{line + 1}"] = reason
    for each in {edit.path for edit in edits}:
        own = [edit for edit in edits if edit.path == each]
        each.write_bytes(spliced(files.buffer(each).text, own).encode())
    return told
