"""Traces a Python function into MLIR."""
