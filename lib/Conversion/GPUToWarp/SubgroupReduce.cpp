//===- SubgroupReduce.cpp - gpu.subgroup_reduce ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `gpu.subgroup_reduce` combines the lanes of each *cluster*, which is `size`
// lanes that lie `stride` apart:
//
//   lane                  0 1 2 3 4 5 6 7
//   size 4, stride 1      a a a a b b b b
//   size 2, stride 2      a b a b c d c d
//
// If all lanes of a cluster come to the op, they reduce in a tree: by
// `warp.reduce` if they are adjacent, and otherwise by butterfly shuffles. If
// some are missing, a loop reads the others one after another.
//
//===----------------------------------------------------------------------===//

#include "Raise.h"

#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

bool warp::canCombine(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  Type element = getElementTypeOrSelf(type);
  if (vector && (vector.isScalable() || vector.getNumElements() > kMaxScalars))
    return false;
  return isa<FloatType>(element) ? gmem::getElementBytes(element) > 1
                                 : element.isSignlessInteger();
}

/// Combines the values of the lanes of `members` one after another.
static Value reduceInTurn(ImplicitLocOpBuilder &builder,
                          const Combiner &combiner, Value value, Int members) {
  auto readLowest = [&](Value lanes) {
    Value lane = LLVM::CountTrailingZerosOp::create(builder, lanes, false);
    return ShuffleOp::create(builder, ShuffleMode::Idx, value, lane,
                             members.get())
        .getResult();
  };
  auto dropLowest = [&](Int lanes) -> Value { return lanes & (lanes - 1); };
  SmallVector<Value> start{readLowest(members), dropLowest(members)};
  return scf::WhileOp::create(
             builder, ValueRange(start).getTypes(), start,
             [&](OpBuilder &, Location, ValueRange state) {
               scf::ConditionOp::create(
                   builder, (Int(builder, state[1]) != 0).get(), state);
             },
             [&](OpBuilder &, Location, ValueRange state) {
               Value sum =
                   combiner.apply(builder, state[0], readLowest(state[1]));
               scf::YieldOp::create(
                   builder, ValueRange{sum, dropLowest({builder, state[1]})});
             })
      .getResult(0);
}

SmallVector<Value> warp::raise(ImplicitLocOpBuilder &builder,
                               gpu::SubgroupReduceOp op, ActiveLanes &active) {
  uint64_t size = op.getClusterSize().value_or(kWarpSize);
  uint64_t stride = op.getClusterStride();
  if (!canCombine(op.getType()) || size * stride > kWarpSize)
    return {};
  Combiner combiner{symbolizeKind(gpu::stringifyEnum(op.getOp())), nullptr};
  uint32_t pattern = 0;
  for (uint64_t i = 0; i < size; ++i)
    pattern |= 1U << (i * stride);
  Int lane = buildLaneId(builder);
  Int cluster = lane.like(pattern)
                << (lane &
                    static_cast<int64_t>(~((size - 1) * stride) % kWarpSize));
  Int members = active.get(builder, op, op.getUniform()) & cluster;

  auto reduceAll = [&] {
    Value value = op.getValue();
    if (stride == 1)
      value = ReduceOp::create(builder, value, Value(), Value(), Value(),
                               builder.getAttr<KindAttr>(*combiner.kind), size);
    for (uint64_t step = stride; stride > 1 && step < size * stride;
         step *= 2) {
      Value distance = lane.like(static_cast<int64_t>(step));
      value = combiner.apply(builder, value,
                             ShuffleOp::create(builder, ShuffleMode::Xor, value,
                                               distance, cluster.get())
                                 .getResult());
    }
    return SmallVector<Int>{{builder, value}};
  };
  return {gmem::buildIf(members == cluster, reduceAll, [&] {
    return SmallVector<Int>{
        {builder, reduceInTurn(builder, combiner, op.getValue(), members)}};
  })[0]};
}
