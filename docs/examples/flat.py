"""For the examples that take an array of several dimensions as one long row."""


def is_contiguous(array):
    """Whether `array.reshape(-1)` is sure to be a view, in PyTorch, CuPy or NumPy."""
    return array.is_contiguous() if hasattr(array, "is_contiguous") else array.flags.c_contiguous
