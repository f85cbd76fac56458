//===- Replay.cpp - An index, as it will be elsewhere ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Replay.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// The result of a branch is repeated as a select.
static SmallVector<Value> getInputs(Value result) {
  auto branch = result.getDefiningOp<scf::IfOp>();
  if (!branch)
    return result.getDefiningOp()->getOperands();
  unsigned number = cast<OpResult>(result).getResultNumber();
  return {branch.getCondition(), branch.thenYield().getOperand(number),
          branch.elseYield().getOperand(number)};
}

bool Replay::add(Value value, unsigned depth) {
  if (!value || !scope.isAncestor(value.getParentRegion()))
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    hasArgument = true;
    return argument.getOwner() == &scope.front() &&
           argument.getArgNumber() < numKnown;
  }
  if (results.contains(value))
    return true;
  Operation *op = value.getDefiningOp();
  if (depth + results.size() >= kMostOps ||
      !(canRepeat(op) || isa<scf::IfOp>(op)) ||
      !llvm::all_of(getInputs(value),
                    [&](Value input) { return add(input, depth + 1); }))
    return false;
  results.insert(value);
  return true;
}

bool Replay::add(ValueRange values) {
  return llvm::all_of(values, [&](Value value) { return add(value, 0); });
}

bool Replay::usesBlock() const {
  return llvm::any_of(results, [](Value result) {
    auto block = result.getDefiningOp<gpu::BlockIdOp>();
    auto global = result.getDefiningOp<gpu::GlobalIdOp>();
    return (block && block.getDimension() == gpu::Dimension::x) ||
           (global && global.getDimension() == gpu::Dimension::x);
  });
}

bool Replay::usesLane() const {
  return llvm::any_of(results, [](Value result) {
    return result.getDefiningOp<gpu::LaneIdOp>();
  });
}

void Replay::build(ImplicitLocOpBuilder &builder, IRMapping &copies,
                   function_ref<Value(Operation *)> replaceId) const {
  for (Value result : results) {
    Operation *op = result.getDefiningOp();
    if (copies.contains(result))
      continue;
    if (isa<scf::IfOp>(op)) {
      auto inputs = llvm::map_to_vector(getInputs(result), [&](Value input) {
        return copies.lookupOrDefault(input);
      });
      copies.map(result, arith::SelectOp::create(builder, inputs[0], inputs[1],
                                                 inputs[2])
                             .getResult());
    } else if (Value other = replaceId ? replaceId(op) : Value()) {
      copies.map(result, other);
    } else {
      builder.clone(*op, copies);
    }
  }
}
