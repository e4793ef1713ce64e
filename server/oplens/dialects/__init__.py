"""The one place where dialects are registered. The first that claims a file leads in it."""

from oplens.engine.dialect.registry import Registry
from oplens.pytorch.settings import SETTINGS

DIALECTS = Registry(
    {
        "aten": "oplens.dialects.native.dialect:ATEN",
        "backend": "oplens.dialects.backend.dialect:BACKEND",
        "tags": "oplens.dialects.tags.dialect:TAGS",
        "derivatives": "oplens.dialects.derivatives.dialect:DERIVATIVES",
        "paddle": "oplens.dialects.paddle.dialect:PADDLE",
        "edge": "oplens.dialects.edge.dialect:EDGE",
        "executorch": "oplens.dialects.executorch.dialect:EXECUTORCH",
        "specs": "oplens.dialects.specs.dialect:SPECS",
        "paddle-compat": "oplens.dialects.paddle_compat.dialect:PADDLE_COMPAT",
        "operator-list": "oplens.dialects.operator_list.dialect:OPERATOR_LIST",
        "custom-ops": "oplens.dialects.custom.dialect:CUSTOM",
        "aten-uses": "oplens.dialects.uses.dialect:USES",
    },
    SETTINGS,
    fallback="oplens.pytorch.discovery:PYTORCH",
)
