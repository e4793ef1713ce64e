"""The manual's links lead somewhere, and the README's tables are whole."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "vscode-extension/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text("utf-8"))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


@cache
def anchors(page):
    """As GitHub makes them from headings."""
    text = prose(page)
    headings = re.findall(r"(?m)^#+ (.+)", text)
    made = {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}
    return made | set(re.findall(r'<a id="(.+?)">', text))


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = (page.parent / name).resolve() if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_resolves():
    found = [(page, link) for page in PAGES for link in links(page)]
    assert found
    assert [f"{page}: {link}" for page, link in found if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"(?m)^\| \[.+?\]\(docs/([\w-]+\.md)\)", prose(README)))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_readme_names_every_variable_of_the_tests():
    variable = re.compile(r"OPLENS_TEST_[A-Z][A-Z_]*")
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    assert set(variable.findall(prose(README))) == set(variable.findall(sources))
