"""Trains a small transformer with gmem's norm, SwiGLU, rotary embedding and cross-entropy.

Each of the four is a `torch.autograd.Function` of a forward and a backward function. The same model
in plain PyTorch is trained beside it. Without a GPU, gmem's part runs on the emulator.
"""

import argparse
import copy
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch import distributed, nn
from torch.nn import functional

import gmem
from gmem import float32

sys.path.append(str(Path(__file__).resolve().parents[1]))
from row_functions import rms_norm, rms_norm_backward, swiglu

VOCABULARY, HEAD, EPSILON = 50257, 16, 1e-6


@gmem.rows
def weight_terms(gradient, x):
    """What each row adds to the gradient of a norm's weight."""
    return gradient * rms_norm(x.to(float32), 1)


@gmem.rows
def swiglu_backward(gradient, gate, up):
    g, v = gradient.to(float32), gate.to(float32)
    s = gmem.sigmoid(v)
    return (g * up * s * (1 + v * (1 - s))).to(gate.dtype), (g * v * s).to(up.dtype)


@gmem.rows
def rotate(first, second, cosine, sine, sign):
    """Turns the pairs that the two halves of a head make. The inverse has the other `sign`."""
    a, b = first * cosine - second * sine * sign, second * cosine + first * sine * sign
    return a.to(first.dtype), b.to(first.dtype)


@gmem.rows
def losses(logits, target):
    v = logits.to(float32)
    top = v.max()
    log_total = gmem.log(gmem.exp(v - top, fast=True).sum()) + top
    return log_total - v[target[0]], log_total


@gmem.rows
def losses_backward(gradient, logits, target, log_total):
    share = gmem.exp(logits.to(float32) - log_total[0], fast=True)
    return (gmem.where(logits.positions == target[0], share - 1, share) * gradient[0]).to(
        logits.dtype
    )


class Norm(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight):
        context.save_for_backward(x, weight)
        return rms_norm(x, weight)

    @staticmethod
    def backward(context, gradient):
        (x, weight), gradient = context.saved_tensors, gradient.contiguous()
        terms = weight_terms(gradient, x).flatten(0, -2)
        return rms_norm_backward(gradient, x, weight), terms.sum(0).to(weight.dtype)


class SwiGLU(torch.autograd.Function):
    @staticmethod
    def forward(context, both):
        context.save_for_backward(both)
        return swiglu(*both.chunk(2, -1))

    @staticmethod
    def backward(context, gradient):
        (both,) = context.saved_tensors
        result = torch.empty_like(both)
        swiglu_backward(gradient.contiguous(), *both.chunk(2, -1), out=result.chunk(2, -1))
        return result


def turn(x, cosine, sine, sign):
    result = torch.empty_like(x, memory_format=torch.contiguous_format)
    rotate(*x.chunk(2, -1), cosine, sine, sign, out=result.chunk(2, -1))
    return result


class Rotary(torch.autograd.Function):
    @staticmethod
    def forward(context, x, cosine, sine):
        context.save_for_backward(cosine, sine)
        return turn(x, cosine, sine, 1)

    @staticmethod
    def backward(context, gradient):
        return turn(gradient.contiguous(), *context.saved_tensors, -1), None, None


class Losses(torch.autograd.Function):
    @staticmethod
    def forward(context, logits, target):
        loss, log_total = losses(logits, target[..., None])
        context.save_for_backward(logits, target, log_total)
        return loss

    @staticmethod
    def backward(context, gradient):
        logits, target, log_total = context.saved_tensors
        columns = (c[..., None] for c in (target, log_total))
        return losses_backward(gradient[..., None], logits, *columns), None


class WithGMem:
    norm, swiglu, rotary, losses = Norm.apply, SwiGLU.apply, Rotary.apply, Losses.apply


