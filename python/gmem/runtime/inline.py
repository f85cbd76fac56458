"""Instructions that gmem has no function for.

```python
@gmem.inline_ptx("brev.b32 $0, $1;")
def reverse_bits(x: gmem.uint32):
    return sum((x >> i & 1) << (31 - i) for i in gmem.unroll(32))


@gmem.jit
def reverse_each(y):
    y[gmem.thread_id()] = reverse_bits(gmem.thread_id())


y = np.zeros(3, np.uint32)
reverse_each[1, 3](y)
assert y.tolist() == [0, 2**31, 2**30] and "brev" in reverse_each.ptx(y)
```
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, get_args

from ..language.arrays import Array
from ..language.builder import Region, current, is_tracing, quote
from ..language.conversions import as_stored, as_value
from ..language.dtypes import DType
from ..language.values import Value
from .kernel import Kernel


def _as_register(what: str, operand: Any, annotation: object) -> Value:
    if isinstance(annotation, DType):
        return as_stored(operand, annotation, getattr(operand, "length", None))
    value = as_value(operand)
    if value.weak and value.dtype.kind != "b":
        raise TypeError(
            f"{what} is a Python number, so its register has no type; annotate it with one, such as"
            " gmem.int32"
        )
    return value


class _Inline(Kernel):
    """A helper that stands in for some PTX."""

    def __init__(
        self, function: Callable[..., Any], text: str, since: str | None, volatile: bool
    ) -> None:
        super().__init__(function)
        self._start = f"gmem.inline_ptx {'volatile ' * volatile}{quote(text)}"
        self._since = f" since {quote(since)}" if since else ""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            return self._source.function(*args, **kwargs)
        builder, given = current(), self._complete(args, kwargs)
        inputs: list[Array | Value] = [
            one if isinstance(one, Array) else _as_register(f"'{name}' of {self.symbol}", one, kind)
            for name, one, kind in zip(self.names, given, self._annotations, strict=True)
        ]
        names = ", ".join(one.name if isinstance(one, Array) else one.ssa for one in inputs)
        with builder.inside(Region()) as stand_in:
            result = super().__call__(*inputs)
            parts = result if isinstance(result, tuple | list) else [result] * (result is not None)
            kind = self._resolve(self._source.signature.return_annotation)
            kinds = get_args(kind) or [kind] * len(parts)
            outputs = [
                _as_register(f"the result of {self.symbol}", *pair)
                for pair in zip(parts, kinds, strict=True)
            ]
            types = ", ".join(one.type for one in outputs)
            builder.emit(
                f"gmem.yield {', '.join(one.ssa for one in outputs)}{types and ' : '}{types}"
            )
        signature = f"({', '.join(one.type for one in inputs)}) -> ({types})"
        made = builder.emit(
            f"{self._start} ({names}){self._since} : {signature} {{{stand_in}}}", len(outputs)
        )
        values = tuple(
            Value(name, one.dtype, one.length) for name, one in zip(made, outputs, strict=True)
        )
        return values if isinstance(result, tuple | list) else next(iter(values), None)


def inline_ptx(
    text: str, *, since: str | None = None, volatile: bool = False
) -> Callable[[Callable[..., object]], Kernel]:
    """Makes a function the *stand-in* for some PTX, and a helper of kernels.

    A GPU runs `text`, in which `$0`, `$1` and so on are the registers of the function's results
    and then of its arguments. Several results are a tuple. The emulator runs the function instead,
    and so does a chip that lacks any instruction of `since`. Outside a kernel it is the ordinary
    function.

    A register holds a bool, or a scalar or a whole vector of 16, 32 or 64 bits. Each element of an
    argument or a result is converted to its annotation, if that is a dtype. An array is passed as
    the 64-bit address of its first element, in global or in shared memory.

    Text that only computes may be moved, merged or dropped. It is not if it is `volatile`, takes an
    array, has no results, or has a stand-in that touches memory or waits.
    """
    if not isinstance(text, str):
        raise TypeError('give the text first, as in @gmem.inline_ptx("not.b32 $0, $1;")')
    if not isinstance(since, str | None):
        raise TypeError(f'`since` names a chip, such as "sm_80", not {since!r}')
    return lambda function: _Inline(function, text, since, volatile)
