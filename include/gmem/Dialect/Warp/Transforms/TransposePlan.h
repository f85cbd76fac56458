//===- TransposePlan.h - Where a transpose keeps its tile -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H
#define GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"

namespace mlir::warp {

/// How the threads hold the tile on one side of a transpose.
struct TransposeSide {
  unsigned rows, columns;
  TileLayoutAttr layout;
  /// If not zero, the side is *fused* with a load or a store. Each thread then
  /// holds aligned chunks of this many elements, wherever in the row those lie.
  unsigned chunk = 0;
  /// The distance between the rows of one warp of a fused side.
  unsigned spacing = 1;

  /// The lanes that share a row of a fused side.
  unsigned getLanes() const { return columns / chunk; }

  /// Which row comes in the given place, if all threads take their first and so
  /// on. `Number` is an integer, or a `gmem::Int`.
  template <typename Number>
  Number getRow(Number place) const {
    unsigned perWarp = std::max(kWarpSize / getLanes(), 1U);
    Number rest = place / perWarp;
    return (rest / spacing * perWarp + place % perWarp) * spacing +
           rest % spacing;
  }
};

/// The place in shared memory of each element of a tile. Numbers count
/// elements.
struct TransposePlan {
  /// Picks the padding and the spacings with the fewest bank conflicts.
  static TransposePlan get(unsigned elementBytes, TransposeSide from,
                           TransposeSide to);

  template <typename Number>
  Number locate(Number row, Number column) const {
    return row * pitch + row / band * skew + column + column / lineLength * gap;
  }

  unsigned getSize() const {
    return locate(from.rows - 1, from.columns - 1) + 1;
  }

  /// The side that writes the rows, and the one that reads the columns.
  TransposeSide from, to;
  unsigned elementBytes;
  /// A thread's consecutive elements on each side.
  unsigned writeRun, readRun;
  /// What one instruction writes.
  unsigned piece;
  /// The distance between rows, and what is added after each `band` of them.
  unsigned pitch, skew, band;
  /// What is added after each `lineLength` columns.
  unsigned lineLength, gap;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H
