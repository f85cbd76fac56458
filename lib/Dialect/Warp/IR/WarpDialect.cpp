//===- WarpDialect.cpp - The warp dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/IR/WarpDialect.h"

#include "gmem/Dialect/GMem/IR/DialectSupport.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::warp;

#include "gmem/Dialect/Warp/IR/WarpDialect.cpp.inc"
#include "gmem/Dialect/Warp/IR/WarpEnums.cpp.inc"
#include "gmem/Dialect/Warp/IR/WarpInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "gmem/Dialect/Warp/IR/WarpAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "gmem/Dialect/Warp/IR/WarpTypes.cpp.inc"

void WarpDialect::initialize() {
  addTypes<StagedType>();
  addOperations<
#define GET_OP_LIST
#include "gmem/Dialect/Warp/IR/WarpOps.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "gmem/Dialect/Warp/IR/WarpAttrs.cpp.inc"
      >();
  addInterfaces<gmem::AlwaysInlinerInterface,
                gmem::VersionedBytecodeInterface<1>>();
}

Operation *WarpDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

/// A plan can be written by hand, so it is checked like any other input.
static LogicalResult verifyPlan(Operation *op, Attribute value) {
  auto tile = dyn_cast<TileOpInterface>(op);
  auto plan = dyn_cast<PlanAttr>(value);
  if (!tile || !plan)
    return op->emitError("'warp.plan' takes a #warp.plan, on a tile's load, "
                         "store or exchange");
  if (plan.getLayout() != tile.getTileLayout())
    return op->emitOpError("has a plan for another layout; its own is ")
           << tile.getTileLayout();
  if (!tile.allowsStrategy(plan.getStrategy()))
    return op->emitOpError("cannot be moved by strategy '")
           << stringifyEnum(plan.getStrategy())
           << "'; remove 'warp.plan' to have one picked";
  if (plan.getVectorizedIfAligned() &&
      !(isa<StoreOp>(op) && plan.getLayout().isBlocked() &&
        (plan.getStrategy() == Strategy::Shuffle ||
         plan.getStrategy() == Strategy::Transpose)))
    return op->emitOpError("takes 'vectorized_if_aligned' only as a blocked "
                           "store by 'shuffle' or 'transpose'");
  return success();
}

static LogicalResult verifyGroup(Operation *op) {
  GroupAttr group = getGroup(op);
  if (!group ||
      !isa<TileOpInterface, PositionsOp, ReduceOp, ScanOp, SyncOp>(op))
    return op->emitError("'warp.group' takes a #warp.group, on a tile, an "
                         "exchange, a reduction, a scan or a sync");
  auto width = op->getAttrOfType<IntegerAttr>("width");
  auto sync = dyn_cast<SyncOp>(op);
  if ((width && width.getValue() != kWarpSize) ||
      (sync && sync->getNumOperands()))
    return op->emitOpError("takes no width or member mask beside a group");
  if (group.getBlocks() > 1 && isa<TileOpInterface, PositionsOp>(op))
    return op->emitOpError("is for a block at most; give each block of the "
                           "cluster a tile of its own");
  return success();
}

LogicalResult WarpDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  if (attribute.getName() == kGroupAttrName)
    return verifyGroup(op);
  if (attribute.getName() == kScratchAttrName &&
      !(isa<TileOpInterface>(op) && isa<ScratchAttr>(attribute.getValue())))
    return op->emitError("'warp.scratch' takes a #warp.scratch, on a tile's "
                         "load, store or exchange");
  if (attribute.getName() != kPlanAttrName)
    return success();
  // An op's attributes are checked before the op, whose layout is asked for.
  return success(succeeded(op->getName().verifyInvariants(op)) &&
                 succeeded(verifyPlan(op, attribute.getValue())));
}
