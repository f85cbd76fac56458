"""Kernels in upstream's ops only, for both pipelines.

Each is written twice. The ordinary one has transfers and `gpu.all_reduce`, and
takes any size and address. The one tuned by hand needs whole, aligned vectors,
and reduces with shuffles. A block takes 1,024 elements, or a row of up to 1,024.
"""

from dataclasses import dataclass

BLOCK = 1024
ELEMENTS = {"copy": "f16", "saxpy": "f32", "sum": "f32", "gather": "f16"}
ELEMENTS |= {"rmsnorm": "bf16", "softmax": "f32", "scan": "i32"}
#: Each thread of `sum` reads this many vectors.
SUM_TURNS = 16
_SHARED = "#gpu.address_space<workgroup>"


def count_items(kernel: str) -> int:
    return 8 if ELEMENTS[kernel].endswith("16") else 4


@dataclass
class _Writer:
    name: str
    is_tuned: bool

    def __post_init__(self) -> None:
        self.element, self.items = ELEMENTS[self.name], count_items(self.name)
        self.warps = BLOCK // self.items // 32
        self.vector = f"vector<{self.items}x{self.element}>"
        self.floats = f"vector<{self.items}xf32>"
        self.line, self.matrix = f"memref<?x{self.element}>", f"memref<?x?x{self.element}>"

    def read(self, result: str, place: str, padding: str = "%zero") -> str:
        types = f"{self.matrix if ',' in place else self.line}, {self.vector}"
        if self.is_tuned:
            return f"{result} = vector.load {place} {{alignment = 16}} : {types}"
        return f"{result} = vector.transfer_read {place}, {padding} : {types}"

    def write(self, value: str, place: str) -> str:
        memref = self.matrix if "," in place else self.line
        if self.is_tuned:
            return f"vector.store {value}, {place} {{alignment = 16}} : {memref}, {self.vector}"
        return f"vector.transfer_write {value}, {place} : {self.vector}, {memref}"

    def reduce(self, name: str, kind: str, vector: str, buffer: str = "%partials") -> str:
        text = f"{name}_0 = vector.reduction <{kind}>, {vector} : {self.floats} into f32\n"
        if not self.is_tuned:
            return text + f"{name} = gpu.all_reduce {kind} {name}_0 uniform {{}} : (f32) -> f32"
        op = "addf" if kind == "add" else kind
        for i in range(5):
            text += f"""{name}_s{i}, {name}_ok{i} = gpu.shuffle xor {name}_{i}, %d{i}, %width : f32
              {name}_{i + 1} = arith.{op} {name}_{i}, {name}_s{i} : f32\n"""
        shared, parts = f"memref<8xf32, {_SHARED}>", f"vector<{self.warps}xf32>"
        return f"""{text}memref.store {name}_5, {buffer}[%warp] : {shared}
          gpu.barrier
          {name}_all = vector.load {buffer}[%c0] : {shared}, {parts}
          {name} = vector.reduction <{kind}>, {name}_all : {parts} into f32"""

    def copy(self) -> tuple[str, str]:
        return (
            f"%x: {self.line}, %y: {self.line}",
            f"{self.read('%v', '%x[%i]')}\n{self.write('%v', '%y[%i]')}",
        )

    def saxpy(self) -> tuple[str, str]:
        return (
            f"%x: {self.line}, %y: {self.line}, %out: {self.line}",
            f"""
          {self.read("%u", "%x[%i]")}
          {self.read("%v", "%y[%i]")}
          %a = arith.constant dense<2.0> : {self.vector}
          %r = vector.fma %a, %u, %v : {self.vector}
          {self.write("%r", "%out[%i]")}""",
        )

    def sum(self) -> tuple[str, str]:
        return (
            f"%x: {self.line}, %out: {self.line}",
            f"""
          %span = arith.constant {SUM_TURNS * BLOCK} : index
          %start = arith.muli %block, %span : index
          %first = arith.addi %start, %column : index
          %size = memref.dim %x, %c0 : {self.line}
          %next = arith.addi %start, %span : index
          %end = arith.minsi %next, %size : index
          %zeros = arith.constant dense<0.0> : {self.vector}
          %sums = scf.for %at = %first to %end step %per_block iter_args(%s = %zeros) -> {self.vector} {{
            {self.read("%v", "%x[%at]")}
            %more = arith.addf %s, %v : {self.vector}
            scf.yield %more : {self.vector}
          }}
          {self.reduce("%total", "add", "%sums")}
          %is_first = arith.cmpi eq, %thread, %c0 : index
          scf.if %is_first {{
            memref.store %total, %out[%block] : {self.line}
          }}""",
        )

    def gather(self) -> tuple[str, str]:
        return (
            f"%x: {self.matrix}, %ids: memref<?xindex>, %y: {self.matrix}",
            f"""
          %row = memref.load %ids[%block] : memref<?xindex>
          {self.read("%v", "%x[%row, %column]")}
          {self.write("%v", "%y[%block, %column]")}""",
        )

    def rmsnorm(self) -> tuple[str, str]:
        return (
            f"%x: {self.matrix}, %weights: {self.line}, %y: {self.matrix}",
            f"""
          {self.read("%narrow", "%x[%block, %column]")}
          {self.read("%narrow_weight", "%weights[%column]")}
          %v = arith.extf %narrow : {self.vector} to {self.floats}
          %w = arith.extf %narrow_weight : {self.vector} to {self.floats}
          %squares = arith.mulf %v, %v : {self.floats}
          {self.reduce("%total", "add", "%squares")}
          %size = memref.dim %weights, %c0 : {self.line}
          %count = arith.index_cast %size : index to i32
          %n = arith.sitofp %count : i32 to f32
          %mean = arith.divf %total, %n : f32
          %epsilon = arith.constant 1.0e-6 : f32
          %padded = arith.addf %mean, %epsilon : f32
          %scale = math.rsqrt %padded : f32
          %scales = vector.broadcast %scale : f32 to {self.floats}
          %normed = arith.mulf %v, %scales : {self.floats}
          %scaled = arith.mulf %normed, %w : {self.floats}
          %r = arith.truncf %scaled : {self.floats} to {self.vector}
          {self.write("%r", "%y[%block, %column]")}""",
        )

    def softmax(self) -> tuple[str, str]:
        return (
            f"%x: {self.matrix}, %y: {self.matrix}",
            f"""
          %lowest = arith.constant 0xFF800000 : f32
          {self.read("%v", "%x[%block, %column]", "%lowest")}
          {self.reduce("%top", "maxnumf", "%v")}
          %tops = vector.broadcast %top : f32 to {self.vector}
          %below = arith.subf %v, %tops : {self.vector}
          %powers = math.exp %below : {self.vector}
          {self.reduce("%total", "add", "%powers", "%more_partials")}
          %totals = vector.broadcast %total : f32 to {self.vector}
          %r = arith.divf %powers, %totals : {self.vector}
          {self.write("%r", "%y[%block, %column]")}""",
        )

    def scan(self) -> tuple[str, str]:
        shared = f"memref<8xi32, {_SHARED}>"
        steps = "".join(
            f"""%up{i}, %ok{i} = gpu.shuffle up %s{i}, %d{i}, %width : i32
              %add{i} = arith.select %ok{i}, %up{i}, %zero : i32
              %s{i + 1} = arith.addi %s{i}, %add{i} : i32\n"""
            for i in range(5)
        )
        return (
            f"%x: {self.matrix}, %y: {self.matrix}",
            f"""
          {self.read("%v", "%x[%block, %column]")}
          %e:4 = vector.to_elements %v : {self.vector}
          %two = arith.addi %e#0, %e#1 : i32
          %three = arith.addi %two, %e#2 : i32
          %s0 = arith.addi %three, %e#3 : i32
          {steps}
          %lane = gpu.lane_id
          %c31 = arith.constant 31 : index
          %is_last = arith.cmpi eq, %lane, %c31 : index
          scf.if %is_last {{
            memref.store %s5, %warp_sums[%warp] : {shared}
          }}
          gpu.barrier
          %in_warp = arith.subi %s5, %s0 : i32
          %c1 = arith.constant 1 : index
          %before = scf.for %k = %c0 to %warp step %c1 iter_args(%sum = %in_warp) -> i32 {{
            %part = memref.load %warp_sums[%k] : {shared}
            %more = arith.addi %sum, %part : i32
            scf.yield %more : i32
          }}
          %own = vector.from_elements %e#0, %two, %three, %s0 : {self.vector}
          %carry = vector.broadcast %before : i32 to {self.vector}
          %r = arith.addi %own, %carry : {self.vector}
          {self.write("%r", "%y[%block, %column]")}""",
        )

    def spell(self) -> str:
        parameters, body = getattr(self, self.name)()
        buffers = {"%partials": "f32", "%more_partials": "f32", "%warp_sums": "i32"}
        shared = ", ".join(
            f"{b}: memref<8x{t}, {_SHARED}>" for b, t in buffers.items() if b in body
        )
        distances = "\n".join(f"%d{i} = arith.constant {1 << i} : i32" for i in range(5))
        return f"""gpu.func @{self.name}{"_tuned" * self.is_tuned}({parameters}) workgroup({shared}) kernel {{
          %c0 = arith.constant 0 : index
          %c32 = arith.constant 32 : index
          %width = arith.constant 32 : i32
          {distances}
          %zero = arith.constant {"0" if self.element == "i32" else "0.0"} : {self.element}
          %items = arith.constant {self.items} : index
          %per_block = arith.constant {BLOCK} : index
          %block = gpu.block_id x
          %thread = gpu.thread_id x
          %warp = arith.divui %thread, %c32 : index
          %column = arith.muli %thread, %items : index
          %block_start = arith.muli %block, %per_block : index
          %i = arith.addi %block_start, %column : index
          {body}
          gpu.return
        }}\n"""


def make_module() -> str:
    kernels = (_Writer(name, is_tuned).spell() for name in ELEMENTS for is_tuned in (False, True))
    return f"gpu.module @kernels {{\n{''.join(kernels)}}}\n"
