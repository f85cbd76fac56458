"""Layers of a language model as functions of one row. Each is fast at any length and offset."""

import gmem
from gmem import float32


@gmem.rows
def softmax(x):
    v = x.to(float32)
    e = gmem.exp(v - v.max())
    return (e / e.sum()).to(x.dtype)


@gmem.rows
def rms_norm(x, weight, epsilon=1e-6):
    v = x.to(float32)
    return (v * gmem.rsqrt((v * v).mean() + epsilon) * weight).to(x.dtype)


@gmem.rows
def layer_norm(x, weight, bias, epsilon=1e-5):
    v = x.to(float32)
    v -= v.mean()
    return (v * gmem.rsqrt((v * v).mean() + epsilon) * weight + bias).to(x.dtype)


@gmem.rows
def add_rms_norm(x, residual, weight, epsilon=1e-6):
    """Gives the norm of the sum, and the sum. One row function may call another."""
    total = x + residual
    return rms_norm(total, weight, epsilon), total


@gmem.rows
def cross_entropy(logits, target):
    """`target` has a class for each row, so its last size is 1. The loss is a scalar."""
    v = logits.to(float32)
    top = v.max()
    return gmem.log(gmem.exp(v - top, fast=True).sum()) + top - v[target[0]]


@gmem.rows
def quantize(x):
    """Gives each row as int8, and the scale that brings it back."""
    scale = gmem.maximum(abs(x).max().to(float32), 1e-12) / 127
    return gmem.rint(x * (1 / scale)).to(gmem.int8), scale


@gmem.rows
def softmax_backward(gradient, y):
    g, p = gradient.to(float32), y.to(float32)
    return (p * (g - g.dot(p))).to(y.dtype)


@gmem.rows
def rms_norm_backward(gradient, x, weight, epsilon=1e-6):
    """The gradient of `x`. That of `weight` is a sum over rows, as in layernorm_bwd.py."""
    v, g = x.to(float32), gradient.to(float32) * weight
    scale = gmem.rsqrt((v * v).mean() + epsilon)
    return (scale * (g - v * (scale * scale * (g * v).mean()))).to(x.dtype)


@gmem.rows
def swiglu(gate, up):
    """It has no reduction, so contiguous rows run as one long row."""
    v = gate.to(float32)
    return (v * gmem.sigmoid(v) * up).to(gate.dtype)


if __name__ == "__main__":
    import numpy as np

    for n in (7, 3001):
        a = np.random.default_rng(n).normal(size=(5, n + 1)).astype(np.float32)[:, 1:]
        assert np.allclose(softmax(a), np.exp(a) / np.exp(a).sum(1, keepdims=True), 1e-5, 0)
    print("softmax is right")
