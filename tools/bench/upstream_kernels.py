"""Kernels in upstream's ops only, for both pipelines.

An ordinary kernel has transfers and `gpu.all_reduce`, and takes any size and address. One tuned by
hand needs whole, aligned vectors, and reduces with shuffles.
"""

from dataclasses import dataclass

#: The kernels that take a vector, and not a matrix of which each block takes a row.
FLAT = ("copy", "saxpy", "sum")
#: Each thread of `sum` reads this many vectors.
SUM_TURNS = 16
_SHARED = "#gpu.address_space<workgroup>"


@dataclass(frozen=True)
class Shape:
    function: str
    element: str
    threads: int
    items: int
    is_tuned: bool = False
    #: Whether the threads loop over their row or vector, or take one step only.
    is_looped: bool = False
    #: Whether the kernel states its block size.
    is_sized: bool = False

    @property
    def span(self) -> int:
        """The elements that a block takes in one step."""
        return self.threads * self.items


class _Writer:
    def __init__(self, shape: Shape) -> None:
        self.shape, self.element, self.warps = shape, shape.element, shape.threads // 32
        self.vector = f"vector<{shape.items}x{self.element}>"
        self.floats = f"vector<{shape.items}xf32>"
        self.line, self.matrix = f"memref<?x{self.element}>", f"memref<?x?x{self.element}>"

    def read(self, result: str, place: str, padding: str = "%zero") -> str:
        types = f"{self.matrix if ',' in place else self.line}, {self.vector}"
        if self.shape.is_tuned:
            return f"{result} = vector.load {place} {{alignment = 16}} : {types}"
        return f"{result} = vector.transfer_read {place}, {padding} : {types}"

    def read_floats(self, result: str, place: str, padding: str = "%zero") -> str:
        if self.element == "f32":
            return self.read(result, place, padding)
        return f"""{self.read(f"{result}_narrow", place, padding)}
          {result} = arith.extf {result}_narrow : {self.vector} to {self.floats}"""

    def write(self, value: str, place: str) -> str:
        memref = self.matrix if "," in place else self.line
        if self.shape.is_tuned:
            return f"vector.store {value}, {place} {{alignment = 16}} : {memref}, {self.vector}"
        return f"vector.transfer_write {value}, {place} : {self.vector}, {memref}"

    def write_floats(self, value: str, place: str) -> str:
        if self.element == "f32":
            return self.write(value, place)
        return f"""{value}_narrow = arith.truncf {value} : {self.floats} to {self.vector}
          {self.write(f"{value}_narrow", place)}"""

    def sweep(self, body: str) -> str:
        """Runs `body` at each of the thread's places, for which it says AT."""
        is_flat = self.shape.function in FLAT
        first, step = ("%i", "%per_grid") if is_flat else ("%column", "%per_block")
        if not self.shape.is_looped:
            return body.replace("AT", first)
        return f"scf.for %at = {first} to %size step {step} {{ {body.replace('AT', '%at')} }}"

    def fold(self, result: str, body: str, value: str, kind: str, start: str) -> str:
        """Reduces over the row the `value` that `body` gives at each place."""
        if not self.shape.is_looped:
            return f"{self.sweep(body)}\n{self.reduce(result, kind, value)}"
        return f"""{result}_start = arith.constant dense<{start}> : {self.floats}
          {result}_own = scf.for %at = %column to %size step %per_block
              iter_args(%so_far = {result}_start) -> {self.floats} {{
            {body.replace("AT", "%at")}
            %more = arith.{"addf" if kind == "add" else kind} %so_far, {value} : {self.floats}
            scf.yield %more : {self.floats}
          }}
          {self.reduce(result, kind, f"{result}_own")}"""

    def again(self, body: str) -> str:
        """What a loop must do again, and a kernel of one step still has."""
        return body * self.shape.is_looped

    def reduce(self, name: str, kind: str, vector: str) -> str:
        text = f"{name}_0 = vector.reduction <{kind}>, {vector} : {self.floats} into f32\n"
        if not self.shape.is_tuned:
            return text + f"{name} = gpu.all_reduce {kind} {name}_0 uniform {{}} : (f32) -> f32"
        op, buffer = ("addf", "%sums") if kind == "add" else (kind, "%tops")
        for i in range(5):
            text += f"""{name}_s{i}, {name}_ok{i} = gpu.shuffle xor {name}_{i}, %d{i}, %width : f32
              {name}_{i + 1} = arith.{op} {name}_{i}, {name}_s{i} : f32\n"""
        shared, parts = f"memref<32xf32, {_SHARED}>", f"vector<{self.warps}xf32>"
        return f"""{text}memref.store {name}_5, {buffer}[%warp] : {shared}
          gpu.barrier
          {name}_all = vector.load {buffer}[%c0] : {shared}, {parts}
          {name} = vector.reduction <{kind}>, {name}_all : {parts} into f32"""

    def copy(self) -> tuple[str, str]:
        body = f"{self.read('%v', '%x[AT]')}\n{self.write('%v', '%y[AT]')}"
        return f"%x: {self.line}, %y: {self.line}", self.sweep(body)

    def saxpy(self) -> tuple[str, str]:
        body = f"""{self.read("%u", "%x[AT]")}
          {self.read("%v", "%y[AT]")}
          %a = arith.constant dense<2.0> : {self.vector}
          %r = vector.fma %a, %u, %v : {self.vector}
          {self.write("%r", "%out[AT]")}"""
        return f"%x: {self.line}, %y: {self.line}, %out: {self.line}", self.sweep(body)

    def sum(self) -> tuple[str, str]:
        return (
            f"%x: {self.line}, %out: memref<?xf32>",
            f"""
          %span = arith.constant {SUM_TURNS * self.shape.span} : index
          %start = arith.muli %block, %span : index
          %first = arith.addi %start, %column : index
          %next = arith.addi %start, %span : index
          %end = arith.minsi %next, %size : index
          %zeros = arith.constant dense<0.0> : {self.floats}
          %own = scf.for %at = %first to %end step %per_block iter_args(%s = %zeros) -> {self.floats} {{
            {self.read_floats("%v", "%x[%at]")}
            %more = arith.addf %s, %v : {self.floats}
            scf.yield %more : {self.floats}
          }}
          {self.reduce("%total", "add", "%own")}
          %is_first = arith.cmpi eq, %thread, %c0 : index
          scf.if %is_first {{
            memref.store %total, %out[%block] : memref<?xf32>
          }}""",
        )

    def gather(self) -> tuple[str, str]:
        body = f"{self.read('%v', '%x[%row, AT]')}\n{self.write('%v', '%y[%block, AT]')}"
        return (
            f"%x: {self.matrix}, %ids: memref<?xindex>, %y: {self.matrix}",
            f"%row = memref.load %ids[%block] : memref<?xindex>\n{self.sweep(body)}",
        )

    def rmsnorm(self) -> tuple[str, str]:
        values = self.read_floats("%v", "%x[%block, AT]")
        weights = self.read_floats("%w", "%weights[AT]")
        squares = f"""{values}
          {weights * (not self.shape.is_looped)}
          %squares = arith.mulf %v, %v : {self.floats}"""
        result = f"""{self.again(f"{values} {weights}")}
          %normed = arith.mulf %v, %scales : {self.floats}
          %r = arith.mulf %normed, %w : {self.floats}
          {self.write_floats("%r", "%y[%block, AT]")}"""
        return (
            f"%x: {self.matrix}, %weights: {self.line}, %y: {self.matrix}",
            f"""
          {self.fold("%total", squares, "%squares", "add", "0.0")}
          %count = arith.index_cast %size : index to i32
          %n = arith.sitofp %count : i32 to f32
          %mean = arith.divf %total, %n : f32
          %epsilon = arith.constant 1.0e-6 : f32
          %padded = arith.addf %mean, %epsilon : f32
          %scale = math.rsqrt %padded : f32
          %scales = vector.broadcast %scale : f32 to {self.floats}
          {self.sweep(result)}""",
        )

    def softmax(self) -> tuple[str, str]:
        values = self.read_floats("%v", "%x[%block, AT]", "%lowest")
        powers = f"""{self.again(values)}
          %below = arith.subf %v, %top_vector : {self.floats}
          %powers = math.exp %below : {self.floats}"""
        result = f"""{self.again(powers)}
          %r = arith.divf %powers, %totals : {self.floats}
          {self.write_floats("%r", "%y[%block, AT]")}"""
        lowest = {"f32": "0xFF800000", "bf16": "0xFF80", "f16": "0xFC00"}
        return (
            f"%x: {self.matrix}, %y: {self.matrix}",
            f"""
          %lowest = arith.constant {lowest[self.element]} : {self.element}
          {self.fold("%top", values, "%v", "maxnumf", lowest["f32"])}
          %top_vector = vector.broadcast %top : f32 to {self.floats}
          {self.fold("%total", powers, "%powers", "add", "0.0")}
          %totals = vector.broadcast %total : f32 to {self.floats}
          {self.sweep(result)}""",
        )

    def scan_step(self, carry: str) -> str:
        """Scans the block's span at `%at`, and leaves the sums of its warps in `%warp_sums`."""
        shared, items = f"memref<32xi32, {_SHARED}>", self.shape.items
        sums = ["%e#0", *(f"%p{i}" for i in range(1, items - 1)), "%s0"]
        own = "\n".join(
            f"{sums[i]} = arith.addi {sums[i - 1]}, %e#{i} : i32" for i in range(1, items)
        )
        steps = "".join(
            f"""%up{i}, %ok{i} = gpu.shuffle up %s{i}, %d{i}, %width : i32
              %add{i} = arith.select %ok{i}, %up{i}, %zero : i32
              %s{i + 1} = arith.addi %s{i}, %add{i} : i32\n"""
            for i in range(5)
        )
        return f"""{self.read("%v", "%x[%block, %at]")}
          %e:{items} = vector.to_elements %v : {self.vector}
          {own}
          {steps}
          %lane = gpu.lane_id
          %c31 = arith.constant 31 : index
          %is_last = arith.cmpi eq, %lane, %c31 : index
          scf.if %is_last {{
            memref.store %s5, %warp_sums[%warp] : {shared}
          }}
          gpu.barrier
          %in_warp = arith.subi %s5, %s0 : i32
          %from = arith.addi %in_warp, {carry} : i32
          {self.add_warp_sums("%before", "%from", "%warp")}
          %own = vector.from_elements {", ".join(sums)} : {self.vector}
          %befores = vector.broadcast %before : i32 to {self.vector}
          %r = arith.addi %own, %befores : {self.vector}
          {self.write("%r", "%y[%block, %at]")}"""

    def add_warp_sums(self, result: str, start: str, count: str) -> str:
        return f"""{result} = scf.for %k = %c0 to {count} step %c1 iter_args(%sum = {start}) -> i32 {{
            %part = memref.load %warp_sums[%k] : memref<32xi32, {_SHARED}>
            %more = arith.addi %sum, %part : i32
            scf.yield %more : i32
          }}"""

    def scan(self) -> tuple[str, str]:
        parameters = f"%x: {self.matrix}, %y: {self.matrix}"
        if not self.shape.is_looped:
            return parameters, self.scan_step("%zero").replace("%at", "%column")
        return (
            parameters,
            f"""%warps = arith.constant {self.warps} : index
          scf.for %base = %c0 to %size step %per_block iter_args(%carry = %zero) -> i32 {{
            %at = arith.addi %base, %column : index
            {self.scan_step("%carry")}
            {self.add_warp_sums("%next", "%carry", "%warps")}
            gpu.barrier
            scf.yield %next : i32
          }}""",
        )


