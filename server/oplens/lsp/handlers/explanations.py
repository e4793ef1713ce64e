"""The command that gives a rule's page, for editors that link to it from a diagnostic."""

from __future__ import annotations

from collections.abc import Sequence

from oplens.engine.dialect.settings_reader import all_rules
from oplens.engine.lint.rule_docs import rule_markdown
from oplens.lsp.session import Session

EXPLAIN = "oplens.explainRule"


def register(session: Session) -> None:
    def explain(arguments: Sequence[object]) -> str | None:
        wanted = (rule for rule in all_rules(session.dialects) if rule.code in arguments[:1])
        return next(map(rule_markdown, wanted), None)

    session.connection.on_command(EXPLAIN, explain)
