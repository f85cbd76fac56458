"""Evaluates a kernel's expressions with Python's own evaluator.

Values build ops through their operators. What cannot be overloaded (`and`, `or`,
`not`, `a if c else b`, chains of comparisons and some builtins) is replaced here.
"""

from __future__ import annotations

import ast
import builtins
import functools
from collections.abc import Callable
from types import CodeType
from typing import Any

from .arrays import Array
from .block import device_print
from .control import SKIP, Range, Unset, Variables, branch
from .dtypes import bool_, float32, index
from .values import Value, maximum, minimum


def _choose(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    if not isinstance(condition, Value):
        return if_true() if condition else if_false()
    if condition.length:
        raise TypeError("a vector is neither true nor false; use &, | or gmem.where")
    state: Variables = {SKIP: False}
    branch(state, condition, lambda s: s.update(it=if_true()), lambda s: s.update(it=if_false()))
    if isinstance(state["it"], Unset):
        raise TypeError(f"the result {state['it'].reason}")
    return state["it"]


def negate(operand: Any) -> Any:
    """`not operand`."""
    return ~operand.to(bool_) if isinstance(operand, Value) else not operand


def both(first: Any, second: Callable[[], Any]) -> Any:
    """`first and second()`."""
    return _choose(first, second, lambda: first)


def _extreme(
    builtin: Callable[..., Any], combine: Callable[[Any, Any], Value]
) -> Callable[..., Any]:
    def function(*items: Any, **options: Any) -> Any:
        operands = list(items[0] if len(items) == 1 else items)
        if any(isinstance(operand, Value) for operand in operands):
            return functools.reduce(combine, operands)
        return builtin(operands, **options)

    return function


def _to_int(x: Any = 0) -> Any:
    return x.to(index) if isinstance(x, Value) else int(x)


def _to_float(x: Any = 0) -> Any:
    if isinstance(x, Value):
        return x if x.dtype.kind == "f" and x.dtype.bits >= 32 else x.to(float32)
    return float(x)


_CONVERSIONS = {"int": "$int", "float": "$float", "bool": "$bool"}
BUILTINS: dict[str, Any] = {
    **vars(builtins),
    "len": lambda x: x.shape[0] if isinstance(x, Array) else len(x),
    "range": Range,
    "min": _extreme(min, minimum),
    "max": _extreme(max, maximum),
    "print": device_print,
    "$int": _to_int,
    "$float": _to_float,
    "$bool": lambda x: x.to(bool_) if isinstance(x, Value) else bool(x),
    "$choose": _choose,
    "$not": negate,
    "$And": both,
    "$Or": lambda first, second: _choose(first, lambda: first, second),
}


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _later(body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


class _Rewriter(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        new = self.generic_visit(node)
        if isinstance(new, ast.Compare) and len(new.ops) > 1:
            sides = zip([new.left, *new.comparators], new.ops, new.comparators, strict=False)
            new = ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for a, op, b in sides])
        if isinstance(new, ast.BoolOp):
            name = f"${type(new.op).__name__}"
            new = functools.reduce(lambda a, b: _call(name, a, _later(b)), new.values)
        elif isinstance(new, ast.IfExp):
            new = _call("$choose", new.test, _later(new.body), _later(new.orelse))
        elif isinstance(new, ast.UnaryOp) and isinstance(new.op, ast.Not):
            new = _call("$not", new.operand)
        elif isinstance(new, ast.Call) and isinstance(new.func, ast.Name):
            new.func.id = _CONVERSIONS.get(new.func.id, new.func.id)
        elif isinstance(new, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await):
            raise SyntaxError(f"a kernel cannot use `{ast.unparse(new)}`")
        return ast.fix_missing_locations(ast.copy_location(new, node))


def evaluate(node: ast.expr, filename: str, scope: Variables) -> Any:
    """The value of an expression, whose compiled form is kept on its node."""
    cached: tuple[CodeType, set[str]] | None = getattr(node, "gmem_code", None)
    if cached is None:
        parts = list(ast.walk(node))
        names = {n.id for n in parts if isinstance(n, ast.Name)}
        names -= {n.id for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        names -= {n.arg for n in parts if isinstance(n, ast.arg)}
        tree = ast.Expression(_Rewriter().visit(_copy(node)))
        cached = compile(tree, filename, "eval"), names
        node.gmem_code = cached  # type: ignore[attr-defined]
    code, names = cached
    for name in names:
        if isinstance(scope.get(name), Unset):
            raise NameError(f"'{name}' {scope[name].reason}")
    return eval(code, scope)


def _copy(node: Any) -> Any:
    if isinstance(node, list):
        return [_copy(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _copy(value) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)
