"""Runs a kernel's statements, building ops for what is known only at run time."""

from __future__ import annotations

import ast
import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

from .builder import current, quote
from .control import SKIP, Range, Unset, Variables, branch, for_loop, while_loop
from .errors import CompileError, Error
from .expressions import BUILTINS, both, evaluate, negate
from .values import Value, as_condition

#: True after `break` or `return`, and after `return` alone.
_LEAVE, _DONE = "$leave", "$done"
_RESULT = "$result"
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}


def _contains(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(inner, kinds) for inner in ast.walk(node))


def _find_assigned(loop: ast.For | ast.While, variables: Variables) -> set[str]:
    names = set()
    for node in ast.walk(loop):
        if isinstance(node, ast.Name | ast.Subscript) and isinstance(node.ctx, ast.Store):
            target: ast.expr = node
            while isinstance(target, ast.Subscript):
                target = target.value
            if isinstance(target, ast.Name) and (
                target is node or isinstance(variables.get(target.id), Value | list | dict)
            ):
                names.add(target.id)
    if _contains(loop, ast.Break, ast.Return):
        names |= {_LEAVE, _DONE}
    return names


class Function:
    """A Python function's source, ready to be traced."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.filename = function.__code__.co_filename
        self.signature = inspect.signature(function)
        # Read now, as the file may change before the first launch.
        try:
            self._lines, self._first_line = inspect.getsourcelines(function)
        except OSError:
            self._lines = []

    @functools.cached_property
    def tree(self) -> ast.FunctionDef:
        """The function's definition, with its own line and column numbers."""
        source = "".join(self._lines)
        is_indented = source[:1].isspace()
        body = ast.parse(f"if 1:\n{source}" if is_indented else source).body if source else []
        tree = body[0].body[0] if body and isinstance(body[0], ast.If) else next(iter(body), None)
        if not isinstance(tree, ast.FunctionDef):
            raise CompileError(
                f"cannot read the source of {self.function.__name__};"
                " define it with `def`, in a file or a notebook cell"
            )
        return ast.increment_lineno(tree, self._first_line - 1 - is_indented)

    def trace(self, arguments: Variables) -> Any:
        """Builds the ops of one call, and returns its result."""
        function, builder = self.function, current()
        outer = dict(function.__globals__, __builtins__=BUILTINS)
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        outer.update((name, cell.cell_contents) for name, cell in cells)
        for name in function.__code__.co_varnames + function.__code__.co_cellvars:
            outer[name] = Unset("is read before it is set")
        variables = {**arguments, SKIP: False, _LEAVE: False, _DONE: False}
        caller = builder.statement
        _Tracer(self.filename, outer).run(variables, self.tree.body)
        result = variables.get(_RESULT)
        if isinstance(result, Unset) or (result is not None and variables[_DONE] is not True):
            reason = result.reason if isinstance(result, Unset) else "is missing on some path"
            raise TypeError(f"the result of {function.__name__} {reason}")
        builder.statement = caller
        return result


