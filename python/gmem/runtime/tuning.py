"""Picking a kernel's block size and constants by timing them. [Tuning](../python.md#tuning) has the rules.

```python
@gmem.autotune([gmem.Config(threads=t, items=i) for t in (128, 256) for i in (4, 8)], key=["x"])
@gmem.jit
def scale(x, alpha, items: gmem.constexpr):
    at = gmem.global_id() * items
    gmem.store(gmem.load(x, at, items, valid=len(x) - at) * alpha, x, at, valid=len(x) - at)


x = np.ones(1000, np.float32)
scale[lambda c: gmem.cdiv(len(x), c.threads * c.items)](x, 2.0)
assert (x == 2).all()
```
"""

from __future__ import annotations

import contextlib
import functools
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import Error
from . import cache, tensors
from .arguments import Arguments
from .function import FUNCTIONS
from .kernel import Kernel, Size, as_extent
from .library import EMULATOR
from .timing import Timer
from .views import View

_REPEATS = 11
#: A search reports its progress at intervals of this many seconds.
_PATIENCE = 2.0
#: The most calls whose choice is found without describing their arguments.
_MOST_KNOWN = 4096


class Config:
    """One way to launch a kernel: its threads, its dynamic shared memory, and some of its arguments.

    Each is an attribute, as in `gmem.Config(threads=128, items=4).items`.
    """

    def __init__(self, threads: Size, shared_bytes: int = 0, **arguments: object) -> None:
        as_extent("threads", threads)
        self.threads, self.shared_bytes, self._arguments = threads, shared_bytes, arguments
        vars(self).update(arguments)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __repr__(self) -> str:
        fields: dict[str, object] = {"threads": self.threads}
        fields |= {"shared_bytes": self.shared_bytes} if self.shared_bytes else {}
        return f"Config({', '.join(f'{k}={v!r}' for k, v in (fields | self._arguments).items())})"


#: The blocks of a launch, or what gives them for a configuration.
Blocks: TypeAlias = "Size | Callable[[Config], Size]"


class _NotTimedError(Exception):
    """The stream is being captured."""


