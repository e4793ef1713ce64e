"""Finds what may define an operator, beyond the registrations that are understood."""

from __future__ import annotations

import re

_FUNC = re.compile(r"""func:[\s"'>|-]*(?:\w+::)?([\w.]+)\(""")
# An alias of `custom_op` or `RegisterOperators` takes the qualified name, one of `define` a schema.
_HANDED = re.compile(
    r"""[(\[,]\s*(?:\w+=)?(?P<literal>f?["'])(?:(?P<namespace>\w+)::|\{[\w.]+\}::|"""
    r"""(?=[\w.]+\([^"']*->))(?P<name>\w+)(?=["'.(])"""
)
_USES = re.compile(r"(?:register_(?:autograd|autocast|vmap|torch_dispatch)|findSchema\w*)\Z")
_COMMENTED_OUT = re.compile(r"[ \t]*(?://|# )")
_LONGEST_LEAD = 200


def read_yaml(text: str) -> list[str]:
    """Whatever the file's format, as `name` or `name.overload`."""
    return _FUNC.findall(text)


def read_handed(text: str) -> list[tuple[str | None, str, int, int]]:
    """The names that code hands to a call: namespace, name, and the starts of literal and name."""
    found = []
    for each in _HANDED.finditer(text):
        lead = text[max(each.start() - _LONGEST_LEAD, 0) : each.start()].rpartition("\n")[2]
        if not (_USES.search(lead) or _COMMENTED_OUT.match(lead)):
            starts = each.start("literal"), each.start("name")
            found.append((each["namespace"], each["name"], *starts))
    return found
