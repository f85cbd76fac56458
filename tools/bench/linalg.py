"""Turns a `linalg.generic` into a GPU kernel, with stock MLIR's own passes."""

import math
import re
from dataclasses import dataclass

from . import stock

_ANY = "!transform.any_op"
#: A dimension of up to this size, such as that of a pixel's channels, is always known.
_SHORT = 4


@dataclass(frozen=True)
class Operand:
    element: str
    #: The loop, "i" or "j", that each of its dimensions runs along.
    axes: str


@dataclass(frozen=True)
class Generic:
    """Two loops. The body turns `%a`, `%b`, ... into `%r`; the last operand is the output."""

    sizes: tuple[int, int]
    operands: tuple[Operand, ...]
    body: str

    def get_shape(self, operand: Operand) -> list[int]:
        return [self.sizes["ij".index(axis)] for axis in operand.axes]

    def is_parallel(self, axis: str) -> bool:
        return axis in self.operands[-1].axes

    def is_spread(self, axis: str) -> bool:
        """Whether threads share the loop out. Each takes all of a reduced or a short one."""
        return self.is_parallel(axis) and self.sizes["ij".index(axis)] > _SHORT


@dataclass(frozen=True)
class Schedule:
    #: What one thread takes of each loop, or takes at a time of a reduced one.
    tile: tuple[int, int]
    #: The threads of a block along each loop.
    threads: tuple[int, int]
    is_vectorized: bool
    #: What the types leave to run time: "nothing", "sizes" or "strides".
    unknown: str
    #: Whether `scf.forall` is mapped to the GPU as it is, or by way of `scf.parallel`.
    maps_forall: bool


@dataclass(frozen=True)
class Kernel:
    """A `gpu.module` with the kernel `k_kernel`, and how to launch it."""

    source: str
    grid: list[int]
    block: list[int]
    #: Each is a number, or "%" and the position of an operand.
    arguments: list[str]


def _spell_type(op: Generic, operand: Operand, unknown: str) -> str:
    sizes = ["?" if unknown != "nothing" and n > _SHORT else str(n) for n in op.get_shape(operand)]
    layout = f", strided<[{', '.join('?' * len(sizes))}], offset: ?>" * (unknown == "strides")
    return f"memref<{'x'.join([*sizes, operand.element])}{layout}>"


def _spell_function(op: Generic, unknown: str) -> str:
    names = [f"%arg{i}" for i in range(len(op.operands))]
    types = [_spell_type(op, operand, unknown) for operand in op.operands]
    maps = ", ".join(f"affine_map<(i, j) -> ({', '.join(o.axes)})>" for o in op.operands)
    loops = ", ".join('"parallel"' if op.is_parallel(axis) else '"reduction"' for axis in "ij")
    elements = ", ".join(f"%{n}: {o.element}" for n, o in zip("abcd", op.operands, strict=False))
    return f"""func.func @k({", ".join(map("{}: {}".format, names, types))}) {{
      linalg.generic {{indexing_maps = [{maps}], iterator_types = [{loops}]}}
          ins({", ".join(names[:-1])} : {", ".join(types[:-1])}) outs({names[-1]} : {types[-1]}) {{
        ^bb0({elements}):
          {op.body}
          linalg.yield %r : {op.operands[-1].element}
      }}
      return
    }}"""


def _spell_caller(op: Generic, unknown: str) -> str:
    """Calls `@k` with known shapes, so that inlining shows the launch's numbers."""
    known = [_spell_type(op, operand, "nothing") for operand in op.operands]
    types = [_spell_type(op, operand, unknown) for operand in op.operands]
    count = range(len(types))
    return f"""func.func @caller({", ".join(f"%x{i}: {known[i]}" for i in count)}) {{
      {" ".join(f"%y{i} = memref.cast %x{i} : {known[i]} to {types[i]}" for i in count)}
      call @k({", ".join(f"%y{i}" for i in count)}) : ({", ".join(types)}) -> ()
      return
    }}"""


