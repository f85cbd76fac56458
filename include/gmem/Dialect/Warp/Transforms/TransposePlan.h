//===- TransposePlan.h - Where a transpose keeps its tile -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H
#define GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"

namespace mlir::warp {

/// The place in shared memory of each element of a tile. Numbers count
/// elements.
struct TransposePlan {
  /// Picks the padding with the fewest bank conflicts, for a tile of `rows` x
  /// `columns` that is written in layout `from` and read transposed in `to`.
  static TransposePlan get(unsigned rows, unsigned columns,
                           unsigned elementBytes, TileLayoutAttr from,
                           TileLayoutAttr to);

  /// `Number` is an integer, or a `gmem::Int`.
  template <typename Number>
  Number locate(Number row, Number column) const {
    return row * pitch + row / readRun * skew + column +
           column / lineLength * gap;
  }

  unsigned getSize() const { return locate(rows - 1, columns - 1) + 1; }

  /// The bank conflicts of some of the instructions of the first warps.
  unsigned countConflicts(TileLayoutAttr from, TileLayoutAttr to) const;

  unsigned rows, columns, elementBytes;
  /// A thread's consecutive elements: in a row as it writes them, and in a
  /// column as it reads them.
  unsigned writeRun, readRun;
  /// What one instruction writes.
  unsigned piece;
  /// The distance between rows, and what is added after each `readRun` of them.
  unsigned pitch, skew;
  /// What is added after each `lineLength` columns.
  unsigned lineLength, gap;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_TRANSPOSEPLAN_H
