"""The edits of a rename, once they are known to be safe."""

from __future__ import annotations

from oplens.aten.features.things import Sort
from oplens.aten.renaming.arguments import argument_edits
from oplens.aten.renaming.operators import operator_edits, overload_edits
from oplens.aten.renaming.tags import rename_tag
from oplens.aten.renaming.targets import Target
from oplens.engine.diagnostics import Edit
from oplens.engine.renaming import require_valid, verified


def rename(target: Target, new_name: str) -> list[Edit]:
    """Raises UserError with the reason for a refusal."""
    dependents, thing, _, operator, is_overload = target
    file = dependents.file
    if operator is None:
        assert file.tags
        return rename_tag(file.tags[0], file.workspace, thing.name, new_name)
    require_valid(new_name)
    if thing.sort is Sort.ARGUMENT:
        edits = argument_edits(dependents, operator, thing.name, new_name)
    elif is_overload:
        edits = overload_edits(dependents, operator, new_name)
    else:
        edits = operator_edits(dependents, operator, new_name)
    return verified(edits, [file.path, *dependents.derivative_files], file.workspace)
