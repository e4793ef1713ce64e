import pytest

from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files


def test_a_file_deleted_between_being_seen_and_being_read_counts_as_a_change(tmp_path):
    files, path = Files(), tmp_path / "tags.yaml"
    path.write_text("[]")
    assert files.derived("is there", lambda: files.exists(path))
    path.unlink()
    with pytest.raises(UserError):
        files.saved(path)
    assert files.refresh()
    assert not files.derived("is there", lambda: files.exists(path))
