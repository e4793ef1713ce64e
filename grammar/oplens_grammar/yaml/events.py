"""ruamel.yaml's event stream, from its C parser where that is installed."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import ScalarEvent

try:
    from _ruamel_yaml import CParser  # type: ignore[import-not-found,import-untyped,unused-ignore]
except ImportError:
    CParser = None

# ruamel.yaml refuses a colon inside a plain scalar in flow style, which PyYAML accepts, so it is
# hidden behind another character.
_INNER_COLON = re.compile(r""":(?![\s,?\[\]{}]|$)(?<!["'\]}]:)""")
_HIDDEN_COLON = "\ue03a"


def events(text: str) -> Iterator[Any]:
    """Raises YAMLError at the first fault."""
    parse = _python_events if CParser is None else _c_events
    if ("{" in text or "[" in text) and _INNER_COLON.search(text):
        return _with_hidden_colons(text, parse)
    return parse(text)


def _python_events(text: str) -> Iterator[Any]:
    from oplens_grammar.yaml.python_parser import python_events

    return python_events(text)


def _c_events(text: str) -> Iterator[Any]:
    try:
        return iter(CParser(text).get_event, None)
    except UnicodeEncodeError as error:
        raise YAMLError(error) from None


def _with_hidden_colons(text: str, parse: Any) -> Iterator[Any]:
    for event in parse(_INNER_COLON.sub(_HIDDEN_COLON, text)):
        if type(event) is ScalarEvent:
            event.value = event.value.replace(_HIDDEN_COLON, ":")
        yield event
