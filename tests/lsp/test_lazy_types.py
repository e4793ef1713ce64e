"""Completing lsprotocol's classes late leans on its insides, which a new release may change."""

import subprocess
import sys

DESCRIBE = """
import attrs
from lsprotocol import converters, types

converters.get_converter()
for name, cls in sorted(types.ALL_TYPES_MAP.items()):
    if isinstance(cls, type) and attrs.has(cls):
        print(name, [(f.name, f.type, f.default, bool(f.validator)) for f in attrs.fields(cls)])
"""
LAZILY = "from oplens.lsp.wire import lazy_types; lazy_types.load()\n"


def output(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()


def test_each_class_ends_up_with_the_fields_that_it_would_have_had():
    usual = output(DESCRIBE)
    assert len(usual) > 400
    assert output(LAZILY + DESCRIBE) == usual


def test_no_class_is_completed_before_it_is_used():
    program = "from lsprotocol import converters, types; converters.get_converter()\n"
    program += "print(type(vars(types.Moniker)['__attrs_attrs__']).__name__)"
    assert output(LAZILY + program) == ["_FirstFields"]
