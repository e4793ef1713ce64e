from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.dialect.settings_reader import all_rules, parse_settings
from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.settings import SETTINGS, TORCH_VERSION, TORCHGEN
from tests.cli.running import write

RULES = all_rules(DIALECTS)
ONE, OTHER = [rule for rule in RULES if rule.code.startswith("NF")][:2]


def parse(**mapping):
    mapping = {key.replace("_", "-"): value for key, value in mapping.items()}
    return parse_settings(mapping, Path("/base"), "editor", DIALECTS)


def chosen(settings):
    return [rule for rule in RULES if settings.selects(rule)]


def test_selectors():
    assert chosen(Settings()) == RULES
    assert chosen(parse(select=[])) == []
    assert chosen(parse(select=[ONE.code.lower(), OTHER.name])) == [ONE, OTHER]
    assert chosen(parse(ignore=["NF"])) == [r for r in RULES if not r.code.startswith("NF")]


def test_the_narrower_selector_wins():
    assert chosen(parse(select=[ONE.name], ignore=["NF"])) == [ONE]
    assert ONE not in chosen(parse(select=["NF"], ignore=[ONE.name]))
    assert chosen(parse(select=[ONE.code], ignore=[ONE.name])) == []


def test_overrides():
    file = parse(ignore=[ONE.code], strict=True, torchgen="here")
    assert chosen(file.overridden(parse(select=[ONE.code]), SETTINGS)) == [ONE]
    assert {*RULES} - {*chosen(file.overridden(parse(ignore=[OTHER.code]), SETTINGS))} == {
        ONE,
        OTHER,
    }
    merged = file.overridden(
        parse(strict=False, torch_version="2.9.1+cpu", torchgen=None), SETTINGS
    )
    assert (merged.strict, TORCH_VERSION.of(merged), TORCHGEN.of(merged)) == (False, "2.9", None)


def test_the_nearest_file_with_our_settings_is_used_alone(tmp_path):
    files = {
        "oplens.toml": "strict = true",
        "a/oplens.toml": '\ufeff# café\r\naten = "../ops.yaml"\r\n',
        "a/pyproject.toml": "[tool.oplens]\nstrict = true",
        "a/b/pyproject.toml": '[project]\ndependencies = ["oplens"]',
        "a/b/c/pyproject.toml": "someone else's [broken file",
    }
    write(tmp_path, files)
    settings = Host(DIALECTS).settings(tmp_path / "a/b/c/ops.yaml")
    assert settings == Settings(aten=tmp_path / "ops.yaml")


def test_a_new_file_is_noticed(tmp_path):
    workspace = Host(DIALECTS)
    assert not workspace.settings(tmp_path / "ops.yaml").strict
    write(tmp_path, {"pyproject.toml": "[tool.oplens]\nstrict = true"})
    workspace.files.refresh()
    assert workspace.settings(tmp_path / "ops.yaml").strict


def test_exclusions_are_relative_to_their_source():
    settings = parse(exclude=["/gen", "*.old.yaml", "!kept.old.yaml"])
    names = ["/base/gen/a.yaml", "/base/x/a.old.yaml", "/base/kept.old.yaml", "/gen/a.yaml"]
    assert [settings.excludes(Path(name)) for name in names] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("torch-version = 2.10", "in quotes"),
        ('torch_version = "2.10"', "did you mean `torch-version`?"),
        ('select = "NF"', "list of strings"),
        ("ignore = [101]", "list of strings"),
        ('ignore = [""]', "unknown rule"),
        (f'ignore = ["{ONE.name}x"]', f"did you mean `{ONE.name}`?"),
        ('strict = "yes"', "true or false"),
        ('exclude = ["!"]', "not a valid"),
        ("torchgen = 3", "must be a path"),
        ('python = "python3"', "command line"),
        ('dialect = "aten"', "command line"),
        ("[tool.oplens]\nstrict = true", "no heading"),
        ("strict = ", "not valid TOML"),
        pytest.param("select = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_bad_file_is_one_line_that_names_it(tmp_path, text, phrase):
    write(tmp_path, {"oplens.toml": text})
    with pytest.raises(UserError) as raised:
        Host(DIALECTS).settings(tmp_path / "ops.yaml")
    (line,) = str(raised.value).splitlines()
    assert line.startswith(f"{tmp_path / 'oplens.toml'}: ")
    assert phrase in line
