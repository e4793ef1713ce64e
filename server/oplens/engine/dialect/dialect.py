"""What the engine and the fronts need from a dialect."""

from __future__ import annotations

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar, cast

from oplens.engine.lint.diagnostics import Fix, Rule
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.text import Buffer, Span

if TYPE_CHECKING:
    from oplens.engine.build.driver_builder import Builder
    from oplens.engine.dialect.changes import Change
    from oplens.engine.dialect.project import Project
    from oplens.engine.dialect.recognition import Doubt
    from oplens.engine.edit.formatting import Formatted
    from oplens.engine.ide.features import Features
    from oplens.engine.ide.pages import Page
    from oplens.engine.workspace.workspace import File, Workspace


_Analysis = TypeVar("_Analysis", bound=Analysis)


class Toolchain(NamedTuple):
    """The release that a file is checked against."""

    framework: str
    version: str
    """Empty where a checkout does not say."""
    source: Path | None
    """The folder that its facts were read from; None for a built-in profile."""
    can_build: bool
    """Whether there is a generator to run."""
    fit: Literal["fits", "older"] | None = None
    """Set where the profile was chosen by the file's text: it fits, or the file is older still."""


class Coverage(NamedTuple):
    """What `oplens coverage` prints."""

    source: Path
    """The file that declares the operators."""
    files: dict[str, list[Path]]
    """For each of the first columns, in order, the files that were read."""
    rows: dict[str, dict[str, bool]]
    """By operator, in alphabetical order, and then by column."""


class Dialect(ABC, Generic[_Analysis]):
    """One kind of file."""

    title: str
    """For headings in the manual."""
    file_name: str
    """What such a file is usually called; rule examples are checked under this name."""
    analysis_class: type[_Analysis]
    """It runs the rules that need only the file."""
    features_class: str
    """Its `Features`, as `module:Class`, since `check` never imports them."""
    builder_class = ""
    """Likewise its `Builder`. Empty if nothing is generated from such a file."""
    project_rules: Sequence[Rules[Any] | Rule] = ()
    """Those that `project_findings` or a build reports."""
    has_layout = False
    """Whether its files are formatted. Set it only where the framework demands a layout."""
    is_ordinary_code = False
    """Whether operators are a small part of its files. Other such dialects may claim them too."""
    rests_on_code_alone = False
    """Whether `Files` and `Sources` record all that a check depends on, so it can be remembered."""
    usual_folders: Sequence[str] = ("",)
    """Where in a workspace folder `file_name` is looked for, to search it while it is closed."""
    other_inputs: Sequence[str] = ()
    """Patterns for the ends of the paths that a check may read, and that no dialect claims."""

    def __init__(self, name: str) -> None:
        self.name = name
        """As `--dialect` spells it."""

    @cached_property
    def rules(self) -> Sequence[Rule]:
        """All that can be reported in such a file: those of YAML first, then by code."""
        rules = set(self.analysis_class.rules())
        for each in self.project_rules:
            rules.update(each.rules if isinstance(each, Rules) else [each])
        return sorted(rules, key=lambda rule: (not rule.code.startswith("YL"), rule.code))

    @cached_property
    def usual_places(self) -> Sequence[str]:
        """Patterns for the paths of such files in a project. The first part has no wildcard."""
        return [posixpath.join(folder, self.file_name) for folder in self.usual_folders]

    @abstractmethod
    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        """Whether the file is of this kind. Must be quick. A name or a shape is not enough."""

    def doubt(self, path: Path, text: str) -> Doubt | None:
        """Why it does not claim a file that no dialect claims. None if that is no near miss."""
        return None

    def prepare(self, path: Path, workspace: Workspace) -> None:
        """Starts on other cores what the check of the file will need once it is analysed."""

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> object:
        """What the file's analysis depends on, apart from its text."""
        return None

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: _Analysis | None
    ) -> _Analysis:
        """The file's analysis, which is `previous` if none of its inputs has changed."""
        context = self.context(path, buffer, workspace)
        if previous and previous.buffer is buffer and previous.context == context:
            return previous
        return self.analysis_class(buffer, context, previous)

    def project_findings(self, file: File[_Analysis]) -> Iterable[Found]:
        """The findings in this file that rest on other files. It runs after every edit to any."""
        return ()

    def why_unchecked(self, path: Path, workspace: Workspace) -> str | None:
        """A sentence for the summary, where a finding in each of many files would be too much."""
        return None

    def features(self, file: File[_Analysis]) -> Features:
        """What an editor can ask."""
        return cast("Features", load(self.features_class)(file))

    def is_named_in(self, path: Path, text: str) -> bool:
        """Whether code that it does not claim may name its operators, and gets its features."""
        return False

    def project(self, path: Path, workspace: Workspace) -> Project | None:
        """The operators around a file or folder, if no single file of this kind has them all."""
        return None

    def remarks(self, operator: str, path: Path, workspace: Workspace) -> Page:
        """What files of this kind add to the page of an operator that `path` declares."""
        return ()

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        """Code actions that enter an operator which `path` declares in files of this kind."""
        return ()

    def implemented(self, path: Path, source: Path, workspace: Workspace) -> set[str] | None:
        """The operators of `source` that the file gives a kernel. None if it is not for that."""
        return None

    def coverage(
        self, tag: str, paths: Sequence[Path], workspace: Workspace, *, search: bool
    ) -> Coverage | None:
        """Which operators of a tag have what, in these files. With `search`, in the usual too."""
        return None

    def builder(self, path: Path, workspace: Workspace) -> Builder | None:
        """None if nothing is generated from such a file. Making one runs nothing."""
        return load(self.builder_class)(path, workspace) if self.builder_class else None

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain | None:
        """For the editor's status bar. Runs nothing, and is cheap to ask again."""
        return None

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change] | None:
        """Between two named versions of the file. None if such files declare no operators."""
        return None

    def format(self, buffer: Buffer, analysis: Analysis | None, span: Span | None) -> Formatted:
        """Only if `has_layout`. By default, that of a YAML list after a ruamel.yaml round trip."""
        from oplens.engine.dialect.list_analysis import ListAnalysis
        from oplens.engine.edit.formatting import format_list
        from oplens_grammar.yaml.document import ListDocument

        known = analysis.document if isinstance(analysis, ListAnalysis) else None
        return format_list(known or ListDocument(buffer.text), span)


AnyDialect = Dialect[Any]


@cache
def load(place: str) -> Any:
    """Imports what `module:variable` names."""
    module, _, variable = place.partition(":")
    return getattr(import_module(module), variable)
