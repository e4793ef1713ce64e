"""What is said about the token under the cursor, or about an operator asked for by name."""

from __future__ import annotations

from oplens.aten.features import glossary
from oplens.aten.features.cpp_section import kernel_page
from oplens.aten.features.file import NativeFile
from oplens.aten.features.kernels import demands_at, places
from oplens.aten.features.operator_page import operator_page
from oplens.aten.features.parts import Part, Role, spot_at
from oplens.aten.lookup import operator_named, operators_meant
from oplens.aten.operators import Operator
from oplens.engine.features import Hover
from oplens.engine.pages import Code, Page, Prose
from oplens_grammar.aten.schema import Argument


def hover(file: NativeFile, offset: int) -> Hover | None:
    spot = spot_at(file.analysis, offset)
    page = _page(file, spot.operator, spot.part) if spot else ()
    if spot and spot.part.role is not Role.NAME:
        page += places(file, demands_at(file, spot))
    return Hover(spot.span, page) if spot and page else None


def describe(file: NativeFile, name: str) -> list[Page]:
    return [operator_page(file, each) for each in operators_meant(file.analysis, name)]


def _page(file: NativeFile, operator: Operator, part: Part) -> Page:
    text = part.text
    match part.role:
        case Role.NAME:
            return operator_page(file, operator)
        case Role.DELEGATE | Role.AUTOGEN:
            target = operator_named(file.analysis, text.rpartition("::")[2])
            return operator_page(file, target) if target else ()
        case Role.KERNEL:
            keys = [
                key
                for key, kernel in operator.kernels.items()
                if kernel.written and kernel.written.word.span == part.span
            ]
            return kernel_page(file, operator, keys)
        case Role.ARGUMENT | Role.ARGUMENT_USE:
            named = (each for each in operator.schema.arguments if each.name == text)
            argument = part.argument or next(named, None)
            return _argument_page(operator, argument) if argument else ()
        case Role.RETURN_NAME:
            note = "A named result. Where there are several, Python returns them as a named tuple."
            return Code("text", str(part.argument)), Prose(note)
        case Role.KEY:
            return glossary.key(text)
        case Role.VALUE:
            return glossary.value(part.key, text)
        case Role.TYPE:
            return glossary.type_(text, file.profile)
        case Role.ANNOTATION:
            return glossary.annotation(text)
        case Role.DEFAULT:
            return glossary.default(text)
        case Role.DISPATCH_KEY:
            return glossary.dispatch_key(text, file.profile)
        case Role.TAG:
            return glossary.tag(file, text)
        case Role.UFUNC_KEY:
            return glossary.ufunc_key(text)
        case Role.DTYPE:
            return glossary.dtype(text, file.profile)


def _argument_page(operator: Operator, argument: Argument) -> Page:
    schema = operator.schema
    if argument in schema.outs:
        notes = ["An out argument: the operator writes a result into it."]
    elif argument in schema.tensor_options:
        notes = ["One of the four tensor options, which C++ also takes as one `at::TensorOptions`."]
    else:
        notes = ["A keyword-only argument." if argument in schema.keywords else "An argument."]
        if argument == schema.self_argument and "method" in operator.variants:
            notes = ["The tensor that the method is called on."]
        if argument.is_write:
            notes.append("The operator writes to it.")
    if argument.annotation and any(r.annotation == argument.annotation for r in schema.returns):
        notes.append("It is returned." if argument.is_write else "The result shares its memory.")
    return Code("text", str(argument)), Prose(" ".join(notes))
