//===- StageSlots.h - Which staged copies are in use ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_STAGESLOTS_H
#define GMEM_DIALECT_WARP_TRANSFORMS_STAGESLOTS_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::warp {

/// The staged copies of one type in a function. They take turns at *slots* of
/// shared memory.
struct StagePool {
  struct Stage {
    StageOp op;
    /// The copies that may still be used after it. It must spare their slots.
    SmallVector<Value> live;
    /// Whether its slot may have held another copy, and if so whether a thread
    /// may still be reading that.
    bool mayReuse, needsBarrier;
  };

  SmallVector<Stage> stages;
  SmallVector<WaitOp> waits;
  /// All values of the type.
  SmallVector<Value> values;
  unsigned numSlots = 1;
};

/// A thread keeps a bit for each slot.
constexpr unsigned kMaxSlots = 32;

/// Finds the pools, or reports a copy whose uses cannot be followed.
FailureOr<llvm::MapVector<StagedType, StagePool>>
findStagePools(FunctionOpInterface function);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_STAGESLOTS_H
