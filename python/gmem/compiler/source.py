"""A function's source, and what each name in it refers to."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from ..errors import CompileError
from .builtins import BUILTINS
from .expressions import COMPREHENSIONS, compile_expression
from .state import read_cell


def find_assigned(node: ast.AST) -> Iterator[str]:
    """The variables that a statement may set, as opposed to those of its comprehensions."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    if not isinstance(node, COMPREHENSIONS):
        for child in ast.iter_child_nodes(node):
            yield from find_assigned(child)


class Source:
    """A Python function, ready to be traced."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.filename = function.__code__.co_filename
        self.signature = inspect.signature(function)
        self._codes: dict[ast.expr, CodeType] = {}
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
        ast.increment_lineno(tree, self._first_line - 1 - is_indented)
        place = f"{inspect.unwrap(self.function).__code__.co_filename}:{tree.lineno}"
        if hasattr(self.function, "__wrapped__"):
            raise CompileError(
                f"{place}: put gmem.jit or gmem.rows next to `def`, and other decorators above it"
            )
        if inspect.isgeneratorfunction(self.function):
            raise CompileError(f"{place}: a kernel cannot use `yield`; return a list")
        return tree

    @functools.cached_property
    def locals(self) -> set[str]:
        """The names of its own variables."""
        return {*self.signature.parameters, *find_assigned(self.tree)}

    @functools.cached_property
    def outer_names(self) -> set[str]:
        """The other names that it reads."""
        return {n.id for n in ast.walk(self.tree) if isinstance(n, ast.Name)} - self.locals

    def get_outer(self) -> dict[str, Any]:
        """The values of those names, as far as they are globals or in the closure."""
        scope = self.function.__globals__
        outer = {name: scope[name] for name in self.outer_names if name in scope}
        cells = self.function.__closure__ or ()
        for name, cell in zip(self.function.__code__.co_freevars, cells, strict=True):
            outer[name] = read_cell(cell)
            if outer[name] is cell:
                del outer[name]
        return outer

    def compile(self, node: ast.expr, is_test: bool) -> CodeType:
        if node not in self._codes:
            self._codes[node] = compile_expression(node, self.filename, is_test)
        return self._codes[node]


def get_builtin(name: str) -> Any:
    if name in BUILTINS:
        return BUILTINS[name]
    if hasattr(builtins, name):
        raise NameError(f"a kernel cannot use `{name}`; call it before the launch, or in a helper")
    raise NameError(f"name '{name}' is not defined")
