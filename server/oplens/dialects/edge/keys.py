"""The keys of an entry of edge.yaml."""

from oplens.engine.dialect.keys import Key, Keys

KEYS = Keys(
    Key(
        "func",
        "",
        "The operator's name in the Edge dialect. The loader goes by `inherits` instead.",
    ),
    Key("namespace", "", "Always `edge`. The loader does not read it."),
    Key(
        "inherits",
        "string null boolean number date",
        "The ATen operator that the entry constrains, as `aten::name[.overload]`.",
        expected="the name of one operator",
        required=True,
    ),
    Key(
        "type_alias",
        "mapping",
        "Names for lists of dtypes, for use in `type_constraint`.",
        expected="a mapping from aliases to lists of dtypes",
        required=True,
    ),
    Key(
        "type_constraint",
        "list",
        "The permitted combinations. Each row gives every tensor an alias, and the names that "
        "share an alias within a row share one dtype.",
        expected="a list of rows",
        required=True,
        opening="unindented items",
    ),
    ignores_unknown=True,
)
