# What the Python of blocks and clusters refuses, and the switch of the race detector.
# REQUIRES: package
# RUN: env GMEM_CACHE_DIR=%t.cache %python %s

import numpy as np

import gmem
from gmem import block, cluster, warp

matrix = np.zeros((32, 32), np.float32)


def refuses(message, body, blocks=1, **options):
    def kernel(x, body: gmem.constexpr):
        body(x)

    try:
        gmem.jit(**options)(kernel)[blocks, 64](matrix, body)
    except (gmem.Error, ValueError) as error:
        assert message in str(error), error
    else:
        raise AssertionError(message)


def load(x, **options):
    return block.load(x, (0, 0), shape=(32, 32), **options)


refuses("cannot be dealt out evenly to 64 threads", lambda x: block.load(x, (0, 0), shape=(5, 7)))
refuses("each thread has 16 items of this shape, not 4", lambda x: load(x, items=4))
refuses("is a number of rows and one of columns", lambda x: load(x, valid=5))
refuses("give its `shape`", lambda x: block.load(x, (0, 0), 4, valid=(1, 2)))
refuses("needs an array of two dimensions or more", lambda x: block.load(x[0], 0, shape=(8, 8)))
refuses("only a 2-D tile has a transpose", lambda x: block.load(x[0], 0, 2).T)
refuses("at different positions", lambda x: load(x) + load(x, layout="striped"))
refuses("no atomic of a 2-D tile", lambda x: block.atomic("add", x, (0, 0), load(x)))
refuses(
    "an order is for a warp or for a block",
    lambda x: block.load(x[0], 0, layout=warp.order(x[0], 0, 4)),
)
refuses("a staged copy has from 1 to 49152 bytes", lambda x: block.stage(x[0], 0, 20000))
refuses("not from a shared array", lambda x: block.stage(gmem.shared(8, x.dtype), 0, 8))
refuses("index what its wait() gives", lambda x: block.stage(x[0], 0, 8)[0])
refuses("use block.exchange", lambda x: block.store(load(x), x, (0, 0), layout="striped"))
refuses("a cluster has from 1 to 16 blocks", lambda x: None, cluster=17)
refuses("must be whole clusters of (2, 1, 1)", lambda x: cluster.sync(), 3, cluster=2)
refuses("sm_80 lacks; it needs sm_90", lambda x: cluster.sync(), 2, cluster=2, chip="sm_80")
refuses("data race", lambda x: gmem.store(x[0, 0] + 1, x, (0, 0)))


@gmem.jit
def restripe(x):
    block.store(block.exchange(block.load(x, 0, 2), "striped"), x, 0)


flags = np.arange(64) < 32
restripe[1, 32](flags)
assert flags.tolist() == [True, False] * 32


def count(x):
    x[0] += 1


total = np.zeros(1, np.int32)
gmem.jit(check_races=False)(count)[2, 3](total)
assert total[0] == 6
# The names that this module had before it had tiles.
assert block.thread_id is gmem.thread_id and block.block_reduce is gmem.block_reduce
