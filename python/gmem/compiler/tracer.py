"""Runs a kernel's statements, building ops for what is known only at run time.

A statement is allowed if `_Tracer` has a method for it. `break`, `continue` and `return`
set flags, which may be run-time values, and what follows runs unless they are set.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import CompileError, Error
from ..language import dtypes
from ..language.builder import current, quote
from ..language.choices import get_types
from ..language.conversions import is_operand, retag
from ..language.values import Value
from .branches import branch
from .builtins import negate
from .expressions import HELPERS, both
from .loops import Range, for_loop, while_loop
from .source import Source, find_assigned, get_builtin
from .state import DONE, LEAVE, RESULT, SKIP, TRACE, Partial, Unset, Variables

_FLAGS = [SKIP, LEAVE, DONE]
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.iadd,
    ast.Sub: operator.isub,
    ast.Mult: operator.imul,
    ast.MatMult: operator.imatmul,
    ast.Div: operator.itruediv,
    ast.FloorDiv: operator.ifloordiv,
    ast.Mod: operator.imod,
    ast.Pow: operator.ipow,
    ast.BitAnd: operator.iand,
    ast.BitOr: operator.ior,
    ast.BitXor: operator.ixor,
    ast.LShift: operator.ilshift,
    ast.RShift: operator.irshift,
}
_ADVICE = {
    ast.FunctionDef: "define the helper outside, or use a lambda",
    ast.Raise: "use `assert`",
    ast.Match: "use `if`",
    ast.Global: "store to an array",
    ast.Nonlocal: "return the value",
}


def _contains(node: ast.AST, kind: type) -> bool:
    return any(isinstance(inner, kind) for inner in ast.walk(node))


def _has_own(statements: Sequence[ast.stmt], kind: type) -> bool:
    """Whether a loop's body has a `break` or `continue` that is not an inner loop's."""
    return any(
        isinstance(node, kind)
        or (isinstance(node, ast.If) and _has_own(node.body + node.orelse, kind))
        for node in statements
    )


def trace(source: Source, arguments: Variables) -> Any:
    """Builds the ops of one call, and returns its result."""
    builder, roots = current(), TRACE.get().roots
    variables = {**arguments, **dict.fromkeys(_FLAGS, False)}
    caller, tracer = builder.statement, _Tracer(source, variables)
    roots += [variables, tracer.outer]
    try:
        tracer.run(source.tree.body)
    finally:
        del roots[-2:]
    result = variables.get(RESULT)
    if isinstance(result, Unset) or (result is not None and variables[DONE] is not True):
        reason = result.reason if isinstance(result, Unset) else "is missing on some path"
        raise TypeError(f"the result of {source.function.__name__} {reason}")
    builder.statement = caller
    return result


class _Tracer:
    def __init__(self, source: Source, variables: Variables) -> None:
        self.source, self.variables, self.outer = source, variables, source.get_outer()
        self.scope = {**HELPERS, "$get": self.get}
        #: The dtype with which each variable has been annotated.
        self.declared: dict[str, dtypes.DType] = {}
        #: The innermost loop's body.
        self.body: Sequence[ast.stmt] = ()

    def get(self, name: str) -> Any:
        if name in self.source.locals:
            item = self.variables.get(name, Unset("is read before it is set"))
        else:
            item = self.outer[name] if name in self.outer else get_builtin(name)
        TRACE.get().check_readable(name, item)
        return item

    def evaluate(self, node: ast.expr, is_test: bool = False) -> Any:
        return eval(self.source.compile(node, is_test), self.scope)

    def locate(self, node: ast.stmt) -> None:
        current().statement = (self.source.filename, node.lineno, node.col_offset)

    def unless(self, flag: str, step: Callable[[], None]) -> None:
        """Runs `step` in the threads where `flag` is false."""
        variables = self.variables
        if variables[flag] is True:
            return

        def go_on() -> None:
            variables.update(dict.fromkeys(_FLAGS, False))
            variables.update({k: v.item for k, v in variables.items() if isinstance(v, Partial)})
            variables.pop(RESULT, None)
            step()

        if variables[flag] is False:
            go_on()
            return
        # Where the flag is set, so are those that every statement that sets it sets.
        may_continue = flag == SKIP and _has_own(self.body, ast.Continue)
        implied = _FLAGS[: 1 if may_continue else 2 if _has_own(self.body, ast.Break) else 3]
        branch(
            variables,
            variables[flag],
            lambda: variables.update(dict.fromkeys(implied, True)),
            go_on,
        )

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for position, node in enumerate(statements):
            if self.variables[SKIP] is not False:
                self.unless(SKIP, functools.partial(self.run, statements[position:]))
                return
            self.locate(node)
            try:
                handler = getattr(self, f"run_{type(node).__name__}".lower(), None)
                if not handler:
                    advice = _ADVICE.get(type(node), "do that outside the kernel")
                    word = ast.unparse(node).split()[0].rstrip(":")
                    raise SyntaxError(f"a kernel cannot use `{word}`; {advice}")
                handler(node)
            except Error:
                raise
            except RecursionError:
                raise CompileError(
                    f"{self.source.filename}:{node.lineno}: helpers call each other without end,"
                    " or branches are nested too deep"
                ) from None
            except Exception as error:
                raise self.explain(error, node) from error

    def explain(self, error: Exception, node: ast.stmt) -> CompileError:
        line, entry = node.lineno, error.__traceback__
        while entry:
            if entry.tb_frame.f_code.co_filename == self.source.filename:
                line = entry.tb_lineno
            entry = entry.tb_next
        return CompileError(f"{self.source.filename}:{line}: {type(error).__name__}: {error}")

    def put(self, name: str, item: Any) -> None:
        declared = self.declared.get(name)
        for dtype, weak in get_types(item) if declared and is_operand(item) else ():
            if not weak and dtype is not declared:
                raise TypeError(
                    f"'{name}' is annotated {declared} but gets a {dtype.name}, as an annotation"
                    f" converts nothing; write {declared}(...) round its first value"
                )
        self.variables[name] = item

    def assign(self, target: ast.expr, item: Any) -> None:
        if isinstance(target, ast.Name):
            self.put(target.id, item)
        elif isinstance(target, ast.Tuple | ast.List):
            items = list(item)
            for i, part in enumerate(target.elts):
                if isinstance(part, ast.Starred) and len(items) + 1 >= len(target.elts):
                    end = i + len(items) + 1 - len(target.elts)
                    items[i:end] = [items[i:end]]
            if len(items) != len(target.elts):
                raise ValueError(f"cannot unpack {len(items)} values into {len(target.elts)}")
            for part, one in zip(target.elts, items, strict=True):
                self.assign(part.value if isinstance(part, ast.Starred) else part, one)
        else:
            self.find_place(target)[1](item)

    def find_place(self, target: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """What reads a variable or an item, and what sets it. Subscripts are evaluated once."""
        if isinstance(target, ast.Name):
            return functools.partial(self.get, target.id), functools.partial(self.put, target.id)
        if not isinstance(target, ast.Subscript):
            raise SyntaxError(f"a kernel cannot assign to `{ast.unparse(target)}`; use a variable")
        set_whole = None
        if isinstance(target.value, ast.Name | ast.Subscript):
            get_whole, set_whole = self.find_place(target.value)
            whole = get_whole()
        else:
            whole = self.evaluate(target.value)
        key = self.evaluate(target.slice)

        def set_item(item: Any) -> None:
            # A vector is a value, so the variable that holds it gets a new one.
            if isinstance(whole, Value) and set_whole:
                set_whole(whole.replace(key, item))
            elif isinstance(target.value, ast.Name) and target.value.id not in self.source.locals:
                raise TypeError(f"a kernel cannot change '{target.value.id}'; change a copy")
            else:
                whole[key] = item

        return lambda: whole[key], set_item

    def run_assign(self, node: ast.Assign) -> None:
        item = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, item)

    def run_annassign(self, node: ast.AnnAssign) -> None:
        # Python does not evaluate the annotation, so it may name anything.
        name = ast.unparse(node.annotation).strip("'").rpartition(".")[2]
        if isinstance(node.target, ast.Name) and name in dtypes.BY_NAME and name != "bool":
            self.declared[node.target.id] = dtypes.BY_NAME[name]
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def run_augassign(self, node: ast.AugAssign) -> None:
        get, put = self.find_place(node.target)
        put(_OPERATORS[type(node.op)](get(), self.evaluate(node.value)))

    def run_expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def run_pass(self, node: ast.Pass) -> None:
        pass

    def run_assert(self, node: ast.Assert) -> None:
        test = self.evaluate(node.test, is_test=True)
        if test is True:
            return
        try:
            message = str(self.evaluate(node.msg)) if node.msg else ast.unparse(node.test)
        except TypeError:
            message = ast.unparse(node)
        if test is False:
            raise AssertionError(message)
        current().emit(f"cf.assert {test.ssa}, {quote(message)}")

    def run_return(self, node: ast.Return) -> None:
        self.variables[RESULT] = self.evaluate(node.value) if node.value else None
        self.variables.update(dict.fromkeys(_FLAGS, True))

    def run_break(self, node: ast.Break) -> None:
        self.variables.update({SKIP: True, LEAVE: True})

    def run_continue(self, node: ast.Continue) -> None:
        self.variables[SKIP] = True

    def run_if(self, node: ast.If) -> None:
        test = self.evaluate(node.test, is_test=True)
        if not isinstance(test, Value):
            self.run(node.body if test else node.orelse)
            return

        def run_side(statements: list[ast.stmt]) -> None:
            self.run(statements)
            self.locate(node)

        branch(self.variables, test, lambda: run_side(node.body), lambda: run_side(node.orelse))

    def end_skipping(self, skips: Any) -> None:
        self.variables[SKIP] = skips
        partial = {k: v.otherwise for k, v in self.variables.items() if isinstance(v, Partial)}
        self.variables.update(partial)

    def take_turn(self, loop: ast.For | ast.While, item: Any = None) -> None:
        if isinstance(loop, ast.For):
            self.assign(loop.target, item)
        self.run(loop.body)
        self.end_skipping(False)
        self.locate(loop)

    def find_changed(self, loop: ast.For | ast.While) -> set[str]:
        """The variables that a loop may set. Setting an element of a vector counts."""
        names = set(find_assigned(loop))
        for node in ast.walk(loop):
            is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
            whole = getattr(node, "value", None) if is_store else None
            if isinstance(whole, ast.Name) and isinstance(self.variables.get(whole.id), Value):
                names.add(whole.id)
        return names

    def loop_while(
        self,
        loop: ast.For | ast.While,
        test: Callable[[], Any],
        turn: Callable[[], None],
        *more: str,
    ) -> None:
        """A loop that may be left early."""
        variables, changed = self.variables, self.find_changed(loop) | set(more)
        if _contains(loop, ast.Return):
            changed |= {LEAVE, DONE}
        if _has_own(loop.body, ast.Break):
            changed.add(LEAVE)

        def go_on() -> None:
            variables.update(dict.fromkeys(_FLAGS, False))
            variables.pop(RESULT, None)
            turn()

        while_loop(variables, changed, lambda: both(negate(variables[LEAVE]), test), go_on)

    def loop_over(self, node: ast.For, items: Any) -> None:
        variables = self.variables
        # A row cannot be reduced in a run-time loop.
        if current().row_length and isinstance(items, Range) and items.is_short():
            items = items.fix()
        if not isinstance(items, Range):
            for item in items:
                self.unless(LEAVE, functools.partial(self.take_turn, node, item))
                if variables[LEAVE] is True:
                    break
        elif _contains(node, ast.Return) or _has_own(node.body, ast.Break):
            counter = f"$counter{node.lineno}"
            variables[counter], stop, step, sign = items.ascending()

            def turn() -> None:
                now = variables[counter]
                self.take_turn(node, retag(now * sign, True))
                variables[counter] = now + step

            self.loop_while(node, lambda: variables[counter] < stop, turn, counter)
            del variables[counter]
        else:
            turn_with = functools.partial(self.take_turn, node)
            for_loop(variables, self.find_changed(node), items, turn_with)

    def run_for(self, node: ast.For | ast.While) -> None:
        if node.orelse:
            raise SyntaxError(
                "a kernel's loop cannot have an `else`; set a variable before `break`"
            )
        outer, self.body = self.body, node.body
        if isinstance(node, ast.For):
            self.loop_over(node, self.evaluate(node.iter))
        else:
            test = functools.partial(self.evaluate, node.test, is_test=True)
            self.loop_while(node, test, functools.partial(self.take_turn, node))
            is_endless = isinstance(node.test, ast.Constant) and node.test.value
            if is_endless and not _has_own(node.body, ast.Break):
                self.variables[DONE] = True
        self.body, self.variables[LEAVE] = outer, self.variables[DONE]
        self.end_skipping(self.variables[DONE])

    run_while = run_for
