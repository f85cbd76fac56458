"""Evaluates a kernel's expressions with Python's own evaluator.

Values build ops through their operators. What cannot be overloaded, such as `and`, `is`
and reading a variable, is rewritten to a call of a function whose name starts with `$`.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any

from .branches import choose
from .builtins import contains, get_callee, is_identical, known, negate, truth

# fmt: off
_ALLOWED = (
    ast.Attribute, ast.BinOp, ast.BoolOp, ast.Call, ast.Compare, ast.Constant, ast.Dict,
    ast.DictComp, ast.FormattedValue, ast.GeneratorExp, ast.IfExp, ast.JoinedStr, ast.Lambda,
    ast.List, ast.ListComp, ast.Name, ast.Set, ast.SetComp, ast.Slice, ast.Starred,
    ast.Subscript, ast.Tuple, ast.UnaryOp,
)
# fmt: on
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": is_identical,
    "IsNot": lambda a, b: negate(is_identical(a, b)),
    "In": contains,
    "NotIn": lambda a, b: negate(contains(a, b)),
}


def both(first: Any, second: Callable[[], Any]) -> Any:
    """`first and second()`."""
    return choose(first, second, lambda: first)


def _compare(left: Any, name: str, get_right: Callable[[], Any], *rest: Any) -> Any:
    """A chain of comparisons, each of whose operands is evaluated at most once."""
    right = get_right()
    result = _COMPARISONS[name](left, right)
    return both(result, lambda: _compare(right, *rest)) if rest else result


HELPERS: dict[str, Any] = {
    "$And": both,
    "$Or": lambda first, second: choose(first, lambda: first, second),
    "$callee": get_callee,
    "$choose": choose,
    "$compare": _compare,
    "$known": known,
    "$not": negate,
    "$truth": truth,
}


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _later(body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


def _get_names(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def _rewrite_test(node: ast.expr, bound: set[str]) -> ast.expr:
    """An expression of which only the truth counts."""
    if not isinstance(node, ast.BoolOp):
        return _call("$truth", _rewrite(node, bound))
    return _fold(node, [_rewrite_test(value, bound) for value in node.values])


def _fold(node: ast.BoolOp, values: list[ast.expr]) -> ast.expr:
    name = f"${type(node.op).__name__}"
    return functools.reduce(lambda b, a: _call(name, a, _later(b)), reversed(values))


def _rewrite(node: Any, bound: set[str]) -> Any:
    """A rewritten copy. `bound` names the variables of lambdas and comprehensions."""
    if isinstance(node, list):
        return [_rewrite(item, bound) for item in node]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.expr) and not isinstance(node, _ALLOWED):
        advice = "; assign it in a statement of its own" * isinstance(node, ast.NamedExpr)
        raise SyntaxError(f"a kernel cannot use `{ast.unparse(node)}`{advice}")
    new: Any
    if isinstance(node, ast.Name) and node.id not in bound:
        new = _call("$get", ast.Constant(node.id))
    elif isinstance(node, ast.BoolOp):
        new = _fold(node, _rewrite(node.values, bound))
    elif isinstance(node, ast.IfExp):
        sides = map(_later, _rewrite([node.body, node.orelse], bound))
        new = _call("$choose", _rewrite_test(node.test, bound), *sides)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        new = _call("$not", _rewrite(node.operand, bound))
    elif isinstance(node, ast.Compare):
        new = _call("$compare", _rewrite(node.left, bound))
        for op, right in zip(node.ops, _rewrite(node.comparators, bound), strict=True):
            new.args += [ast.Constant(type(op).__name__), _later(right)]
    else:
        new = _rewrite_parts(node, bound)
    return ast.copy_location(new, node)


def _rewrite_parts(node: ast.AST, bound: set[str]) -> ast.AST:
    inner = bound
    if isinstance(node, COMPREHENSIONS):
        inner = bound.union(*(_get_names(clause.target) for clause in node.generators))
    if isinstance(node, ast.Lambda):
        inner = bound | {a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    new: Any = type(node)(**{name: _rewrite(part, inner) for name, part in ast.iter_fields(node)})
    # A comprehension's first iterable and a lambda's defaults belong to the scope outside.
    if isinstance(node, COMPREHENSIONS):
        new.generators[0].iter = _rewrite(node.generators[0].iter, bound)
    elif isinstance(node, ast.Lambda):
        new.args = _rewrite(node.args, bound)
    elif isinstance(node, ast.Call):
        new.func = _call("$callee", new.func)
    elif isinstance(node, ast.FormattedValue):
        new.value = _call("$known", new.value)
    return new  # type: ignore[no-any-return]


def compile_expression(node: ast.expr, filename: str, is_test: bool) -> CodeType:
    """The code of an expression, which needs `HELPERS` and `$get` as its globals."""
    body = ast.copy_location((_rewrite_test if is_test else _rewrite)(node, set()), node)
    return compile(ast.fix_missing_locations(ast.Expression(body)), filename, "eval")
