"""The keys of a backend file."""

from oplens.engine.dialect.keys import Key, Keys


def _name(name: str, meaning: str, *, required: bool = False) -> Key:
    return Key(name, "string null", meaning, expected="a name", required=required)


def _list(name: str, meaning: str, *, may_be_blank: bool = False, keys: Keys | None = None) -> Key:
    return Key(name, "list null" if may_be_blank else "list", meaning, opening="items", keys=keys)


_NODE_KEYS = Keys(
    Key("func", "", "The node's signature."),
    Key("opkind", "", "A C++ expression for the node's kind."),
    Key("properties", "", "Which parts of the node are generated."),
)
KEYS = Keys(
    _name("backend", "The dispatch key that the kernels are registered under.", required=True),
    _name(
        "cpp_namespace",
        "The C++ namespace of the kernel class, two levels deep at most.",
        required=True,
    ),
    _name("class_name", "The class that holds the kernels; by default `<backend>NativeFunctions`."),
    Key(
        "use_out_as_primary",
        "boolean",
        "If false, in-place and out variants come from the functional kernel.",
    ),
    Key(
        "device_guard",
        "boolean",
        "Whether the generated wrappers switch to the device of their arguments.",
    ),
    _list(
        "supported",
        "Operators with hand-written kernels, registered under the backend's key.",
        may_be_blank=True,
    ),
    _list("full_codegen", "Operators whose IR node and kernel gen_lazy_tensor writes."),
    _list("autograd", "Operators with hand-written kernels, registered under `Autograd<backend>`."),
    _list(
        "symint",
        "Listed operators whose kernels take `SymInt`, and so end in `_symint`.",
        may_be_blank=True,
    ),
    _list("ir_gen", "Operators for which gen_lazy_tensor writes only the IR node."),
    _list(
        "non_native",
        "IR nodes without an ATen operator, each with a signature in `func`.",
        keys=_NODE_KEYS,
    ),
    holder="file",
)
