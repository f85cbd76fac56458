"""Draws the cases of the workload `emitted`: a `linalg.generic`, and a schedule for it."""

import math
import random
from dataclasses import dataclass

from . import BYTES
from .linalg import Generic, Operand, Schedule

_BYTES = {"i8": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4}

#: Each elementwise function: the axes of its inputs, and its body. X is "f" or "i".
_FUNCTIONS = {
    "bias": (["ij", "j"], "%r = arith.addX %a, %b : T"),
    "scale": (["ij", "i"], "%r = arith.mulX %a, %b : T"),
    "product": (["ij", "ij"], "%r = arith.mulX %a, %b : T"),
    "residual": (["ij", "ij", "j"], "%s = arith.addX %a, %b : T %r = arith.mulX %s, %c : T"),
}
_CONVERSIONS = [
    ("f32", "bf16", "truncf"),
    ("f32", "f16", "truncf"),
    ("f16", "f32", "extf"),
    ("bf16", "f32", "extf"),
    ("i8", "f16", "sitofp"),
    ("i8", "f32", "sitofp"),
    ("i32", "i8", "trunci"),
]


@dataclass(frozen=True)
class Case:
    kind: str
    function: str
    op: Generic
    how: Schedule

    def get_name(self) -> str:
        (rows, columns), how = self.op.sizes, self.how
        types = ">".join(dict.fromkeys(operand.element for operand in self.op.operands))
        words = [self.kind, self.function, types, f"{rows}x{columns}", "odd" * (columns % 2)]
        words += [f"{'vector' if how.is_vectorized else 'loops'} {how.tile[0]}x{how.tile[1]}"]
        words += [f"threads {how.threads[0]}x{how.threads[1]}"]
        words += [f"run-time {how.unknown}" * (how.unknown != "nothing")]
        return " ".join(filter(None, [*words, "forall" * how.maps_forall]))


class _Drawer:
    def __init__(self, seed: int, bytes_per_array: int) -> None:
        self.rng, self.bytes = random.Random(seed), bytes_per_array

    def draw_length(self, low: int, high: int) -> int:
        """Log-uniform, and odd three times in four."""
        length = round(math.exp(self.rng.uniform(math.log(low), math.log(high))))
        return length | 1 if self.rng.random() < 0.75 else -(-length // 64) * 64

    def draw_sizes(self, element: str, low: int, high: int) -> tuple[int, int]:
        columns = self.draw_length(low, high)
        return max(self.bytes // _BYTES[element] // columns, 5), columns

    def draw_schedule(
        self, sizes: tuple[int, int], tile: tuple[int, int], threads: tuple[int, int]
    ) -> Schedule:
        # A grid has at most 65,535 blocks along y, and a block should not outreach its rows.
        while threads[1] > 1 and (
            sizes[0] > 65535 * tile[0] * threads[0] or threads[1] * tile[1] > 2 * sizes[1]
        ):
            threads = (2 * threads[0], threads[1] // 2)
        unknown = self.rng.choice(["nothing", "nothing", "sizes", "strides"])
        maps_forall = unknown == "nothing" and self.rng.random() < 0.6
        return Schedule(tile, threads, self.rng.random() < 0.65, unknown, maps_forall)

    def draw_rows(self, kind: str, function: str, operands: list[Operand], body: str) -> Case:
        widest = max((operand.element for operand in operands), key=_BYTES.__getitem__)
        sizes = self.draw_sizes(widest, 700, 30000)
        rows, lane_bytes = self.rng.choice([(1, 16), (1, 16), (1, 32), (2, 16), (4, 16)])
        threads = self.rng.choice([(1, 128), (1, 256), (2, 64), (4, 32), (8, 32)])
        how = self.draw_schedule(sizes, (rows, lane_bytes // _BYTES[widest]), threads)
        return Case(kind, function, Generic(sizes, (*operands,), body), how)

    def draw_elementwise(self) -> Case:
        function = self.rng.choice([*_FUNCTIONS])
        element = self.rng.choice(["f32", "f32", "f16", "bf16", "i32", "i8"])
        axes, body = _FUNCTIONS[function]
        body = body.replace("X", "i" if element[0] == "i" else "f").replace("T", element)
        operands = [Operand(element, own) for own in [*axes, "ij"]]
        return self.draw_rows("elementwise", function, operands, body)

    def draw_conversion(self) -> Case:
        source, target, op = self.rng.choice(_CONVERSIONS)
        operands = [Operand(source, "ij"), Operand(target, "ij")]
        return self.draw_rows("convert", "", operands, f"%r = arith.{op} %a : {source} to {target}")

    def draw_pixels(self) -> Case:
        target = self.rng.choice(["i8", "i8", "f16", "f32"])
        body = f"%f = arith.sitofp %a : i8 to {target} %r = arith.addf %f, %b : {target}"
        body = "%r = arith.addi %a, %b : i8" if target == "i8" else body
        sizes = (self.bytes // _BYTES[target] // 3 - self.rng.randrange(1000), 3)
        operands = (Operand("i8", "ij"), Operand(target, "j"), Operand(target, "ij"))
        tile = (self.rng.choice([4, 8, 16] if target == "i8" else [4, 8]), 3)
        how = self.draw_schedule(sizes, tile, (self.rng.choice([128, 256]), 1))
        return Case("pixels", "", Generic(sizes, operands, body), how)

    def draw_transpose(self) -> Case:
        element = self.rng.choice(["f32", "f16"])
        rows, columns = self.draw_sizes(element, 2000, 30000)
        sizes = (rows | 1 if columns % 2 else -(-rows // 64) * 64, columns)
        side = self.rng.choice([4, 16 // _BYTES[element]])
        how = self.draw_schedule(sizes, (side, side), self.rng.choice([(8, 16), (16, 8), (16, 16)]))
        operands = (Operand(element, "ji"), Operand(element, "ij"))
        op = Generic(sizes, operands, f"%r = arith.negf %a : {element}")
        return Case("transpose", "", op, how)

    def draw_reduction(self, kept: str) -> Case:
        element = self.rng.choice(["f32", "f16", "bf16"])
        body = f"%w = arith.extf %a : {element} to f32 %r = arith.addf %w, %b : f32"
        body = "%r = arith.addf %a, %b : f32" if element == "f32" else body
        sizes = self.draw_sizes(element, 60, 1000)
        items, threads = 16 // _BYTES[element], self.rng.choice([128, 256])
        if kept == "i":
            how = self.draw_schedule(sizes, (1, items * self.rng.choice([1, 2])), (threads, 1))
        else:
            sizes = sizes[::-1]
            how = self.draw_schedule(sizes, (self.rng.choice([1, 4]), items), (1, threads))
        op = Generic(sizes, (Operand(element, "ij"), Operand("f32", kept)), body)
        return Case("reduce", "rows" if kept == "i" else "columns", op, how)


def draw_cases(seed: int, bytes_per_array: int = BYTES) -> list[Case]:
    drawer = _Drawer(seed, bytes_per_array)
    cases = [drawer.draw_elementwise() for _ in range(16)]
    cases += [drawer.draw_conversion() for _ in range(6)]
    cases += [drawer.draw_pixels() for _ in range(4)]
    cases += [drawer.draw_transpose() for _ in range(4)]
    return cases + [drawer.draw_reduction(kept) for kept in "iiiijjjj"]
