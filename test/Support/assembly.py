"""Compiles the body of a kernel to PTX that ptxas takes, and reads it."""

import re
import subprocess

from harness import BYTES, define_constants

MEMORY = r"(?:@%p\d+ )?((?:ld|st|prefetch)\.(?:volatile\.|\w+\.\w+\.)?global\S*)"


def ptx(body, chip="sm_90", *flags, attributes=""):
    """Each memref is named for its element type, and its own type is filled in."""
    arrays = ", ".join(f"%{t}s: memref<?x{t}>" for t in BYTES)
    body = re.sub(r"%(\w+)s(\[.*) : ", r"%\1s\2 : memref<?x\1>, ", body)
    source = f"""gpu.module @m {{ gpu.func @k({arrays}, %at: index, %n: index, %p: i1,
        %a: i32, %b: i32, %x: f32, %y: f32) kernel {attributes} {{
        {define_constants(body)}
        gpu.return }} }}"""
    command = ["gmem-opt", f"--chip={chip}", *flags]
    subprocess.run(
        [*command, "--emit=cubin", "-o", "/dev/null"],
        input=source,
        text=True,
        check=True,
        stderr=subprocess.PIPE,
    )
    return subprocess.check_output([*command, "--emit=ptx"], input=source, text=True)


def copy(element, length, options, *rest, op="gmem.{} ", store=None, **more):
    vector = f"vector<{length}x{element}>"
    return ptx(
        f"""%v = {op.format("load")} %{element}s[%at] {options} : {vector}
        {op.format("store")} %v, %{element}s[%n] {options if store is None else store} : {vector}""",
        *rest,
        **more,
    )


def loads(text):
    return [name for name in re.findall(MEMORY, text) if name.startswith("ld")]


def stores(text):
    return [name for name in re.findall(MEMORY, text) if name.startswith("st")]


def count_bytes(names):
    shapes = (re.search(r"(?:\.v(\d))?\.[bus](\d+)$", name).groups(1) for name in names)
    return sum(int(count) * int(bits) // 8 for count, bits in shapes)


def keep(value, element):
    return f"\ngmem.store {value}, %{element}s[%n] : {element}"
