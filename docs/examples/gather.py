"""Gathers rows of a table, for rows of any length and offset."""

import gmem
from rows import Piece, Team


@gmem.jit
def gather_kernel(table, ids, out, team, is_long: gmem.constexpr):
    row = team.row()
    source = gmem.load(ids, row, when=row < len(out))
    for first in range(0, out.shape[1] if is_long else 1, team.span):
        # A misaligned store costs more than a misaligned load.
        piece = Piece(team, out, row, first)
        piece.store(piece.load(table, source), out)


def gather(table, ids, out, lane_bytes=32):
    team = Team.for_rows(table, lane_bytes)
    is_long = table.shape[1] > team.span
    gather_kernel[team.launch_shape(len(out))](table, ids, out, team, is_long)


if __name__ == "__main__":
    import numpy as np

    for n in (1, 50, 300, 9001):
        rng = np.random.default_rng(n)
        a, picks = rng.random((9, n + 1)).astype(np.float16)[:, 1:], rng.integers(0, 9, 5)
        b = np.empty((5, n), np.float16)
        gather(a, picks, b)
        assert np.array_equal(b, a[picks])
    print("gather is right")
