"""Completion in a kernel file, also in half-typed text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from oplens.dialects.executorch.kernel_sources import KernelSources
from oplens.dialects.executorch.keys import KEYS, USUAL_KEYS
from oplens.dialects.executorch.model import Binding, KernelAnalysis, setting_of
from oplens.engine.ide.completion import CompletionRequest, explained
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_completions, key_page
from oplens.engine.ide.outline import entry_at
from oplens.engine.ide.pages import Code, Page
from oplens.engine.workspace.workspace import File
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.operator_page import operator_summary
from oplens_grammar.executorch.kernel_entry import DTYPES, TYPE_ALIAS, Alias, KernelEntry
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.nodes import Scalar

_OPERATOR = re.compile(r"[\w.]*")
_KERNEL = re.compile(r"[\w:]*")
_MOST_KERNELS = 40


class KernelRequest(CompletionRequest):
    def __init__(self, file: File[KernelAnalysis], cursor: Cursor) -> None:
        super().__init__(file.analysis.document.text, cursor)
        self.file = file
        # The analysis may have lost the entry to a YAML error.
        self.entry = KernelEntry(file.analysis.document.block_at(cursor.offset), cursor.entry)

    def items(self) -> Iterable[Completion]:
        cursor = self.cursor
        match cursor.path:
            case ("op",) if cursor.at_scalar:
                return self._operators()
            case ("kernels", "kernel_name") | ("dispatch", _) if cursor.at_scalar:
                return self._kernels()
            case _ if not self.is_one_word:
                return ()
            case () | ("kernels",):
                return key_completions(USUAL_KEYS, self)
            case ("kernels", "arg_meta") if cursor.at_key:
                return self._arguments()
            case ("kernels", "arg_meta") if cursor.at_scalar:
                return [self.item("null", "keyword", partial(key_page, KEYS, "kernels.arg_meta"))]
            case ("kernels", "arg_meta", _) if cursor.in_list:
                return self._aliases()
            case ("type_alias", _) if cursor.in_list:
                return self.words(DTYPES, "type", lambda _: key_page(KEYS, TYPE_ALIAS))
            case ("tags",) if not cursor.at_key:
                tags = sorted(self.file.analysis.context.tags)
                return self.words(tags, "tag", lambda _: key_page(KEYS, "tags"))
        return ()

    def _operators(self) -> Iterator[Completion]:
        native = NativeFile.used_by(self.file.path, self.file.workspace)
        span = self.cursor.word(_OPERATOR)
        head, tail = self.cursor.around(span)
        if native is None or tail or head not in ("", "aten::"):
            return
        here = entry_at(self.file.analysis, span.start)
        taken = {each.name for each in self.file.analysis.all_entries() if each is not here}
        yield from operator_completions(
            native,
            span,
            self.space_before(span),
            order=lambda operator: (not operator.schema.outs, operator.name),
            taken=taken,
            page_of=operator_summary,
        )

    def _kernels(self) -> Iterator[Completion]:
        sources = KernelSources(self.file.path, self.file.workspace)
        span = self.cursor.word(_KERNEL)
        stem = self.entry.name.partition(".")[0].strip("_")
        if sources.index is None or not stem or any(self.cursor.around(span)):
            return
        alike = sorted((name for name in sources.index.names() if stem in name), key=len)
        offered = {
            f"{namespace.removesuffix('native')}{name}": None
            for name in alike[:_MOST_KERNELS]
            for _, namespace, _ in sources.namesakes(name)
            if namespace and namespace.endswith("::native")
        }
        page = partial(key_page, KEYS, "kernels.kernel_name")
        yield from (self.item(name, "function", page, span=span) for name in offered)

    def _arguments(self) -> Iterator[Completion]:
        schema = Binding(self.entry, setting_of(self.file)).schema
        if schema is None:
            return
        for each in schema.arguments:
            if each.base == "Tensor" and each.name and each.name not in self.cursor.siblings:
                yield self.key_item(each.name, "argument", explained(f"`{each}`"), detail=str(each))

    def _aliases(self) -> Iterator[Completion]:
        cursor, entry = self.cursor, self.entry
        if len(list(filter(None, cursor.siblings))) > 1:
            return
        if cursor.in_flow:
            is_first = self.text[: self.word.start].rstrip("\"' \t\r\n").endswith("[")
        else:
            is_first = not any(each in entry.type_aliases for each in cursor.siblings)
        aliases = entry.type_aliases if is_first else entry.dim_order_aliases
        for name, alias in aliases.items():
            yield self.item(
                name, "constant", partial(alias_page, alias), detail=alias_values(alias)
            )


def alias_page(alias: Alias) -> Page:
    return (Code("yaml", f"{alias.name.value}: {alias_values(alias)}"),)


def alias_values(alias: Alias) -> str:
    return f"[{', '.join(each.value for each in alias.items if isinstance(each, Scalar))}]"
