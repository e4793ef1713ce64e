"""The keys of an entry of a kernel file."""

from oplens.engine.dialect.keys import Key, Keys
from oplens.pytorch.keys import KEYS as NATIVE_KEYS

KERNEL_KEYS = Keys(
    Key(
        "kernel_name",
        "string",
        "The C++ function. `lamp::glow_out` means `lamp::native::glow_out`.",
        expected="a C++ name",
        required=True,
    ),
    Key(
        "arg_meta",
        "",
        "The tensors that the kernel takes, as `name: [type alias, dim-order alias]`. With "
        "`null`, it takes all.",
    ),
    holder="kernel",
    ignores_unknown=True,
)
USUAL_KEYS = Keys(
    Key(
        "op",
        "string",
        "An ATen operator, as `name` or `name.overload`. The entry borrows only its schema.",
        rivals=("func",),
    ),
    Key(
        "func",
        "string",
        "The full schema of an operator of your own, optionally after `namespace::`.",
        rivals=("op",),
    ),
    Key(
        "kernels",
        "list",
        "The C++ kernels of the operator, each with `kernel_name` and `arg_meta`.",
        opening="items",
        keys=KERNEL_KEYS,
    ),
    Key("type_alias", "mapping", "Names for lists of dtypes, for use in this entry's `arg_meta`."),
    Key(
        "dim_order_alias",
        "mapping",
        "Names for orders of dimensions in memory, for this entry's `arg_meta`.",
    ),
    NATIVE_KEYS["variants"],
    NATIVE_KEYS["tags"],
    Key(
        "dispatch",
        "mapping",
        "The older way to name kernels. It is ignored once any entry has `kernels`.",
    ),
)
"""Those that completion offers."""
KEYS = Keys(*(NATIVE_KEYS | USUAL_KEYS).values())
"""The other keys of native_functions.yaml are accepted too, but seldom of use."""