class Plain:
    @staticmethod
    def norm(x, weight):
        return functional.rms_norm(x, weight.shape, weight, EPSILON)

    @staticmethod
    def swiglu(both):
        gate, up = both.chunk(2, -1)
        return functional.silu(gate) * up

    @staticmethod
    def rotary(x, cosine, sine):
        a, b = x.chunk(2, -1)
        return torch.cat([a * cosine - b * sine, b * cosine + a * sine], -1).to(x.dtype)

    @staticmethod
    def losses(logits, target):
        return functional.cross_entropy(
            logits.flatten(0, 1).float(), target.flatten(), reduction="none"
        )


class Layer(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.heads = max(hidden // HEAD, 1)
        self.weights = nn.ParameterList(torch.ones(hidden) for _ in range(2))
        self.attend = nn.Linear(hidden, 3 * self.heads * HEAD, bias=False)
        self.merge = nn.Linear(self.heads * HEAD, hidden, bias=False)
        self.widen = nn.Linear(hidden, 6 * hidden, bias=False)
        self.narrow = nn.Linear(3 * hidden, hidden, bias=False)

    def forward(self, x, cosine, sine, ops):
        heads = self.attend(ops.norm(x, self.weights[0])).unflatten(-1, (3, self.heads, HEAD))
        q, k, v = heads.permute(2, 0, 3, 1, 4)
        q, k = ops.rotary(q, cosine, sine), ops.rotary(k, cosine, sine)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.merge(mixed.transpose(1, 2).flatten(2))
        return x + self.narrow(ops.swiglu(self.widen(ops.norm(x, self.weights[1]))))


class Model(nn.Module):
    def __init__(self, hidden, layers):
        super().__init__()
        self.ops = Plain
        self.embed = nn.Embedding(VOCABULARY, hidden)
        self.layers = nn.ModuleList(Layer(hidden) for _ in range(layers))
        self.weight = nn.Parameter(torch.ones(hidden))
        self.guess = nn.Linear(hidden, VOCABULARY, bias=False)

    def forward(self, tokens):
        places, pairs = (
            torch.arange(n, device=tokens.device) for n in (tokens.shape[1] - 1, HEAD // 2)
        )
        angles = places[:, None] * 10000 ** (-2 * pairs / HEAD)
        x, cosine, sine = self.embed(tokens[:, :-1]), angles.cos(), angles.sin()
        for layer in self.layers:
            x = layer(x, cosine, sine, self.ops)
        logits = self.guess(self.ops.norm(x, self.weight))
        return self.ops.losses(logits, tokens[:, 1:]).mean()


def train(model, tokens, options):
    """The loss before each step, and the seconds that the last step took."""
    optimizer, history = torch.optim.SGD(model.parameters(), lr=0.3), []
    if distributed.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    if options.compile:
        model = torch.compile(model, fullgraph=not distributed.is_initialized())
    for _ in range(options.steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = model(tokens)
        loss.backward()
        optimizer.step()
        history.append(loss.item())
    return history, time.perf_counter() - start


def compare(rank, options, meeting):
    if options.processes > 1:
        distributed.init_process_group("gloo", meeting, rank=rank, world_size=options.processes)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    plain = Model(options.hidden, options.layers).to(device)
    own = copy.deepcopy(plain)
    own.ops = WithGMem
    torch.manual_seed(1 + rank)
    tokens = torch.randint(VOCABULARY, (options.batch, options.length + 1), device=device)
    expected, plain_seconds = train(plain, tokens, options)
    actual, seconds = train(own, tokens, options)
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=0)
    for name, parameter in own.named_parameters():
        torch.testing.assert_close(parameter, plain.get_parameter(name), rtol=1e-2, atol=1e-4)
    if rank == 0:
        print("loss:", *(f"{loss:.4f}" for loss in actual), "as in plain PyTorch")
        print(
            f"a step on {device}: {seconds * 1e3:.1f} ms, and {plain_seconds * 1e3:.1f} ms in plain PyTorch"
        )
    if options.processes > 1:
        distributed.destroy_process_group()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"hidden": 37, "layers": 1, "batch": 2, "length": 5, "steps": 3, "processes": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(
            compare, (options, f"file://{folder}/meeting"), options.processes
        )
