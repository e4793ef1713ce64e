"""The dialect of tags.yaml."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects.tags import rules
from oplens.engine.dialect.dialect import Dialect
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch import recognition
from oplens.pytorch.environment import USUAL_FOLDERS
from oplens.pytorch.tags import TagsAnalysis


class CheckedTags(TagsAnalysis):
    entry_rules = Rules(
        rules.missing_tag_name, rules.missing_tag_description, rules.invalid_tag_name
    )
    family_rules = Rules(rules.repeated_tag)


class TagsDialect(Dialect[TagsAnalysis]):
    title = "tags.yaml"
    file_name = recognition.TAGS_FILE
    analysis_class = CheckedTags
    features_class = "oplens.dialects.tags.ide.features:TagsFeatures"
    usual_folders = USUAL_FOLDERS
    doubt = staticmethod(recognition.doubt_about_tags)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_tags_file(path, text, workspace.files)
