//===- AllReduce.cpp - A reduction over the block -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each warp reduces its own values. The warps then exchange their partial
// results through shared memory, and every thread combines them.
//
//   warp                  0          1          2
//   values                a0..a31    b0..b31    c0..c31
//   warp.reduce           A          B          C         lane 0 writes it
//   shared memory        [A B C]                          then a barrier
//   in every thread       A + B + C
//
//===----------------------------------------------------------------------===//

#include "Raise.h"

#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Int;

static bool canRaise(gpu::AllReduceOp op) {
  Region &body = op.getBody();
  return canCombine(op.getType()) &&
         (body.empty() || (body.hasOneBlock() &&
                           llvm::all_of(llvm::make_pointer_range(body.front()),
                                        isMemoryEffectFree)));
}

static Value reduceWarp(ImplicitLocOpBuilder &builder, const Combiner &combiner,
                        Value value, Value valid) {
  KindAttr kind;
  if (combiner.kind)
    kind = builder.getAttr<KindAttr>(*combiner.kind);
  auto op = ReduceOp::create(builder, value, valid, Value(), Value(), kind);
  if (kind)
    return op;
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&op.getCombiner(), {},
                                    {value.getType(), value.getType()},
                                    {op.getLoc(), op.getLoc()});
  YieldOp::create(builder, combiner.apply(builder, body->getArgument(0),
                                          body->getArgument(1)));
  return op;
}

/// What changes no result that is like `value`. Adding 0 would change -0.
static Value getNeutral(ImplicitLocOpBuilder &builder, const Combiner &combiner,
                        Value value) {
  Value identity = combiner.getIdentity(builder, value.getType());
  return combiner.kind == Kind::Add && isa<FloatType>(value.getType())
             ? builder.createOrFold<arith::NegFOp>(identity)
             : identity;
}

/// Builds one of two values, by a condition that the whole block agrees on.
static Value pick(Int condition, function_ref<Value()> ifTrue,
                  function_ref<Value()> ifFalse) {
  auto wrap = [&](Value value) {
    return SmallVector<Int>{{condition.getBuilder(), value}};
  };
  return gmem::buildIf(
      condition, [&] { return wrap(ifTrue()); },
      [&] { return wrap(ifFalse()); })[0];
}

/// Combines the first `count` elements of `partials` in every thread.
static Value reducePartials(ImplicitLocOpBuilder &builder,
                            const Combiner &combiner, Value partials, Int count,
                            Int thread, Int hasFullWarps) {
  // A few broadcast reads are quicker than five shuffles, and a partial warp
  // may have fewer lanes than there are partial results.
  constexpr int64_t kMostReadInTurn = 8;
  auto read = [&](Int position) -> Value {
    return memref::LoadOp::create(builder, partials, position.toIndex().get());
  };
  auto byShuffles = [&] {
    Int lane = thread % kWarpSize;
    Value own = read(lane.min(count - 1));
    if (!combiner.kind)
      return reduceWarp(builder, combiner, own, count.toIndex());
    // A minimum, for one, is the same with a partial result taken twice.
    if (llvm::is_contained({Kind::Add, Kind::Mul, Kind::Xor}, *combiner.kind))
      own = (lane < count).select(own, getNeutral(builder, combiner, own));
    return reduceWarp(builder, combiner, own, Value());
  };
  auto inLoop = [&]() -> Value {
    Value one = count.like(1);
    return scf::ForOp::create(
               builder, one, count.get(), one, read(count.like(0)),
               [&](OpBuilder &, Location, Value i, ValueRange sum) {
                 scf::YieldOp::create(
                     builder,
                     combiner.apply(builder, sum[0], read({builder, i})));
               })
        .getResult(0);
  };
  // A loop of unknown length would spend longer on its counter than on these.
  auto readUpTo = [&](int64_t most) {
    Value sum = read(count.like(0));
    for (int64_t i = 1; i < most; ++i)
      sum = (count > i).select(
          combiner.apply(builder, sum, read(count.like(i))), sum);
    return sum;
  };
  auto unrolled = [&] {
    return pick(
        count > kMostReadInTurn / 2, [&] { return readUpTo(kMostReadInTurn); },
        [&] { return readUpTo(kMostReadInTurn / 2); });
  };
  return pick(
      count > kMostReadInTurn,
      [&] { return pick(hasFullWarps, byShuffles, inLoop); },
      [&] {
        return combiner.kind && !count.getConstant() ? unrolled() : inLoop();
      });
}

SmallVector<Value> warp::raise(ImplicitLocOpBuilder &builder,
                               gpu::AllReduceOp op) {
  if (!canRaise(op))
    return {};
  Combiner combiner{std::nullopt, &op.getBody()};
  if (op.getOp())
    combiner.kind = symbolizeKind(gpu::stringifyEnum(*op.getOp()));
  ThreadBlock block(builder);
  Int warps = (block.size + (kWarpSize - 1)) / kWarpSize;
  Int hasFullWarps = block.size % kWarpSize == 0;
  Value partial = pick(
      hasFullWarps,
      [&] { return reduceWarp(builder, combiner, op.getValue(), Value()); },
      [&] {
        Int rest = block.size - (block.rank & -int64_t{kWarpSize});
        return reduceWarp(builder, combiner, op.getValue(), rest.toIndex());
      });
  if (warps.getConstant() == 1)
    return {partial};

  auto function = op->getParentOfType<FunctionOpInterface>();
  memref::GlobalOp global = declareSharedBuffer(
      function, "partials", warps.getConstant().value_or(kWarpSize),
      op.getType());
  Value partials =
      memref::GetGlobalOp::create(builder, global.getType(), global.getName());
  Value result = block.exchange(
      [&] {
        gmem::buildIf(block.rank % kWarpSize == 0, [&] {
          memref::StoreOp::create(builder, partial, partials,
                                  (block.rank / kWarpSize).toIndex().get());
        });
      },
      [&] {
        return reducePartials(builder, combiner, partials, warps, block.rank,
                              hasFullWarps);
      });
  // Where the op may run again, its writes must wait for these reads.
  if (!isa<gpu::GPUFuncOp>(*function) || op->getBlock() != &function.front())
    block.sync();
  return {result};
}
