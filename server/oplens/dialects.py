"""The one place where dialects are registered. The first that claims a file gets it."""

from oplens.aten.backends.dialect import BACKEND
from oplens.aten.derivatives.dialect import DERIVATIVES
from oplens.aten.dialects import ATEN, TAGS
from oplens.engine.dialect import Dialect
from oplens.executorch.dialect import EXECUTORCH
from oplens.executorch.edge.dialect import EDGE
from oplens.paddle.compat.dialect import PADDLE_COMPAT
from oplens.paddle.dialect import PADDLE
from oplens.specs.dialect import SPECS

DIALECTS: tuple[Dialect, ...] = (
    BACKEND,
    ATEN,
    TAGS,
    DERIVATIVES,
    EDGE,
    EXECUTORCH,
    SPECS,
    PADDLE,
    PADDLE_COMPAT,
)
