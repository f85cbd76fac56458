//===- WarpDialect.h - The warp dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_IR_WARPDIALECT_H
#define GMEM_DIALECT_WARP_IR_WARPDIALECT_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Hardware.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h.inc"
#include "gmem/Dialect/Warp/IR/WarpEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "gmem/Dialect/Warp/IR/WarpAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "gmem/Dialect/Warp/IR/WarpTypes.h.inc"

namespace mlir::warp {

using gmem::kWarpSize;

/// The most items that a lane may hold of one tile.
constexpr int64_t kMaxItems = 64;

/// The most scalars in a value that is shuffled, matched or combined.
constexpr int64_t kMaxScalars = 1024;

/// Whether lanes can exchange a value of `type`.
bool isMovable(Type type);

/// The block or the cluster that runs `op`, or null for a logical warp.
GroupAttr getGroup(Operation *op);

/// The threads that run `op` together: those of its group, or else `width`.
unsigned countThreads(Operation *op, uint64_t width);

/// What `warp.wait` gives for a `StagedType`.
Type getStagedViewType(Type staged);

/// Refuses a `kind` that cannot combine values of `type`.
LogicalResult verifyKind(Operation *op, Kind kind, Type type);

/// Whether `op` looks along the row of its `warp.rows`.
bool isRowOp(Operation *op);

/// Whether a `warp` op is one instruction, as `-warp-expand` leaves them.
bool isOneInstruction(Operation *op);

/// Stands for the lanes of the warp in the effects of ops where they meet.
struct LanesResource : SideEffects::Resource::Base<LanesResource> {
  StringRef getName() final { return "warp.lanes"; }
};

} // namespace mlir::warp

#include "gmem/Dialect/Warp/IR/WarpInterfaces.h.inc"

#define GET_OP_CLASSES
#include "gmem/Dialect/Warp/IR/WarpOps.h.inc"

#endif // GMEM_DIALECT_WARP_IR_WARPDIALECT_H
