"""Runs a kernel on the emulator, to see whether and how it is stopped."""

import re
import subprocess

from harness import define_constants


def run(
    body,
    *flags,
    threads=32,
    blocks=1,
    cluster=None,
    before="",
    beside="",
    attributes="",
    elements=128,
):
    """%x is the first 128 of 256 elements. The body starts on line 1."""
    clusters = f"clusters in (%c{cluster}, %c1, %c1)" * bool(cluster)
    source = f"""gpu.module @m {{ {beside.replace(chr(10), " ")} \
        gpu.func @k(%x: memref<?xi32>) kernel {attributes} {{ %t = gpu.thread_id x \
        %l = arith.index_cast %t : index to i32 %four = arith.constant 4 : index \
        %at = arith.muli %t, %four : index %sixteen = arith.constant 16 : index \
        %low = arith.cmpi ult, %t, %sixteen : index \
        {define_constants(body).replace(chr(10), " ")}
        gpu.return }} }}
      func.func @main() {{ {
        define_constants(f'''
        %whole = gpu.alloc(%c1024) : memref<?xi8>
        %x = memref.view %whole[%c0][%c{elements}] : memref<?xi8> to memref<?xi32>
        {before}
        gpu.launch_func @m::@k {clusters} blocks in (%c{blocks}, %c1, %c1)
            threads in (%c{threads}, %c1, %c1) args(%x : memref<?xi32>)''')
    }
        return }}"""
    source = f"module attributes {{gpu.container_module}} {{ {source} }}"
    command = ["gmem-runner", "--device=emulator", *flags]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def passes(body, *flags, **options):
    result = run(body, *flags, **options)
    assert result.returncode == 0, result


def faults(pattern, body, *flags, **options):
    result = run(body, *flags, **options)
    assert result.returncode == 1, result
    assert re.search(r"<stdin>:1:\d+: error: .*" + pattern, result.stderr), result.stderr
    assert result.stderr == run(body, *flags, **options).stderr
