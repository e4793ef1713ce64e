"""The one place where dialects are registered. The first that claims a file leads in it."""

from oplens.engine.dialect.registry import Registry
from oplens.pytorch.settings import SETTINGS

DIALECTS = Registry(
    {
        "aten": "oplens.dialects.native.dialect:AtenDialect",
        "backend": "oplens.dialects.backend.dialect:BackendDialect",
        "tags": "oplens.dialects.tags.dialect:TagsDialect",
        "derivatives": "oplens.dialects.derivatives.dialect:DerivativesDialect",
        "paddle": "oplens.dialects.paddle.dialect:PaddleDialect",
        "edge": "oplens.dialects.edge.dialect:EdgeDialect",
        "executorch": "oplens.dialects.executorch.dialect:ExecuTorchDialect",
        "specs": "oplens.dialects.specs.dialect:SpecsDialect",
        "paddle-compat": "oplens.dialects.paddle_compat.dialect:CompatDialect",
        "operator-list": "oplens.dialects.operator_list.dialect:OperatorListDialect",
        "custom-ops": "oplens.dialects.custom.dialect:CustomDialect",
        "aten-uses": "oplens.dialects.uses.dialect:UsesDialect",
    },
    SETTINGS,
    fallback="oplens.pytorch.discovery:PYTORCH",
)
