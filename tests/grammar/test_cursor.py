import pytest

from oplens_grammar.yaml.cursor import cursor_at
from oplens_grammar.yaml.document import ListDocument


def cursor(fixture):
    before, _, after = fixture.partition("$0")
    return cursor_at(ListDocument(before + after), len(before), {"kernel", "args"})


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("fixture", "path", "at_key", "before", "siblings"),
    [
        ("- op : glow\n  ke$0\n  output: x", (), True, "ke", ("op", "output")),
        ("-\n  op: glow\n\n  $0", (), True, "", ("op",)),
        ("- op: glow\n  kernel:\n    fu$0\n    param: [x]", ("kernel",), True, "fu", ("param",)),
        ("- kernel:\n    param: [x, y$0\n  op: glow", ("kernel", "param"), False, "y", ("x",)),
        ("- args:\n  - name: x\n    ty$0\n  - name: y", ("args",), True, "ty", ("name",)),
        ("- args:\n  - {name: x, type: $0}", ("args", "type"), False, "", ("name",)),
        ("- name:\n    glow(a,\n    b$0", ("name",), False, "glow(a, b", ()),
        ("- name: 'a # b$0\n  self: grad", ("name",), False, "a # b", ("self",)),
        ("- name: &shared gl$0", ("name",), False, "gl", ()),
    ],
)
def test_place(fixture, path, at_key, before, siblings, line_end):
    found = cursor(fixture.replace("\n", line_end))
    assert (found.path, found.at_key) == (path, at_key)
    assert (found.before, found.siblings) == (before, siblings)


def test_the_entry_leaves_out_what_is_being_typed():
    entry = cursor("- op: glow\n  param: [x, y$0\n  inplace: true").entry
    assert [item.value for item in entry.named["param"].value.items] == ["x"]
    assert entry.named["inplace"].value.is_true


def test_the_word_reaches_past_the_cursor():
    found = cursor("- op: a, gl$0ow, b")
    assert found.word() == (9, 13)
    assert found.around(found.word()) == ("a, ", ", b")