def spell_module(shape: Shape) -> str:
    """A `gpu.module` with the kernel `k`."""
    writer = _Writer(shape)
    parameters, body = getattr(writer, shape.function)()
    buffers = {"%sums": "f32", "%tops": "f32", "%warp_sums": "i32"}
    shared = [f"{b}: memref<32x{t}, {_SHARED}>" for b, t in buffers.items() if f"{b}[" in body]
    distances = "\n".join(f"%d{i} = arith.constant {1 << i} : i32" for i in range(5))
    size = f"attributes {{known_block_size = array<i32: {shape.threads}, 1, 1>}}" * shape.is_sized
    last = f"%c0 : {writer.line}" if shape.function in FLAT else f"%c1 : {writer.matrix}"
    return f"""gpu.module @m {{
        gpu.func @k({parameters}) workgroup({", ".join(shared)}) kernel {size} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c32 = arith.constant 32 : index
          %width = arith.constant 32 : i32
          {distances}
          %zero = arith.constant {"0" if shape.element == "i32" else "0.0"} : {shape.element}
          %items = arith.constant {shape.items} : index
          %per_block = arith.constant {shape.span} : index
          %size = memref.dim %x, {last}
          %block = gpu.block_id x
          %blocks = gpu.grid_dim x
          %thread = gpu.thread_id x
          %warp = arith.divui %thread, %c32 : index
          %column = arith.muli %thread, %items : index
          %block_start = arith.muli %block, %per_block : index
          %i = arith.addi %block_start, %column : index
          %per_grid = arith.muli %blocks, %per_block : index
          {body}
          gpu.return
        }}
      }}\n"""
