//===- Replay.cpp - An index, as it will be elsewhere ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Replay.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::warp;

static constexpr unsigned kMostOps = 96;

/// Other dialects have pure ops that depend on the thread that runs them.
static bool canRepeat(Operation *op) {
  static constexpr StringLiteral kComputing[] = {"affine", "arith", "index",
                                                 "memref"};
  return isa<gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp,
             gpu::GlobalIdOp, gpu::LaneIdOp>(op) ||
         (llvm::is_contained(kComputing, op->getName().getDialectNamespace()) &&
          !op->getNumRegions() && isPure(op));
}

bool Replay::add(Value value, unsigned depth) {
  if (!value || !scope.isAncestor(value.getParentRegion()))
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    hasArgument = true;
    return argument.getOwner() == &scope.front() &&
           argument.getArgNumber() < numKnown;
  }
  Operation *op = value.getDefiningOp();
  if (ops.contains(op))
    return true;
  if (depth + ops.size() >= kMostOps || !canRepeat(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return add(operand, depth + 1); }))
    return false;
  ops.insert(op);
  return true;
}

bool Replay::add(ValueRange values) {
  return llvm::all_of(values, [&](Value value) { return add(value, 0); });
}

bool Replay::usesBlock() const {
  return llvm::any_of(ops, [](Operation *op) {
    auto block = dyn_cast<gpu::BlockIdOp>(op);
    auto global = dyn_cast<gpu::GlobalIdOp>(op);
    return (block && block.getDimension() == gpu::Dimension::x) ||
           (global && global.getDimension() == gpu::Dimension::x);
  });
}

bool Replay::usesLane() const {
  return llvm::any_of(ops, llvm::IsaPred<gpu::LaneIdOp>);
}

void Replay::build(ImplicitLocOpBuilder &builder, IRMapping &copies,
                   function_ref<Value(Operation *)> replaceId) const {
  for (Operation *op : ops) {
    if (copies.contains(op->getResult(0)))
      continue;
    if (Value other = replaceId ? replaceId(op) : Value())
      copies.map(op->getResult(0), other);
    else
      builder.clone(*op, copies);
  }
}
