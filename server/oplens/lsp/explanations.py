"""The command that gives a rule's page, for editors that link to it from a diagnostic."""

from __future__ import annotations

from collections.abc import Sequence

from oplens.engine.dialect import Dialect
from oplens.engine.rule_docs import rule_markdown
from oplens.engine.settings import all_rules
from oplens.lsp.session import Session

EXPLAIN = "oplens.explainRule"


def register(session: Session, dialects: Sequence[Dialect]) -> None:
    def explain(*arguments: object) -> str | None:
        wanted = (rule for rule in all_rules(dialects) if rule.code in arguments[:1])
        return next(map(rule_markdown, wanted), None)

    session.connection.command(EXPLAIN)(lambda *arguments: explain(*arguments))
