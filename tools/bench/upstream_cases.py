"""The cases of the workload `upstream`: fixed ones, and variants that are drawn."""

import dataclasses
import random
from dataclasses import dataclass

from .upstream_kernels import FLAT, Shape

_ELEMENTS = {"copy": "f16", "saxpy": "f32", "sum": "f32", "gather": "f16"}
_ELEMENTS |= {"rmsnorm": "bf16", "softmax": "f32", "scan": "i32"}
_SPAN = 1024


@dataclass(frozen=True)
class Case:
    name: str
    shape: Shape
    #: The length of a row. For a vector, the elements that it is short of a round length.
    length: int
    #: How many elements past an aligned address the inputs start.
    offset: int = 0


def list_fixed_cases() -> list[Case]:
    cases = []
    for function, element in _ELEMENTS.items():
        items = 8 if element.endswith("16") else 4
        shape = Shape(function, element, _SPAN // items, items)
        whole, ragged = (0, 3) if function in FLAT else (_SPAN, _SPAN - 1)
        name = f"{function} {element}"
        cases += [
            Case(f"{name} aligned", shape, whole),
            Case(f"{name} ragged", shape, ragged),
            Case(f"{name} offset", shape, whole, offset=1),
            Case(f"{name} tuned", dataclasses.replace(shape, is_tuned=True), whole),
        ]
    return cases


def _draw_case(rng: random.Random, function: str, is_looped: bool) -> Case:
    element = "i32" if function == "scan" else rng.choice(["f32", "f16", "bf16"])
    items = rng.choice([4, 8, 8, 16] if element.endswith("16") else [2, 4, 4, 8])
    threads = rng.choice([64, 128, 256, 512])
    is_looped |= function == "sum"
    shape = Shape(function, element, threads, items, False, is_looped, rng.random() < 0.5)
    length = rng.randint(shape.span // 2, shape.span * (8 if is_looped else 1) - 1)
    length = length | 1 if rng.random() < 0.75 else -(-length // 64) * 64
    offset = rng.randrange(4) * (function in FLAT)
    words = [f"{function} {element}x{items}", f"+{offset}" if function in FLAT else str(length)]
    words += [f"threads {threads}", "looped" * is_looped, "sized" * shape.is_sized]
    return Case(" ".join(filter(None, words)), shape, length, offset)


def draw_cases(seed: int) -> list[Case]:
    rng = random.Random(seed)
    drawn = [_draw_case(rng, f, looped) for f in _ELEMENTS for looped in (False, True, True)]
    return [*{case.name: case for case in drawn}.values()]
