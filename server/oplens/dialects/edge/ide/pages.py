"""What hover and completion say about the parts of edge.yaml."""

from __future__ import annotations

from oplens.dialects.edge.model import DTYPES, Entry, by_key
from oplens.engine.ide.pages import Code, Heading, Page, Prose, Table
from oplens_grammar.aten.schema import Argument
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

_MOST_ROWS = 12


def dtype_page(dtype: str) -> Page:
    return (Prose(f"`{dtype}` is `torch.{DTYPES[dtype]}`."),)


def alias_page(entry: Entry, alias: str) -> Page:
    return (Prose(f"{quoted(alias)}: {', '.join(entry.dtypes(alias)) or 'no dtype'}."),)


def name_page(entry: Entry, name: str, argument: Argument) -> Page:
    aliases = (pair.value for each, pair in entry.cells() if each == name)
    used = {d for each in aliases if isinstance(each, Scalar) for d in entry.dtypes(each.value)}
    page: Page = (Code("text", str(argument)),)
    dtypes = ", ".join(each for each in DTYPES if each in used)
    return (*page, Prose(f"In some row: {dtypes}.")) if dtypes else page


def constraint_section(entry: Entry) -> Page:
    rows = [
        {name: p.value.value for name, p in by_key(row).items() if isinstance(p.value, Scalar)}
        for row in entry.rows[:_MOST_ROWS]
    ]
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    if not names:
        return ()
    used = {alias for row in rows for alias in row.values()}
    table = Table(
        tuple(map(quoted, names)), tuple(tuple(row.get(n, "") for n in names) for row in rows)
    )
    more = len(entry.rows) - len(rows)
    return (
        Heading("Edge dtypes"),
        table,
        *([Prose(f"And {more} more.")] if more else []),
        *(block for each in entry.aliases if each in used for block in alias_page(entry, each)),
    )
