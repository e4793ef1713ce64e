"""Definitions and references, between forward and backward files and into C++."""

from __future__ import annotations

from oplens.engine.features import Location, Reference
from oplens.paddle.features.cpp import function_places, kernel_places
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.links import mentions_of, target_of
from oplens.paddle.features.mentions import OPERATOR_KINDS, Kind, Mention, mention_at, mentions
from oplens.paddle.features.values import family, source_of, value_of


def definitions(file: PaddleFile, offset: int) -> list[Location]:
    mention = mention_at(file.analysis, offset)
    if mention is None:
        return []
    op, kind, around = mention.op, mention.kind, file.around
    if kind is Kind.NAME:
        # From an entry's own name, the way leads to its partner.
        partner = around.owner_of(op) if op.role.is_backward else around.backward_of(op)
        return [around.locate((partner or op).at_name)]
    if kind in OPERATOR_KINDS and (target := target_of(file, mention)):
        return [target.location]
    if value := value_of(mention):
        source = value if kind is Kind.USED else source_of(value, around) or value
        return [_locate(file, source.mentions[0])]
    return _in_cpp(file, mention)


def references(file: PaddleFile, offset: int) -> list[Reference]:
    mention = mention_at(file.analysis, offset)
    if mention is None:
        return []
    if mention.kind in OPERATOR_KINDS and (target := target_of(file, mention)):
        found = mentions_of(file, target.around, [target.op.name.removesuffix("_")])
        return [Reference(place, each.kind is Kind.NAME) for each, place in found]
    if value := value_of(mention):
        uses = [use for each in family(value, file.around, by_name=False) for use in each.mentions]
        return [Reference(_locate(file, each), each is uses[0]) for each in uses]
    if mention.kind is Kind.USED:
        return []
    namesakes = (
        each
        for analysis in file.around.analyses.values()
        for op in analysis.all_entries()
        if mention.word.text in op.block.text
        for each in mentions(op)
        if (each.kind, each.word.text) == (mention.kind, mention.word.text)
    )
    return [
        *(Reference(each, True) for each in _in_cpp(file, mention)),
        *(Reference(_locate(file, each), False) for each in namesakes),
    ]


def _in_cpp(file: PaddleFile, mention: Mention) -> list[Location]:
    if mention.kind is Kind.KERNEL:
        return kernel_places(file, mention.word.text)
    folder = {Kind.INFER_META: "infermeta", Kind.CALLEE: "api/lib"}.get(mention.kind)
    return function_places(file, mention.word.text, folder) if folder else []


def _locate(file: PaddleFile, mention: Mention) -> Location:
    return file.around.locate(mention.op.at(mention.word))
