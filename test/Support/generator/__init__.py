"""Draws a random kernel as MLIR text and, at the same time, as a model in NumPy.

Every thread carries a vector of integers. Each step changes it or stores it, and
reads its bits as the kernel's element type to do so. %x is only read. %y is read
and written, each thread or logical warp within its own slots.
"""
