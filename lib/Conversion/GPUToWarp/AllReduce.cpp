//===- AllReduce.cpp - Block reductions -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raise.h"

#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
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

/// Combines the first `count` elements of `partials` in every thread.
static Value reducePartials(ImplicitLocOpBuilder &builder,
                            const Combiner &combiner, Value partials, Int count,
                            Int thread, bool hasFullWarps) {
  auto read = [&](Int position) -> Value {
    return memref::LoadOp::create(builder, partials, position.toIndex().get());
  };
  // A few broadcast reads are quicker than five shuffles, and a partial warp
  // may have fewer lanes than there are partial results.
  constexpr int64_t kMostReadInTurn = 8;
  if (hasFullWarps && *count.getConstant() > kMostReadInTurn)
    return reduceWarp(builder, combiner,
                      read((thread % kWarpSize).min(count - 1)),
                      count.toIndex());
  Value one = count.like(1);
  return scf::ForOp::create(
             builder, one, count.get(), one, read(count.like(0)),
             [&](OpBuilder &, Location, Value i, ValueRange sum) {
               scf::YieldOp::create(
                   builder,
                   combiner.apply(builder, sum[0], read({builder, i})));
             })
      .getResult(0);
}

SmallVector<Value> warp::raise(ImplicitLocOpBuilder &builder,
                               gpu::AllReduceOp op) {
  if (!canRaise(op))
    return {};
  Combiner combiner{std::nullopt, &op.getBody()};
  if (op.getOp())
    combiner.kind = symbolizeKind(gpu::stringifyEnum(*op.getOp()));
  Int threads = buildBlockThreads(builder);
  Int thread = buildThreadIndex(builder);
  Int warps = (threads + (kWarpSize - 1)) / kWarpSize;
  bool hasFullWarps = (threads % kWarpSize).isFalse();
  Value valid;
  if (!hasFullWarps)
    valid = (threads - (thread & -int64_t{kWarpSize})).toIndex();
  Value partial = reduceWarp(builder, combiner, op.getValue(), valid);
  if (warps.getConstant() == 1)
    return {partial};

  auto function = op->getParentOfType<FunctionOpInterface>();
  memref::GlobalOp global = declareSharedBuffer(
      function, "partials", warps.getConstant().value_or(kWarpSize),
      op.getType());
  Value partials =
      memref::GetGlobalOp::create(builder, global.getType(), global.getName());
  gmem::buildIf(thread % kWarpSize == 0, [&] {
    memref::StoreOp::create(builder, partial, partials,
                            (thread / kWarpSize).toIndex().get());
  });
  gpu::BarrierOp::create(builder);
  Value result =
      reducePartials(builder, combiner, partials, warps, thread, hasFullWarps);
  // Where the op may run again, its writes must wait for these reads.
  if (!isa<gpu::GPUFuncOp>(*function) || op->getBlock() != &function.front())
    gpu::BarrierOp::create(builder);
  return {result};
}
