"""Reads what a Python file registers through `torch.library`, or a wrapper of the same shape."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from oplens_grammar.library.inference import inferred_schema
from oplens_grammar.library.literals import HOLE
from oplens_grammar.library.python_marks import DISPATCH_KEYS, FAKES, Marks, marks_in
from oplens_grammar.library.python_values import (
    argument,
    callee_of,
    decorators_of,
    defined_by,
    function_of,
    is_written_out,
    string_of,
)
from oplens_grammar.library.registration import (
    DEF,
    FAKE,
    IMPL,
    LIBRARY,
    Function,
    Registration,
    named,
    packed,
)
from oplens_grammar.python.guards import expects_failure
from oplens_grammar.python.outline import Statement, enclosing
from oplens_grammar.python.source import DEFINITION, Expression, Source, dotted
from oplens_grammar.text import Span

_ROW_NAME = re.compile(r"""["'][\w:.]{1,200}["']:\s*\Z""")
_LIBRARY_CLASS = re.compile(r"(?:.*\.)?(?:(?:Torch\w*)?Library(?:Fragment)?|_scoped_library)")
_LIBRARY_BEFORE = re.compile(r"(?<![\w.])[\w.]*Library\w*\((?:[^()]|\([^()]*\))*\)[\s\\]*\Z")
_LONGEST_LIBRARY = 300
_SCHEMA_SHAPE = re.compile(r"\s*[\w:.\0]+\([^:]*\)\s*->[^:]*")
_OPERATOR_PATH = re.compile(r"(?:.*\.)?ops\.(\w+)\.(\w+)(?:\.(\w+))?")
_ALIASING_TAG = re.compile(r"Tag\.(?:inplace|out)\b")
_NAME_KEYWORDS = ("qualname", "op_name", "name", "op")
_FUNCTION_KEYWORDS = ("func", "fn", "op_func")


def read(text: str) -> list[Any]:
    """Each `Registration`, packed, in the order of the file."""
    return [packed(each) for each in registrations(text)]


def registrations(text: str) -> list[Registration]:
    marks = marks_in(text)
    if not (marks.calls or marks.libraries or marks.table_rows):
        return []
    return sorted(_File(text, marks).registrations(), key=lambda each: each.span)


class _File:
    def __init__(self, text: str, marks: Marks) -> None:
        self._marks = marks
        self._source = Source(text, marks.offsets)
        self._read_to = 0
        """The end of the last call. Reading those inside it too would take quadratic time."""

    def registrations(self) -> Iterator[Registration]:
        code = self._source.code
        for start, callee in self._marks.calls:
            if start >= self._read_to and code.startswith(callee, start):
                yield from self._placed(start, self._at(callee, start))
        for brace in self._marks.table_rows:
            if code[brace] == "{":
                yield from self._placed(brace, self._table_row(brace))
        for start, variable in self._marks.libraries:
            if code.startswith(variable, start):
                yield from self._shared_library(variable, self._source.statement_at(start))

    def _shared_library(self, variable: str, statement: Statement) -> Iterator[Registration]:
        start = statement.start
        value = Span(start + statement.code.find("=") + 1, statement.end)
        if namespace := self._namespace(self._library(self._source.expression(value, statement))):
            yield Registration(LIBRARY, namespace, variable, "", Span(start, start + len(variable)))

    def _placed(self, offset: int, found: Iterator[Registration]) -> Iterator[Registration]:
        for each in found:
            statement = self._source.statement_at(offset)
            blocks = list(enclosing(statement))
            outer = [block for block in blocks[1:] if block.code.startswith("def ")]
            marks = [mark for block in outer for mark in decorators_of(self._source, block)]
            head = DEFINITION.match(outer[-1].code) if outer else None
            yield each._replace(
                is_guarded=self._source.guards.cover(statement),
                is_refused=any(expects_failure(block.code) for block in (*blocks, *marks)),
                scope=outer[-1].start + 1 if outer else 0,
                within=head[2] if head and each.is_computed else "",
            )

    def _at(self, callee: str, start: int) -> Iterator[Registration]:
        source, statement = self._source, self._source.statement_at(start)
        end = start + len(callee)
        is_called = source.code.startswith("(", end)
        if DEFINITION.match(statement.code) or not (is_called or statement.code[0] == "@"):
            return
        closed = source.call_end(end, statement) if is_called else end
        self._read_to = closed or statement.end
        lead = max(start - _LONGEST_LIBRARY, statement.start)
        if callee[0] == "." and (made := _LIBRARY_BEFORE.search(source.code, lead, start)):
            start, callee = made.start(), "Library()" + callee
        call = source.expression(Span(start, closed), statement) if closed else None
        if call:
            yield from self._call(call, callee)
        elif callee.endswith(("define", "custom_op", "triton_op")):
            # Half-typed, so it may define anything.
            yield Registration(DEF, None, HOLE, "", Span(start, end))

    def _call(self, call: Expression, callee: str) -> Iterator[Registration]:
        owner, _, method = callee.rpartition(".")
        node = call.node.func if isinstance(call.node, ast.Call) else call.node
        receiver = call.part(node.value) if isinstance(node, ast.Attribute) else None
        is_api = not owner or owner.rpartition(".")[2] in ("library", "_library")
        if method.endswith(("custom_op", "triton_op")):
            yield from self._custom_op(call, method, is_api)
        elif method == "define":
            yield from self._define(call, None if is_api else receiver)
        elif receiver and not is_api and (operator := self._operator_object(receiver)):
            kind = FAKE if method in FAKES else IMPL
            function = self._bound(call, 0 if kind == FAKE else 1)
            key = self._text_of(argument(call, 0, "device_types")) if kind == IMPL else ""
            yield operator._replace(kind=kind, function=function, dispatch_key=key)
        else:
            yield from self._kernel(call, method, None if is_api else receiver)

    def _text_of(self, expression: Expression | None) -> str:
        text = string_of(self._source, expression).text if expression else ""
        return "" if HOLE in text else text

    def _library(self, expression: Expression | None) -> Expression | None:
        """The call that made this `Library`."""
        if expression and isinstance(expression.node, ast.BoolOp):
            return self._library(expression.part(expression.node.values[-1]))
        value = expression and (self._source.value(expression) or expression)
        if value and isinstance(value.node, ast.BoolOp):
            value = self._source.value(value.part(value.node.values[-1]))
        return value if value and _LIBRARY_CLASS.fullmatch(callee_of(value)) else None

    def _namespace(self, library: Expression | None) -> str | None:
        return (library and self._text_of(argument(library, 0, "ns", "namespace"))) or None

    def _imported(self, library: Expression | None) -> str:
        """The `module:name` of a variable that comes from another module."""
        found = library and self._source.binding(dotted(library.node), library.statement)
        return found.imported if found else ""

    def _named(self, kind: str, namespace: str | None, name: Expression) -> Registration:
        return named(kind, namespace, string_of(self._source, name), name.span)

    def _with_schema(self, found: Registration, schema: Expression) -> Registration:
        string = string_of(self._source, schema)
        if HOLE in string.text:
            return found
        is_written = is_written_out(self._source, schema)
        return found._replace(schema=string if is_written else None, schema_text=string.text)

    def _define(self, call: Expression, receiver: Expression | None) -> Iterator[Registration]:
        first = argument(call, 0, "qualname", "schema" if receiver else "qualname")
        if not first:
            return
        if library := self._library(receiver or first):
            if schema := first if receiver else argument(call, 1, "schema"):
                found = self._with_schema(
                    self._named(DEF, self._namespace(library), schema), schema
                )
                yield found._replace(function=None if receiver else self._bound(call, None))
        elif receiver:
            # Much else has a method of this name, such as TorchScript's modules.
            is_library = "lib" in dotted(receiver.node).lower()
            if is_library or _SCHEMA_SHAPE.fullmatch(string_of(self._source, first).text):
                found = self._with_schema(self._named(DEF, None, first), first)
                yield found._replace(via=self._imported(receiver))
        elif schema := argument(call, 1, "schema"):
            found = self._named(DEF, None, first)
            if found.namespace or "library" in callee_of(call):
                yield self._with_schema(found, schema)._replace(is_named=False)

    def _custom_op(self, call: Expression, method: str, is_api: bool) -> Iterator[Registration]:
        name = argument(call, 0, *_NAME_KEYWORDS)
        mutated = argument(call, None, "mutates_args")
        function = self._bound(call, 1)
        library = self._library(argument(call, None, "lib", "target_lib"))
        if name:
            found = self._named(DEF, self._namespace(library), name)
        elif function and function.name and call.statement.code.startswith("@"):
            # A decorator that takes no name uses the function's.
            found = Registration(DEF, self._namespace(library), function.name, "", function.span)
        else:
            return
        is_torchs = is_api and method in ("custom_op", "triton_op") and mutated is not None
        fake = argument(call, None, "fake_impl")
        if not (is_torchs or found.namespace or fake or argument(call, None, "op_func")):
            if not (mutated or (method.startswith(("register", "_register")) and function)):
                return
            # A first argument that is no string may be anything.
            found = found if found.is_spelled or not name else found._replace(name=HOLE)
        if not is_torchs and self._registers_only_fakes(call, method):
            yield found._replace(kind=FAKE, function=function)
            return
        found = found._replace(via="" if is_torchs else method, is_named=False)
        if schema := argument(call, None, "schema", "manual_schema"):
            yield self._with_schema(found, schema)
            yield found._replace(kind=IMPL, function=function)
        else:
            function = function and self._undecorated(function)
            text = self._inferred(function, call)
            yield found._replace(function=function, is_inferred=True, schema_text=text)
        if fake and not isinstance(fake.node, ast.Constant):
            yield found._replace(kind=FAKE, function=function_of(self._source, fake))

    def _registers_only_fakes(self, call: Expression, wrapper: str) -> bool:
        """Whether this file's wrapper does that, whatever its name says."""
        binding = self._source.binding(wrapper, call.statement)
        if not binding or not binding.statement.body:
            return False
        body = self._source.code[binding.statement.body[0].start : binding.statement.body_end]
        called = [callee for _, callee in marks_in(body).calls]
        return bool(called) and all(each.endswith(FAKES) for each in called)

    def _undecorated(self, function: Function) -> Function:
        """A schema can be inferred only through decorators that keep the signature."""
        if function.parameters is not None:
            return function
        statement = self._source.statement_at(function.span.start)
        found = defined_by(self._source, statement, below=statement.start)
        return found if found and found.span == function.span else function

    def _inferred(self, function: Function | None, call: Expression) -> str:
        mutated, tags = argument(call, None, "mutates_args"), argument(call, None, "tags")
        if tags and _ALIASING_TAG.search(self._source.code, *tags.span):
            return ""
        try:
            names = ast.literal_eval(mutated.node) if mutated else ()
        except (ValueError, TypeError):
            return ""
        if not function or not isinstance(names, str | tuple | list | set | dict):
            return ""
        return inferred_schema(function, None if names == "unknown" else names)

    def _operator_object(self, expression: Expression) -> Registration | None:
        """The operator that `torch.ops.NS.NAME`, or the result of `custom_op`, stands for."""
        source, path = self._source, dotted(expression.node)
        if found := _OPERATOR_PATH.fullmatch(path):
            overload = "" if found[3] in (None, "default") else found[3]
            return Registration(IMPL, found[1], found[2], overload, expression.span)
        binding = source.binding(path, expression.statement)
        if not binding or binding.is_parameter:
            return None
        makers = [source.value(expression)]
        if DEFINITION.match(binding.statement.code):
            makers = [
                source.expression(Span(each.start + 1, each.end), each)
                for each in decorators_of(source, binding.statement)
            ]
        for maker in makers:
            is_maker = maker and callee_of(maker).endswith(("custom_op", "triton_op"))
            if maker and is_maker and (name := argument(maker, 0, *_NAME_KEYWORDS)):
                operator = self._named(IMPL, None, name)
                return operator._replace(span=expression.span, is_spelled=False)
        return None

    def _kernel(
        self, call: Expression, method: str, receiver: Expression | None
    ) -> Iterator[Registration]:
        kind = FAKE if method in FAKES else IMPL
        first = argument(call, 0, *_NAME_KEYWORDS)
        if not first:
            return
        library = self._library(receiver or first)
        imported = "" if library else self._imported(receiver or first)
        if receiver and not (library or imported or "lib" in dotted(receiver.node).lower()):
            return
        # Where each of the name, the key and the function stands.
        if receiver or kind == FAKE:
            name, key_at, function_at = first, 2 if kind == IMPL else None, 1
        elif library or "lib" in dotted(first.node).lower() or (imported and method == "impl"):
            name, key_at, function_at = argument(call, 1, "name") or first, 2, None
        else:
            name, key_at, function_at = first, 1, 2
        found = self._operator_object(name) or self._named(kind, self._namespace(library), name)
        if found.is_computed or not (found.namespace or receiver or function_at is None):
            return
        key = self._text_of(argument(call, key_at, "dispatch_key", "types", "device_types"))
        if not key and library:
            key = self._text_of(argument(library, 2, "dispatch_key"))
        function = self._bound(call, function_at)
        if function and argument(call, None, "with_keyset"):
            function = function._replace(parameters=None, module="")
        yield found._replace(kind=kind, dispatch_key=key, function=function, via=imported)

    def _bound(self, call: Expression, position: int | None) -> Function | None:
        """The function that a call is given, decorates, or is applied to."""
        source, statement = self._source, call.statement
        if given := argument(call, position, *_FUNCTION_KEYWORDS):
            return function_of(source, given)
        end = call.span.end
        if statement.code.startswith("@"):
            following = source.statements[source.index_at(end - 1) :][:50]
            decorated = next((each for each in following if each.code[0] != "@"), None)
            return defined_by(source, decorated, below=statement.start) if decorated else None
        if source.code.startswith("(", end) and (closed := source.call_end(end, statement)):
            applied = source.expression(Span(end, closed), statement)
            return applied and function_of(source, applied)
        return None

    def _table_row(self, brace: int) -> Iterator[Registration]:
        """`"glow": {"CPU": glow_cpu, "Meta": glow_meta}`, which a loop hands to a library."""
        source, statement = self._source, self._source.statement_at(brace)
        head = _ROW_NAME.search(source.text, max(brace - 250, 0), brace)
        end = source.call_end(brace, statement)
        if not head or not end:
            return
        match source.parsed(Span(head.start(), end), "{", "}"):
            case ast.Expr(ast.Dict([ast.expr() as name], [ast.Dict(keys, kernels)])), positions:
                row = Expression(name, positions, statement)
            case _:
                return
        found = self._named(IMPL, None, row)
        for key, kernel in zip(keys, kernels, strict=True):
            if isinstance(key, ast.Constant) and re.fullmatch(DISPATCH_KEYS, str(key.value)):
                function = function_of(source, row.part(kernel))
                yield found._replace(dispatch_key=str(key.value), function=function)
