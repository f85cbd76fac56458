//===- Layouts2D.h - Who really holds what of a 2-D tile --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_LAYOUTS2D_H
#define GMEM_DIALECT_WARP_TRANSFORMS_LAYOUTS2D_H

#include "gmem/Analysis/Uniformity.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::warp {

/// Picks the layout in which the threads really hold each 2-D tile.
class Layouts2D {
public:
  explicit Layouts2D(ArrayRef<Operation *> ops);

  TileLayoutAttr get(Operation *op, bool ofResult) const {
    return picked.at({op, ofResult}).layout;
  }

  /// If the layout is free, and only one other 2-D op has to do with the value:
  /// that op.
  Operation *getPartner(Operation *op, bool ofResult) const {
    return picked.at({op, ofResult}).partner;
  }

  /// Whether all items of a vector are known to be the same, in all threads.
  bool isSplat(Value value);

private:
  /// Joins `start` with all values whose items must line up with its own.
  void explore(Value start);

  llvm::EquivalenceClasses<Value> classes;
  DenseSet<Value> explored;
  gmem::Uniformity uniformity;
  /// Values whose order something can see.
  SmallVector<Value> exposed;

  struct Pick {
    TileLayoutAttr layout;
    Operation *partner = nullptr;
  };
  DenseMap<std::pair<Operation *, int>, Pick> picked;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_LAYOUTS2D_H