def _spell_schedule(op: Generic, how: Schedule) -> str:
    def along(sizes: tuple[int, ...]) -> list[int]:
        return [n * op.is_spread(axis) for n, axis in zip(sizes, "ij", strict=True)]

    def tile(result: str, source: str, sizes: str, unit: str = "") -> str:
        axes = "yx" if all(map(op.is_spread, "ij")) else "x"
        mapping = f"(mapping = [{', '.join(f'#gpu.{unit}<{a}>' for a in axes)}])" * bool(unit)
        return f"""{result}, {result}_loop = transform.structured.tile_using_forall {source}
            {sizes} {mapping} : ({_ANY}) -> ({_ANY}, {_ANY})"""

    steps = [tile("%own", "%op", f"tile_sizes {along(how.tile)}")]
    if how.maps_forall:
        block = tuple(map(math.prod, zip(how.tile, how.threads, strict=True)))
        steps = [tile("%part", "%op", f"tile_sizes {along(block)}", "block")]
        steps += [tile("%own", "%part", f"num_threads {along(how.threads)}", "thread")]
    inner = "%own"
    reduced = [n * (not op.is_parallel(axis)) for n, axis in zip(how.tile, "ij", strict=True)]
    if any(reduced):
        inner = "%step"
        steps += [
            f"""%step, %loop = transform.structured.tile_using_for %own tile_sizes {reduced}
            : ({_ANY}) -> ({_ANY}, {_ANY})"""
        ]
    if how.is_vectorized:
        steps += [f"transform.structured.vectorize {inner} vector_sizes {[*how.tile]} : {_ANY}"]
    if how.maps_forall:
        threads = [*filter(None, along(how.threads)[::-1]), 1, 1][:3]
        steps += [
            f"""%launch = transform.gpu.map_forall_to_blocks %f generate_gpu_launch
                : ({_ANY}) -> {_ANY}
            transform.gpu.map_nested_forall_to_threads %launch block_dims = {threads}
                : ({_ANY}) -> {_ANY}"""
        ]
    return stock.spell_transform(f"""
      %op = transform.structured.match ops{{["linalg.generic"]}} in %root : ({_ANY}) -> {_ANY}
      %f = transform.get_parent_op %op {{op_name = "func.func"}} : ({_ANY}) -> {_ANY}
      {" ".join(steps)}""")


def _read_launch(host: str) -> tuple[list[int], list[int], list[str]]:
    caller = host[host.index("func.func @caller") :]
    values = dict(re.findall(r"(%\w+) = arith.constant (\d+)", caller))
    values |= {name: f"%{n}" for name, n in re.findall(r"(%\w+) = memref.cast %arg(\d)", caller)}
    values |= {f"%arg{n}": f"%{n}" for n in range(4)}
    [launch] = re.findall(r"gpu.launch_func.*", caller)
    operands = [values[name] for name in re.findall(r"%\w+", launch)]
    return [*map(int, operands[:3])], [*map(int, operands[3:6])], operands[6:]


def emit(op: Generic, how: Schedule) -> Kernel:
    passes = [*stock.TRANSFORM]
    if not how.maps_forall:
        threads = [str(n) for n, a in zip(how.threads, "ij", strict=True) if op.is_spread(a)]
        passes += [
            "--scf-forall-to-parallel",
            "--scf-parallel-loop-tiling=no-min-max-bounds=true "
            f"parallel-loop-tile-sizes={','.join(threads)}",
            "--gpu-map-parallel-loops=mapping-policy=innermost-first",
            "--convert-parallel-loops-to-gpu",
        ]
    passes += ["--convert-linalg-to-loops", "--canonicalize", "--cse"]
    passes += ["--gpu-launch-sink-index-computations", "--gpu-kernel-outlining"]
    passes += ["--inline", "--mlir-print-local-scope"]
    parts = _spell_function(op, how.unknown), _spell_caller(op, how.unknown)
    text = stock.run_passes("\n".join([*parts, _spell_schedule(op, how)]), passes)
    [source] = re.findall(r"^  gpu.module.*?^  }\n", text, re.M | re.S)
    return Kernel(source, *_read_launch(text))
