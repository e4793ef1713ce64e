"""The one place where dialects are registered. The first that claims a file gets it."""

from oplens.engine.registry import Registry

DIALECTS = Registry(
    {
        "backend": "oplens.aten.backends.dialect:BACKEND",
        "aten": "oplens.aten.dialects:ATEN",
        "tags": "oplens.aten.dialects:TAGS",
        "derivatives": "oplens.aten.derivatives.dialect:DERIVATIVES",
        "paddle": "oplens.paddle.dialect:PADDLE",
        "edge": "oplens.executorch.edge.dialect:EDGE",
        "executorch": "oplens.executorch.dialect:EXECUTORCH",
        "specs": "oplens.specs.dialect:SPECS",
        "paddle-compat": "oplens.paddle.compat.dialect:PADDLE_COMPAT",
    }
)
