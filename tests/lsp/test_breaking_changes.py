"""The live comparison with a git base, in a real repository."""

import ast

import pytest

from tests.lsp.clients import client
from tests.lsp.test_actions import LITERALS, actions, edited
from tests.repositories import clone, commit, git

SCRIPT = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
FAMILY = """\
- func: glow(Tensor self, int level=1) -> Tensor
- func: glow.out(Tensor self, int level=1, *, Tensor(a!) out) -> Tensor(a!)
"""
SHIMMER = "- func: shimmer(Tensor self) -> Tensor\n"
BROKEN = FAMILY.replace("int level", "bool warm, int level")


def codes(tab):
    return [each.code for each in tab.diagnostics]


async def test_warning_on_the_argument_and_its_three_fixes(start, native, tmp_path):
    script = 'ALLOW_LIST = [\n    ("other", datetime.date(9999, 1, 1)),  # Why.\n]\n'
    commit(tmp_path, {native.name: FAMILY, SCRIPT: script})
    editor = await start(client=client(codeAction=LITERALS))
    allowed, tab = await editor.open(tmp_path / SCRIPT, script), await editor.open(native, FAMILY)
    assert codes(tab) == []
    await tab.rewrite(BROKEN)
    assert codes(tab) == ["NF701", "NF701"]
    assert tab.diagnostics[0].range == tab.range_of("bool warm")
    default, restore, allow, *_ = await actions(tab, "bool warm", "quickfix")
    with_default = FAMILY.replace("level=1", "level=1, bool warm=False")
    assert edited(tab, default.edit.changes[tab.uri]) == with_default
    assert edited(tab, restore.edit.changes[tab.uri]) == FAMILY
    longer = edited(allowed, allow.edit.changes[allowed.uri])
    assert len(ast.parse(longer).body[0].value.elts) == 2
    await allowed.rewrite(longer)
    await editor.settle()
    assert [each.range.start.line for each in tab.diagnostics] == [1]


async def test_the_base_is_where_the_branch_left_its_upstream(editor, native, tmp_path):
    commit(tmp_path, {native.name: FAMILY})
    git(tmp_path, "checkout", "--track", "-b", "feature")
    commit(tmp_path, {native.name: BROKEN})
    tab = await editor.open(native, BROKEN)
    assert codes(tab) == ["NF701", "NF701"]
    assert "glow(Tensor self, int level=1)" in tab.diagnostics[0].related_information[0].message


async def test_without_an_upstream_a_commit_moves_the_base(editor, native, tmp_path):
    commit(tmp_path, {native.name: FAMILY + SHIMMER})
    tab = await editor.open(native, FAMILY)
    assert codes(tab) == ["NF702"]
    commit(tmp_path, {native.name: FAMILY})
    await editor.file_changed(tmp_path / ".git/logs/HEAD")
    assert codes(tab) == []


async def test_a_half_typed_signature_is_not_a_removal(editor, native, tmp_path):
    commit(tmp_path, {native.name: FAMILY + SHIMMER})
    tab = await editor.open(native, FAMILY + "- func: shimmer(Tensor self, \n")
    assert codes(tab) and not any(code.startswith("NF7") for code in codes(tab))


async def test_a_base_that_cannot_be_read_is_said_once(editor, tmp_path):
    origin = tmp_path / "origin"
    commit(origin, {"native_functions.yaml": FAMILY})
    commit(origin, {"native_functions.yaml": BROKEN})
    folder = clone(origin, "--filter=blob:none")
    git(folder, "update-ref", "refs/remotes/origin/main", "HEAD~")
    tab = await editor.open(folder / "native_functions.yaml", BROKEN)
    await tab.rewrite(BROKEN + SHIMMER.replace("Tensor self", "Tensr self"))
    assert len(codes(tab)) == 1
    (said,) = editor.pop_ups
    assert "breaking changes are not checked" in said and "partial clone" in said


@pytest.mark.parametrize(("options", "count"), [({}, 0), ({"base": "main"}, 1)])
async def test_outside_git_only_a_named_base_is_missed(start, native, options, count):
    editor = await start(options=options)
    assert codes(await editor.open(native, FAMILY)) == []
    assert len(editor.pop_ups) == count


async def test_a_removal_marks_the_gap_and_a_rename_the_new_name(editor, native, tmp_path):
    commit(tmp_path, {native.name: SHIMMER + FAMILY})
    tab = await editor.open(native, FAMILY)
    (gap,) = (each.range for each in tab.diagnostics)
    assert gap.start == gap.end and (gap.start.line, gap.start.character) == (0, 0)
    await tab.rewrite(SHIMMER.replace("shimmer", "sparkle") + FAMILY)
    assert [each.range for each in tab.diagnostics] == [tab.range_of("sparkle")]


@pytest.mark.parametrize("in_worktree", [False, True])
async def test_a_push_moves_the_base(editor, tmp_path, in_worktree):
    origin, name = tmp_path / "origin", "native_functions.yaml"
    commit(origin, {name: FAMILY})
    git(origin, "branch", "topic")
    main = folder = clone(origin)
    if in_worktree:
        folder = tmp_path / "worktree"
        git(main, "worktree", "add", str(folder), "topic")
    else:
        git(main, "checkout", "topic")
    commit(folder, {name: BROKEN})
    git(main, "pack-refs", "--all")
    tab = await editor.open(folder / name, BROKEN)
    assert codes(tab) == ["NF701", "NF701"]
    git(folder, "push")
    await editor.file_changed(main / ".git/refs/remotes/origin/topic")
    assert codes(tab) == []