class TunedKernel:
    """What `gmem.autotune` makes. Launch it as `kernel[blocks](...)`.

    `blocks` may be a function of the `Config`. The attribute `kernel` is the kernel itself.
    """

    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str]) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError("put @gmem.autotune above @gmem.jit")
        if not configs or not all(isinstance(config, Config) for config in configs):
            raise TypeError(f"{kernel.name} needs a list of one gmem.Config or more")
        self._tuned = list(configs[0]._arguments)
        for config in configs:
            if set(config._arguments) != set(self._tuned):
                raise ValueError(f"{config} and {configs[0]} set different arguments")
        for name in (*self._tuned, *key):
            if name not in kernel.names:
                raise ValueError(f"{kernel.name} has no parameter '{name}'")
            if name in self._tuned and name in key:
                raise ValueError(f"'{name}' of {kernel.name} is tuned, so it cannot be in the key")
        self.kernel, self.configs = kernel, tuple(configs)
        self.name, self.is_constant, self.key = kernel.name, kernel.is_constant, str(id(self))
        self.__doc__, FUNCTIONS[self.key] = kernel.__doc__, self
        self._is_compiling = tensors.find_compile_test()
        self._keyed = [kernel.names.index(name) for name in key]
        self._positions = [kernel.names.index(name) for name in self._tuned]
        #: The number of the fastest configuration, by device and key.
        self._chosen: dict[tuple[Any, ...], int] = {}
        #: The same by `_sketch`.
        self._known: dict[tuple[Any, ...], int] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError(f"launch a tuned kernel as {self.name}[blocks](...)")

    def __getitem__(self, blocks: Blocks) -> Callable[..., None]:
        return functools.partial(TunedKernel._launch, self, blocks)

    def _complete(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        for name, position in zip(self._tuned, self._positions):  # noqa: B905 (it is slower)
            if position < len(args) or name in kwargs:
                raise TypeError(f"'{name}' of {self.name} is set by its configurations")
        return self.kernel._complete(args, {**kwargs, **self.configs[0]._arguments})

    def _configure(self, values: Sequence[Any], config: Config) -> tuple[Any, ...]:
        configured = list(values)
        for name, position in zip(self._tuned, self._positions):  # noqa: B905
            configured[position] = config._arguments[name]
        return tuple(configured)

    def _run(self, blocks: Blocks, values: Sequence[Any], config: Config) -> None:
        shape = blocks(config) if callable(blocks) else blocks, config.threads, config.shared_bytes
        self.kernel._launch(shape, *self._configure(values, config))

    def _launch(self, blocks: Blocks, /, *args: Any, **kwargs: Any) -> None:
        values = self._complete(args, kwargs)
        if self._is_compiling():
            from . import torch_ops

            grids = [blocks(config) if callable(blocks) else blocks for config in self.configs]
            torch_ops.launch(self, grids, 1, values)
        else:
            self._run(blocks, values, self.configs[self._choose(blocks, values)])

    def find_written(self, values: Sequence[Any], threads: Size) -> tuple[bool, ...]:
        """Whether any configuration stores to each argument."""
        each = []
        for config in self.configs:
            with contextlib.suppress(Error):
                each.append(
                    self.kernel.find_written(self._configure(values, config), config.threads)
                )
        return tuple(any(own[i] for own in each) for i in range(len(values)))

    def run_traced(self, grids: Sequence[Size], values: Sequence[Any]) -> None:
        """Runs a launch from a graph of `torch.compile`, which has each configuration's blocks."""

        def blocks(config: Config) -> Size:
            return grids[self.configs.index(config)]

        self._run(blocks, values, self.configs[self._choose(blocks, values)])

    def choose(self, blocks: Blocks, /, *args: object, **kwargs: object) -> Config:
        """The configuration that a launch would take. It is searched for if need be."""
        return self.configs[self._choose(blocks, self._complete(args, kwargs))]

    def _sketch(self, values: Sequence[Any]) -> tuple[Any, ...] | None:
        """A finer key than the real one, which is quick to make for PyTorch's tensors."""
        tensor = getattr(sys.modules.get("torch"), "Tensor", ())
        sketch = [value.device for value in values if isinstance(value, tensor)]
        if not sketch or sketch[0].type != "cuda":
            return None
        for value in map(values.__getitem__, self._keyed):
            if isinstance(value, tensor):
                sketch += value.dtype, value.shape
            elif type(value) in (int, float, bool, str):
                sketch += type(value), value
            else:
                return None
        return tuple(sketch)

    def _choose(self, blocks: Blocks, values: Sequence[Any]) -> int:
        sketch = self._sketch(values)
        if sketch in self._known:
            return self._known[sketch]
        given = self.kernel._describe(tuple(values), {})
        if given.device is None or given.device == EMULATOR or len(self.configs) == 1:
            return 0
        key = (given.device, *(_classify(given, i) for i in self._keyed))
        if key not in self._chosen:
            try:
                self._chosen[key] = self._find(blocks, values, given, given.device, key[1:])
            except _NotTimedError:
                warnings.warn(
                    f"{self.name} cannot be tuned during the capture of a CUDA graph, and takes"
                    " its first configuration; launch it once before",
                    stacklevel=3,
                )
                return 0
        if sketch is not None:
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[sketch] = self._chosen[key]
        return self._chosen[key]

    def _find(
        self, blocks: Blocks, values: Sequence[Any], given: Arguments, device: int, key: object
    ) -> int:
        """The choice from the cache on disk, where it is kept under the code of all candidates."""
        sources, written = [repr((self.configs, key))], set()
        for config in self.configs:
            with contextlib.suppress(Error):
                configured = self.kernel._describe(self._configure(values, config), {})
                source, names = self.kernel.build(configured, as_extent("threads", config.threads))
                sources.append(source)
                written |= {
                    self.kernel.names.index(name) for name in names if name in self.kernel.names
                }

        def search() -> bytes:
            views = [view for i, view in given.get_views().items() if i in written]
            route = given.streams.find_route(device)
            if route.is_captured:
                raise _NotTimedError
            with route.joined(), Timer(route) as timer, _keeping(timer, views) as restore:
                return b"%d" % self._search(blocks, values, timer, restore)

        return int(cache.keep("".join(sources), f"{self.kernel.get_options(device)} tuned", search))

    def _search(
        self, blocks: Blocks, values: Sequence[Any], timer: Timer, restore: Callable[[], None]
    ) -> int:
        times: dict[int, float] = {}
        failures: list[tuple[Config, Error]] = []
        reported = started = time.monotonic()
        for number, config in enumerate(self.configs):
            if time.monotonic() - reported >= _PATIENCE:
                reported = time.monotonic()
                print(f"gmem: tuning {self.name}: {number} of {len(self.configs)}", file=sys.stderr)
            try:
                run = functools.partial(self._run, blocks, values, config)
                times[number] = timer.time(run, _REPEATS, restore)
            except Error as error:
                failures.append((config, error))
        if not times:
            raise failures[0][1]
        for config, failure in failures:
            warnings.warn(f"{self.name} is tuned without {config}: {failure}", stacklevel=2)
        best = min(times, key=times.__getitem__)
        if reported > started:
            print(f"gmem: tuning {self.name}: chose {self.configs[best]}", file=sys.stderr)
        return best


def _classify(given: Arguments, position: int) -> object:
    """What an argument counts by in a key."""
    kind, parameter = given.kinds[position], given.parameters.get(position)
    if isinstance(parameter, View):
        return kind[1].name, *(round(math.log2(size)) if size else -1 for size in parameter.shape)
    return kind[1] if parameter is None else (kind[1].name, parameter)


@contextlib.contextmanager
def _keeping(timer: Timer, views: Iterable[View]) -> Iterator[Callable[[], None]]:
    """Gives what puts the arrays back as they are now, and does so at the end."""
    spans = [view.get_span() for view in views if all(view.shape)]
    copies = [(timer.allocate(size), address, size) for address, size in spans]
    for copy in copies:
        timer.copy(*copy)

    def restore() -> None:
        for kept, address, size in copies:
            timer.copy(address, kept, size)

    try:
        yield restore
    finally:
        restore()


def autotune(configs: Iterable[Config], key: Sequence[str] = ()) -> Callable[[Kernel], TunedKernel]:
    """Makes a kernel take the fastest of some configurations.

    They are timed again for each new value of the arguments that `key` names. An array counts by
    its dtype and the rounded logarithm of each size.
    """
    if isinstance(key, str) or not isinstance(configs, Iterable):
        raise TypeError("write @gmem.autotune([gmem.Config(...), ...], key=['x', ...])")
    return functools.partial(TunedKernel, configs=list(configs), key=list(key))