class _Tracer:
    def __init__(self, filename: str, outer: Variables) -> None:
        self.filename, self.outer = filename, outer

    def evaluate(self, variables: Variables, node: ast.expr) -> Any:
        return evaluate(node, self.filename, self.outer | variables)

    def locate(self, node: ast.stmt) -> None:
        current().statement = (self.filename, node.lineno, node.col_offset)

    def unless(self, variables: Variables, flag: str, step: Callable[[Variables], None]) -> None:
        """Runs `step` in the threads where `flag` is false."""
        if variables[flag] is False:
            step(variables)
        elif variables[flag] is not True:
            # Each side knows the flag, and with it the flags that it implies.
            order = [SKIP, _LEAVE, _DONE]
            implied, ruled_out = order[: order.index(flag) + 1], order[order.index(flag) :]
            if variables[flag] is variables[_DONE] or self.only_returns:
                implied = order

            def go_on(state: Variables) -> None:
                state.update(dict.fromkeys(ruled_out, False))
                step(state)

            branch(
                variables, variables[flag], lambda s: s.update(dict.fromkeys(implied, True)), go_on
            )

    #: Outside all loops, nothing but `return` skips statements.
    only_returns = True

    def run(self, variables: Variables, statements: Sequence[ast.stmt]) -> None:
        for position, node in enumerate(statements):
            if variables[SKIP] is not False:
                rest = functools.partial(self.run, statements=statements[position:])
                self.unless(variables, SKIP, rest)
                return
            self.locate(node)
            try:
                handler = getattr(self, f"run_{type(node).__name__.lower()}", None)
                if not handler:
                    raise SyntaxError(f"a kernel cannot use `{ast.unparse(node).split()[0]}`")
                handler(variables, node)
            except Error:
                raise
            except RecursionError:
                raise CompileError(
                    f"{self.filename}:{node.lineno}: helpers call each other without end"
                ) from None
            except Exception as error:
                raise self.explain(error, node) from error

    def explain(self, error: Exception, node: ast.stmt) -> CompileError:
        line, trace = node.lineno, error.__traceback__
        while trace:
            if trace.tb_frame.f_code.co_filename == self.filename:
                line = trace.tb_lineno
            trace = trace.tb_next
        return CompileError(f"{self.filename}:{line}: {type(error).__name__}: {error}")

    def assign(self, variables: Variables, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            items = list(value)
            if len(items) != len(target.elts):
                raise ValueError(f"cannot unpack {len(items)} values into {len(target.elts)}")
            for part, item in zip(target.elts, items, strict=True):
                self.assign(variables, part, item)
        elif isinstance(target, ast.Subscript):
            whole, key = (self.evaluate(variables, n) for n in (target.value, target.slice))
            self.assign_item(variables, target, whole, key, value)
        else:
            raise SyntaxError(f"a kernel cannot assign to `{ast.unparse(target)}`")

    def assign_item(
        self, variables: Variables, target: ast.Subscript, whole: Any, key: Any, value: Any
    ) -> None:
        # Vectors, lists and dictionaries are replaced, so that a branch can keep the old one.
        if isinstance(whole, Value):
            self.assign(variables, target.value, whole.replace(key, value))
        elif isinstance(whole, list | dict):
            changed = whole.copy()
            changed[key] = value
            self.assign(variables, target.value, changed)
        else:
            whole[key] = value

    def run_assign(self, variables: Variables, node: ast.Assign) -> None:
        value = self.evaluate(variables, node.value)
        for target in node.targets:
            self.assign(variables, target, value)

    def run_annassign(self, variables: Variables, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(variables, node.target, self.evaluate(variables, node.value))

    def run_augassign(self, variables: Variables, node: ast.AugAssign) -> None:
        combine, target = _OPERATORS[type(node.op)], node.target
        if isinstance(target, ast.Subscript):
            whole, key = (self.evaluate(variables, n) for n in (target.value, target.slice))
            value = combine(whole[key], self.evaluate(variables, node.value))
            self.assign_item(variables, target, whole, key, value)
        elif isinstance(target, ast.Name):
            old = self.evaluate(
                variables, ast.copy_location(ast.Name(target.id, ast.Load()), target)
            )
            variables[target.id] = combine(old, self.evaluate(variables, node.value))
        else:
            self.assign(variables, target, None)

    def run_expr(self, variables: Variables, node: ast.Expr) -> None:
        self.evaluate(variables, node.value)

    def run_pass(self, variables: Variables, node: ast.Pass) -> None:
        pass

    def run_assert(self, variables: Variables, node: ast.Assert) -> None:
        test = self.evaluate(variables, node.test)
        message = str(self.evaluate(variables, node.msg)) if node.msg else ast.unparse(node.test)
        if isinstance(test, Value):
            current().emit(f"cf.assert {as_condition(test)}, {quote(message)}")
        elif not test:
            raise AssertionError(message)

    def run_return(self, variables: Variables, node: ast.Return) -> None:
        variables[_RESULT] = self.evaluate(variables, node.value) if node.value else None
        variables.update({SKIP: True, _LEAVE: True, _DONE: True})

    def run_break(self, variables: Variables, node: ast.Break) -> None:
        variables.update({SKIP: True, _LEAVE: True})

    def run_continue(self, variables: Variables, node: ast.Continue) -> None:
        variables[SKIP] = True

    def run_if(self, variables: Variables, node: ast.If) -> None:
        test = self.evaluate(variables, node.test)
        if not isinstance(test, Value):
            self.run(variables, node.body if test else node.orelse)
            return

        def run_side(statements: list[ast.stmt], state: Variables) -> None:
            self.run(state, statements)
            self.locate(node)

        branch(variables, test, *(functools.partial(run_side, s) for s in (node.body, node.orelse)))

    def run_turn(self, variables: Variables, loop: ast.For | ast.While, item: Any = None) -> None:
        if loop.orelse:
            raise SyntaxError("a kernel's loop cannot have an `else`")
        if isinstance(loop, ast.For):
            self.assign(variables, loop.target, item)
        outer, self.only_returns = self.only_returns, False
        self.run(variables, loop.body)
        self.only_returns = outer
        variables[SKIP] = False
        self.locate(loop)

    def run_dynamic(
        self,
        variables: Variables,
        loop: ast.For | ast.While,
        test: Callable[[Variables], Any],
        turn: Callable[[Variables], None],
        *counters: str,
    ) -> None:
        """A loop that may be left early."""
        if any(isinstance(n, ast.Return) and n.value for n in ast.walk(loop)):
            raise SyntaxError("cannot return a value from inside a loop; set a variable and break")

        def go_on(state: Variables) -> None:
            state.update({_LEAVE: False, _DONE: False})
            turn(state)

        while_loop(
            variables,
            _find_assigned(loop, variables) | set(counters),
            lambda state: both(negate(state[_LEAVE]), lambda: test(state)),
            go_on,
        )
        if not _contains(loop, ast.Return):
            variables[_DONE] = False

    def run_while(self, variables: Variables, node: ast.While) -> None:
        self.run_dynamic(
            variables,
            node,
            lambda state: as_condition(self.evaluate(state, node.test)),
            lambda state: self.run_turn(state, node),
        )
        variables[SKIP] = variables[_LEAVE] = variables[_DONE]

    def run_for(self, variables: Variables, node: ast.For) -> None:
        items = self.evaluate(variables, node.iter)
        if not isinstance(items, Range):
            outer, self.only_returns = self.only_returns, False
            for item in items:
                self.unless(
                    variables, _LEAVE, functools.partial(self.run_turn, loop=node, item=item)
                )
            self.only_returns = outer
        elif _contains(node, ast.Break, ast.Return):
            counter = f"$counter{node.lineno}"
            variables[counter], stop, step, sign = items.ascending()

            def turn(state: Variables) -> None:
                self.run_turn(state, node, state[counter] * sign)
                state[counter] += step

            self.run_dynamic(variables, node, lambda state: state[counter] < stop, turn, counter)
            del variables[counter]
        else:
            assigned = _find_assigned(node, variables)
            for_loop(variables, assigned, items, lambda state, i: self.run_turn(state, node, i))
        variables[SKIP] = variables[_LEAVE] = variables[_DONE]
