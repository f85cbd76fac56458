//===- Shares.h - How threads divide a tile -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_SHARES_H
#define GMEM_LIB_TRANSFORMS_SHARES_H

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::gmem {

/// The threads along one axis of a block divide `extent` positions evenly. A
/// thread's *share* is the `count` of them from `offset` on.
struct Share {
  Value thread, extent;
  affine::AffineApplyOp offset;
  affine::AffineMaxOp count;
  /// The longest share that any block has.
  int64_t longest;
};

/// The shares of `kernel` that could be cut in any other way, if its memrefs
/// share no byte. Each position's work must be the same whichever thread has
/// it, and need no other position's. `owners` gets those memrefs, and whether
/// each is written.
SmallVector<Share> findFreeShares(gpu::GPUFuncOp kernel,
                                  llvm::MapVector<Value, bool> &owners);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_SHARES_H
