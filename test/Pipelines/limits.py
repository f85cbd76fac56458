# Each limit is reached, and refused past it, under a cap on time and memory.
# ASan reserves more addresses than the cap allows.
# UNSUPPORTED: sanitized
# RUN: %python %s

import re
import resource
import subprocess


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def access(op, n):
    types = f"memref<?xi8>, vector<{n}xi8>"
    return f"""%v = {op.format("load")} %x[%i] {{alignment = 16}} : {types}
      {op.format("store")} %v, %x[%j] {{alignment = 16}} : {types}"""


def shuffle(n):
    return f"""%v = vector.load %x[%i] : memref<?xi8>, vector<{n}xi8>
      %r, %ok = warp.shuffle xor %v, %n : vector<{n}xi8>
      vector.store %r, %x[%j] : memref<?xi8>, vector<{n}xi8>"""


def upstream(n):
    return f"""%v = vector.insert %b, %big[%i] : i8 into vector<{n}xi8>
      %e = vector.extract %v[%j] : i8 from vector<{n}xi8>
      memref.store %e, %x[%i] : memref<?xi8>"""


def use(memref):
    return f"""memref.store %b, %m[%i] : {memref}  %v = memref.load %m[%j] : {memref}
      memref.store %v, %x[%i] : memref<?xi8>"""


def kernel(body, before="", arguments=""):
    return f"""gpu.module @m {{ {before}
      gpu.func @k(%x: memref<?xi8>, %i: index, %j: index, %n: i32, %b: i8 {arguments}) kernel {{
      {body} gpu.return }} }}"""


def in_space(n, space, value):
    memref = f"memref<{n}xi8, {space}>"
    body = f"%m = memref.get_global @g : {memref} {use(memref)}"
    return kernel(body, f"memref.global @g : {memref} = {value}")


def big(n):
    return kernel(f"%big = vector.broadcast %b : i8 to vector<{n}xi8> {upstream(n)}")


def private(n):
    return kernel(f"%m = memref.alloca() : memref<{n}xi8> {use(f'memref<{n}xi8>')}")


def parameters(n):
    """The kernel's other parameters take 61 bytes."""
    return kernel("", arguments=f", %p: !llvm.array<{n - 61} x i8>")


LIMITS = [
    (4096, "moves more than 4096 elements", lambda n: kernel(access("gmem.{}", n))),
    (64, "items a lane|more than 4096", lambda n: kernel(access("warp.{} blocked", n))),
    (1024, "more than 1024 scalars", lambda n: kernel(shuffle(n))),
    (16384, "more than 16384 elements", big),
    (49152, "static shared memory", lambda n: in_space(n, 3, "uninitialized")),
    (65536, "constant memory", lambda n: in_space(n, 4, "uninitialized")),
    (524288, "private memory", private),
    (32764, "bytes of parameters", parameters),
]


def compile_kernel(source):
    command = ["gmem-opt", "--emit=cubin", "--mlir-disable-threading", "-o", "/dev/null"]
    return subprocess.run(command, input=source, capture_output=True, text=True, preexec_fn=cap)


for limit, message, make in LIMITS:
    result = compile_kernel(make(limit))
    assert result.returncode == 0, (message, result.returncode, result.stderr[:500])
    for size in (limit + 1, 2**31 - 1):
        result = compile_kernel(make(size))
        is_refused = re.match(rf"<stdin>:\d+:\d+: error: .*({message})", result.stderr)
        assert result.returncode == 1 and is_refused, (message, size, result.stderr[:500])
