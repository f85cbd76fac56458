//===- GPUToWarp.cpp - Raising gpu collectives ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass replaces the collectives of the `gpu` dialect by `warp` ops, which
// the emulator can check:
//
//   gpu.shuffle, rotate, subgroup_broadcast     warp.shuffle
//   gpu.subgroup_reduce                         see SubgroupReduce.cpp
//   gpu.all_reduce                              see AllReduce.cpp
//   gpu.subgroup_id, num_subgroups, ...         arithmetic on thread ids
//
//===----------------------------------------------------------------------===//

#include "Raise.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTGPUTOWARPPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;
using Results = SmallVector<Value>;

/// Here `width` counts the first lanes of the warp, and need not be a constant
/// or a power of two.
static Results raiseShuffle(ImplicitLocOpBuilder &builder, gpu::ShuffleOp op) {
  ShuffleMode mode = *symbolizeShuffleMode(gpu::stringifyEnum(op.getMode()));
  Int offset(builder, op.getOffset());
  Int width = Int(builder, op.getWidth()).clamp(0, kWarpSize);
  bool isWhole = width.getConstant() == kWarpSize;
  if (isWhole && llvm::isUInt<5>(offset.getConstant().value_or(-1)))
    return ShuffleOp::create(builder, mode, op.getValue(), offset.get(),
                             Value())
        .getResults();

  Int lane = buildLaneId(builder);
  Int source = offset;
  if (mode == ShuffleMode::Up)
    source = lane - offset;
  else if (mode == ShuffleMode::Down)
    source = lane + offset;
  else if (mode == ShuffleMode::Xor)
    source = lane ^ offset;
  Int takesPart = isWhole ? Int::i1(builder, true) : lane < width;
  Int isValid = takesPart & (source >= 0) & (source < width);
  // A lane past the width may run the op too. Its member mask then holds only
  // itself.
  Int one = width.toI64().like(1);
  Value members = takesPart.select(((one << width.toI64()) - 1).toI32(),
                                   lane.like(1) << lane);
  if (!isWhole || mode != ShuffleMode::Idx)
    source = isValid.select(source, lane);
  return {ShuffleOp::create(builder, ShuffleMode::Idx, op.getValue(),
                            source.get(), members)
              .getResult(),
          isValid};
}

static Results raiseRotate(ImplicitLocOpBuilder &builder, gpu::RotateOp op) {
  if (op.getWidth() > kWarpSize)
    return {};
  Int lane = buildLaneId(builder);
  Value source = lane + op.getOffset();
  return {ShuffleOp::create(builder, ShuffleMode::Idx, op.getValue(), source,
                            Value(), op.getWidth())
              .getResult(),
          lane < op.getWidth()};
}

static Results raiseBroadcast(ImplicitLocOpBuilder &builder,
                              gpu::SubgroupBroadcastOp op,
                              ActiveLanes &active) {
  Value members = active.get(builder, op, /*isUniform=*/false);
  Value lane = op.getLane();
  if (!lane)
    lane = LLVM::CountTrailingZerosOp::create(builder, members, false);
  return {
      ShuffleOp::create(builder, ShuffleMode::Idx, op.getSrc(), lane, members)
          .getResult()};
}

static Results raiseAny(ImplicitLocOpBuilder &builder, Operation *op,
                        ActiveLanes &active) {
  if (op->getNumOperands() && !isMovable(op->getOperand(0).getType()))
    return {};
  return llvm::TypeSwitch<Operation *, Results>(op)
      .Case([&](gpu::AllReduceOp op) { return raise(builder, op); })
      .Case(
          [&](gpu::SubgroupReduceOp op) { return raise(builder, op, active); })
      .Case([&](gpu::ShuffleOp op) { return raiseShuffle(builder, op); })
      .Case([&](gpu::RotateOp op) { return raiseRotate(builder, op); })
      .Case([&](gpu::SubgroupBroadcastOp op) {
        return raiseBroadcast(builder, op, active);
      })
      .Case([&](gpu::SubgroupIdOp) {
        return Results{(buildThreadIndex(builder) / kWarpSize).toIndex()};
      })
      .Case([&](gpu::NumSubgroupsOp) {
        return Results{
            ((buildBlockThreads(builder) + (kWarpSize - 1)) / kWarpSize)
                .toIndex()};
      })
      .Case([&](gpu::SubgroupSizeOp) {
        return Results{Int::i32(builder, kWarpSize).toIndex()};
      })
      .Default(Results());
}

namespace {
struct ConvertGPUToWarpPass
    : gmem::impl::ConvertGPUToWarpPassBase<ConvertGPUToWarpPass> {
  void runOnOperation() override {
    ActiveLanes active;
    if (failed(active.prepare(getOperation())))
      return signalPassFailure();
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      function.walk([&](Operation *op) {
        if (isa_and_present<gpu::GPUDialect>(op->getDialect()) &&
            op->getNumResults())
          ops.push_back(op);
      });
    for (Operation *op : ops) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      // The emulator tells by this name that a barrier is for the whole block.
      if (isa<gpu::AllReduceOp>(op))
        builder.setLoc(
            NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
      Results results = raiseAny(builder, op, active);
      if (results.empty())
        continue;
      op->replaceAllUsesWith(results);
      op->erase();
    }
  }
};
} // namespace
