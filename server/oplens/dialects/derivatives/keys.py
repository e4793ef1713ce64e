"""The fixed keys of an entry of derivatives.yaml. Any other key names what a formula is for."""

from oplens.engine.dialect.keys import Key, Keys
from oplens_grammar.aten.derivative import OUTPUTS

KEYS = Keys(
    Key(
        "name",
        "string",
        "The operator's signature, copied exactly from `native_functions.yaml`.",
        expected="an operator's signature",
        required=True,
    ),
    Key(
        OUTPUTS,
        "",
        "A list that says for each return whether it is differentiable. With one return, the item "
        "may be a C++ condition.",
    ),
    Key(
        "dispatch",
        "",
        "A table of formulas for each autograd key, where backends need different ones.",
        opening="table",
    ),
    ignores_unknown=True,
)
