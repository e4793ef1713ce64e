"""However a file is saved, it is of the same dialect and has the same findings."""

import re
from contextlib import suppress

import pytest
import yaml

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.dialects.test_rule_examples import DIALECT_OF, RULES, write_example
from tests.saved_forms import OF_YAML, saved_as

# These write the file anew, and may spell the text under a finding in another way.
REWRITING = {"four spaces", "single quotes", "double quotes", "flow", "json"}


def results(workspace, files):
    """What is found, and apart from that, the words that it is found on."""
    found, marked = [], []
    workspace.files.open.update((path, Buffer(text)) for path, text in files.items())
    for path, text in files.items():
        # Under another name, only the content tells the dialect.
        claims = (each for each in DIALECTS if each.claims(path.with_stem("mine"), text, workspace))
        found.append((path.name, workspace.dialect(path), next(claims, None)))
        report = workspace.check(path)
        for each in report.diagnostics if report else ():
            found.append((each.rule.code, re.sub(r"line \d+", "", each.message)))
            marked.append(text[each.span.start : each.span.end].split())
    return found, marked


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{DIALECT_OF[rule].name}-{rule.code}")
def test_examples_in_every_form(rule, tmp_path):
    for kind in ("bad", "good"):
        (folder := tmp_path / kind).mkdir()
        written = write_example(rule, getattr(rule, kind), folder)
        files = {folder / n: text for n, text in written.items() if n.endswith((".yaml", ".py"))}
        base = "HEAD" if (folder / ".git").exists() else None
        workspace = Host(DIALECTS, Settings(base=base))
        expected, words = results(workspace, files)
        for form in OF_YAML:
            with suppress(yaml.YAMLError):  # Broken YAML cannot be written anew.
                saved = {path: saved_as(form, path.name, text) for path, text in files.items()}
                found, marked = results(workspace, saved)
                assert found == expected, (kind, form)
                assert form in REWRITING or marked == words, (kind, form)


@pytest.mark.parametrize(
    "text",
    [
        "- func:~glow(Tensor self) -> Tensor\n",
        "- func:~glow(Tensor self) -> Tensor\n  variants: function\n",
        "-~func: glow(Tensor self) -> Tensor\n  variants: function\n",
        "- func: glow(Tensor self) -> Tensor\n  variants:~function\n",
        "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    CPU:~glow\n",
    ],
)
def test_a_pasted_no_break_space_is_named(text, tmp_path):
    path, workspace = tmp_path / "native_functions.yaml", Host(DIALECTS)
    above = "- func: shimmer(Tensor self) -> Tensor\n"
    workspace.files.open[path] = Buffer(above + text.replace("~", "\xa0"))
    [found] = workspace.check(path).diagnostics
    assert "U+00A0" in found.message
