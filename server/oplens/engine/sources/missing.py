"""The finding for a function that a generator declares, and that no C++ source defines."""

from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding, Place, correction
from oplens.engine.workspace.files import Files
from oplens_codegen.signatures import Signature
from oplens_grammar.tokens import quoted


def missing_finding(
    place: Place, what: str, guess: str | None, due: Signature | None = None, prefix: str = ""
) -> Finding:
    """Its repair writes the guess, after a `prefix` such as the namespaces."""
    message = f"no C++ source defines {what}"
    if guess:
        message += f"; did you mean {quoted(guess)}?"
    if due:
        message += f"{' Expected' if guess else '; expected'} `{due.definition_head()}`"
    return correction(place, message, prefix + guess if guess else None)


def without_deleted(finding: Finding, files: Files) -> Finding:
    """Drops its links into deleted files, which stay in the index until the next scan."""
    related = (
        (site, note)
        for site, note in finding.related
        if not isinstance(site, Location) or files.exists(site.path)
    )
    return finding._replace(related=tuple(related))
