"""The keys of an entry, and the kinds of their values."""

import re
from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, correction, unknown_word
from oplens.engine.lint.key_faults import misspelling, mistyped_keys, unknown_keys
from oplens.engine.lint.rules import ERROR, rule
from oplens.paddle.file_sets import RECENT_ERAS, Era
from oplens.paddle.keys import KEYS, ONLY_IN_2022
from oplens.paddle.operators import By, Operator
from oplens_grammar.paddle.entry import BACKWARD_KEY, FORWARD_KEY
from oplens_grammar.text import Span, line_at
from oplens_grammar.yaml.nodes import Mapping

_TAB = re.compile(r"""(?:^|(?<=- ))[^#'"\t\n]{0,2000}(\t+)""", re.MULTILINE)
_EVERYONE = By.PARSER | By.API
_KERNEL_KEYS = ("kernel", "infer_meta", "inplace", "view")
# The generators take any value here, or pass it on to C++ as it is.
_UNREAD = {"infer_meta.spmd_rule", "infer_meta.local_shape", "infer_meta.global_shape"}
_UNREAD |= {"kernel.force_backend", "infer_meta.func", "support_dygraph_mode", "support_tensor"}
_OTHER_NAME_KEY = {FORWARD_KEY: BACKWARD_KEY, BACKWARD_KEY: FORWARD_KEY}


@rule("PD001", "unknown-paddle-key", ERROR)
def unknown_paddle_key(op: Operator) -> Iterator[Finding]:
    """An entry has a key that the generators do not know. Those of 2022 ignore it.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          optinal : x
          ^^^^^^^
        #- fused_ops.yaml
        []

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          optional : x
    """
    for fault in unknown_keys(KEYS, op.block, op.node, "remove it"):
        finding = fault.finding
        if fault.path == "kernel.dtype":
            message = "unknown key `dtype` under `kernel`"
            finding = unknown_word(finding.place, "data_type", message, ["data_type"])
        elif fault.name == "dtype":
            message = "unknown key `dtype`; it belongs under `kernel`, as `data_type`"
            finding = Finding(finding.place, message)
        by = By.NOBODY if fault.section.path == "data_transform" else By.RECENT_PARSER
        yield finding.refused_by(by | By.SENSE)
    if op.role.era in RECENT_ERAS and (pair := op.pair(ONLY_IN_2022)):
        message = "only the generators of 2022 know `use_gpudnn`; remove it"
        yield Finding(op.at(pair.key), message).refused_by(By.RECENT_PARSER | By.SENSE)


@rule("PD002", "missing-paddle-key", ERROR, breaks="keys")
def missing_paddle_key(op: Operator) -> Iterator[Finding]:
    """An entry lacks a key that it needs.

    Each has a name, `args` and `output`, and a backward entry has `forward`. Without `invoke` or
    `composite`, it also has `kernel` and `infer_meta`, each with a `func`.

    Bad:
        - op : glow
               ^^^^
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
    for path, by in _needed_keys(op).items():
        table = path.partition(".")[0]
        holder = op.pairs.get(table)
        if op.pair(path) or (holder and not isinstance(holder.value, Mapping)):
            continue
        absent = path if holder else table
        if op.readers & By.RECENT_PARSER and _is_misspelt(op, absent):
            op.faults.add("keys")  # It has been reported as an unknown key.
        elif (other := _OTHER_NAME_KEY.get(path, "")) in op.pairs:
            yield correction(op.at_key(other), f"in this file, write `{path}`", path).refused_by(by)
        else:
            yield Finding(op.at_key(table), f"this entry needs `{absent}`").refused_by(by)


def _needed_keys(op: Operator) -> dict[str, By]:
    """By path, with the generators that cannot do without it."""
    name = BACKWARD_KEY if op.role.is_backward else FORWARD_KEY
    needed = dict.fromkeys((name, "args", "output"), _EVERYONE)
    if op.role.is_backward:
        needed["forward"] = By.API | By.VALIDATOR
    if op.has_kernel:
        strict = _EVERYONE if op.role.era is Era.OF_2022 else By.API
        borrows_param = "infer_meta" in op.pairs and not op.pair("infer_meta.param")
        needed["kernel.func"] = _EVERYONE if "kernel" in op.pairs or borrows_param else strict
        needed["infer_meta.func"] = strict
    return needed


def _is_misspelt(op: Operator, path: str) -> bool:
    table, _, name = path.rpartition(".")
    return any(misspelling(each, name) for each in KEYS.sections(op.node) if each.path == table)


@rule("PD003", "wrong-paddle-value", ERROR, breaks="keys")
def wrong_paddle_value(op: Operator) -> Iterator[Finding]:
    """A key has the wrong kind of value. Names are one string, and only `param` is a list.

    Bad:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          invoke : shine(x, y)
          optional : [x, y]
                     ^^^^^^

    Good:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          invoke : shine(x, y)
          optional : x, y
    """
    for fault in mistyped_keys(KEYS, op.block, op.node):
        path, value = fault.path, fault.pair.value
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
            by = By.RECENT_PARSER if path in ("kernel", "infer_meta") else By.NOBODY
        yield fault.finding.refused_by(by)


@rule("PD004", "tab-in-paddle-file", ERROR)
def tab_in_paddle_file(op: Operator) -> Iterator[Finding]:
    """A line has a tab outside quotes and comments, which the generators' YAML parser refuses."""
    start, end = op.node.span if op.node else (0, 0)
    text = op.block.text
    for found in _TAB.finditer(text, start, line_at(text, end).end) if "\t" in text else ():
        place = op.at(Span(*found.span(1)))
        yield correction(place, "use spaces here, not tabs", " ", safe=True).refused_by(_EVERYONE)
