"""Draws kernels of upstream's ops, each with a model of what it must give.

Ops are drawn from their definitions in MLIR, with no regard to what gmem raises.
The model works on Python's own integers and floats, an element at a time.

    scalars   element types, edge values, and the meaning of each arith op
    kernel    values, arrays and the text of one kernel
    compute   arith ops, and vector ops that stay in registers
    masks     every form of mask
    memory    loads, stores, transfers, gathers and atomics
    control   regions and subgroup ops, and whole programs
    devices   runs a kernel on the emulator or a GPU, and compares
"""
