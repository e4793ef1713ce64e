"""The keys of an entry, and the kinds of their values."""

import re
from collections.abc import Iterator

from oplens.engine.checks import ERROR, Finding, replacement, rule, unknown_word
from oplens.engine.spelling import closest
from oplens.paddle.faults import By, Fault
from oplens.paddle.file_sets import Era
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import KEYS, KEYS_OF_2022
from oplens_grammar.paddle.entry import BACKWARD_KEY, FORWARD_KEY
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Pair, Scalar, describe

_TAB = re.compile(r"""(?:^|(?<=- ))[^#'"\t\n]{0,2000}(\t+)""", re.MULTILINE)
_TABLES = ("infer_meta", "kernel", "data_transform")
_EVERYONE = By.PARSER | By.API
_KERNEL_KEYS = ("kernel", "infer_meta", "inplace", "view")
# The generators take any value here, or pass it on to C++ as it is.
_UNREAD = {"infer_meta.spmd_rule", "infer_meta.local_shape", "infer_meta.global_shape"}
_UNREAD |= {"kernel.force_backend", "infer_meta.func", "support_dygraph_mode", "support_tensor"}
_MAY_BE_EMPTY = {"infer_meta.param", "kernel.param", "support_tensor"}


def written_pairs(op: Operator) -> Iterator[tuple[str, Pair]]:
    """Each pair with its path."""
    for key, pair in op.pairs.items():
        yield key, pair
        if key in _TABLES and isinstance(pair.value, Mapping):
            yield from ((f"{key}.{name}", inner) for name, inner in pair.value.named.items())


@rule("PD001", "unknown-paddle-key", ERROR)
def unknown_paddle_key(op: Operator) -> Iterator[Fault]:
    """An entry has a key that the generators do not know. Those of 2022 ignore it.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          optinal : x
        #- fused_ops.yaml
        []

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          optional : x
    """
    for path, pair in written_pairs(op):
        if path in KEYS or (path in KEYS_OF_2022 and op.role.era is not Era.OF_2025):
            continue
        table, _, key = path.rpartition(".")
        homes = {each.rpartition(".")[2]: each.rpartition(".")[0] for each in reversed(KEYS)}
        siblings = [each.rpartition(".")[2] for each in KEYS if each.rpartition(".")[0] == table]
        fault = f"unknown key {quoted(key)}" + (f" under `{table}`" if table else "")
        if key == "dtype" and table == "kernel":
            key = "data_type"
        found = unknown_word(op.at(pair.key), key, fault, siblings, "remove it")
        if key not in siblings and key in homes:
            home = f"under `{homes[key]}`" if homes[key] else "to the entry itself"
            found = Finding(op.at(pair.key), f"{fault}; it belongs {home}")
        by = By.NOBODY if table == "data_transform" else By.RECENT_PARSER
        yield Fault(by | By.SENSE, found)


@rule("PD002", "missing-paddle-key", ERROR, breaks="keys")
def missing_paddle_key(op: Operator) -> Iterator[Fault]:
    """An entry lacks a key that it needs.

    Each has a name, `args` and `output`, and a backward entry has `forward`. Without `invoke` or
    `composite`, it also has `kernel` and `infer_meta`, each with a `func`.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          kernel :
            func : glow

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
    """
    name = BACKWARD_KEY if op.role.is_backward else FORWARD_KEY
    needed = dict.fromkeys((name, "args", "output"), _EVERYONE)
    if op.role.is_backward:
        needed["forward"] = By.API | By.VALIDATOR
    if op.has_kernel:
        of_2022 = By.PARSER if op.role.era is Era.OF_2022 else By.NOBODY
        needed["kernel.func"] = _EVERYONE if "kernel" in op.pairs else By.API | of_2022
        needed["infer_meta.func"] = By.API | of_2022
        if (
            "infer_meta" in op.pairs
            and "kernel" not in op.pairs
            and not op.pair("infer_meta.param")
        ):
            needed["kernel.func"] = _EVERYONE
    strays = [path for path, _ in written_pairs(op) if path not in KEYS]
    for path, by in needed.items():
        table = path.partition(".")[0]
        holder = op.pairs.get(table)
        if op.pair(path) or (holder and not isinstance(holder.value, Mapping)):
            continue
        absent = path if holder else table
        if any(closest(each, [absent]) for each in strays) and op.readers & By.RECENT_PARSER:
            op.faults.add("keys")
            continue
        other = {FORWARD_KEY: BACKWARD_KEY, BACKWARD_KEY: FORWARD_KEY}.get(path, "")
        if other in op.pairs:
            repair = replacement(op.at_key(other), path, safe=False)
            yield Fault(
                by, Finding(op.at_key(other), f"in this file, write `{path}`", (), (repair,))
            )
        else:
            yield Fault(by, Finding(op.at_key(table), f"this entry needs `{absent}`"))


@rule("PD003", "wrong-paddle-value", ERROR, breaks="keys")
def wrong_paddle_value(op: Operator) -> Iterator[Fault]:
    """A key has the wrong kind of value. Names are one string, and only `param` is a list.

    Bad:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          invoke : shine(x, y)
          optional : [x, y]

    Good:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          invoke : shine(x, y)
          optional : x, y
    """
    for path, pair in written_pairs(op):
        kind, value = KEYS.get(path), pair.value
        if kind in (None, value.kind) or (value.kind == "null" and path in _MAY_BE_EMPTY):
            continue
        by = _EVERYONE
        if path == "output" and value.kind == "null":
            by = By.API | (By.PARSER if op.role.era is Era.OF_2022 else By.NOBODY)
        elif path == "backward":
            by = By.EAGER | (By.NOBODY if value.kind == "null" else By.SENSE)
        elif path in ("traits", "interfaces"):
            by = By.RECENT_PARSER
        elif path in _UNREAD or (path.endswith(".param") and value.kind == "string"):
            by = By.SENSE
        elif path.partition(".")[0] in _KERNEL_KEYS and not op.has_kernel:
            by = By.RECENT_PARSER if kind == "mapping" else By.NOBODY
        text, place = op.block.text[value.start : value.end], op.at_value(path)
        meant = None
        if kind == "string" and text.startswith("["):
            meant = text.strip("[] ")
        elif kind == "list" and isinstance(value, Scalar) and value.kind == "string":
            meant = f"[{text}]"
        expected = "indented `key : value` lines" if kind == "mapping" else f"a {kind}"
        message = f"`{path}` must be {expected}, but this is {describe(value)}"
        repairs = (replacement(place, meant, safe=False),) if meant else ()
        yield Fault(by, Finding(place, message, repairs=repairs))


@rule("PD004", "tab-in-paddle-file", ERROR)
def tab_in_paddle_file(op: Operator) -> Iterator[Fault]:
    """A line has a tab outside quotes and comments, which the generators' YAML parser refuses."""
    start, end = op.node.span if op.node else (0, 0)
    text = op.block.text
    for found in _TAB.finditer(text, start, line_at(text, end).end) if "\t" in text else ():
        place = op.at(Span(*found.span(1)))
        repairs = (replacement(place, " ", safe=True),)
        yield Fault(_EVERYONE, Finding(place, "use spaces here, not tabs", repairs=repairs))
