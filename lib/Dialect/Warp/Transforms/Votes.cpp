//===- Votes.cpp - Shuffles, votes and matches ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

using namespace mlir;
using namespace mlir::warp;

/// Whether the members may include lanes of other logical warps, which the
/// hardware would count.
template <typename Op>
static bool mayHaveStrangers(Op op) {
  return op.getMask() && op.getWidth() < kWarpSize;
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, ShuffleOp op) {
  Value inRange;
  Lanes lanes(builder, op.getWidth(), op.getMask());
  Value result = lanes.shuffle(op.getMode(), op.getValue(),
                               {builder, op.getLane()}, &inRange);
  return {result, inRange};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, VoteOp op) {
  Lanes lanes(builder, op.getWidth(), op.getMask());
  Int predicate(builder, op.getPredicate());
  if (!mayHaveStrangers(op))
    return {VoteOp::create(builder, op.getQuantifier(), predicate.get(),
                           lanes.members.get(), kWarpSize)};
  if (op.getQuantifier() == Quantifier::Any)
    return {lanes.ballot(predicate) != 0};
  Int all = lanes.ballot(~predicate) == 0;
  if (op.getQuantifier() == Quantifier::All)
    return {all};
  return {all | (lanes.ballot(predicate) == 0)};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, BallotOp op) {
  return {Lanes(builder, op.getWidth(), op.getMask())
              .ballot({builder, op.getPredicate()})};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, MatchOp op) {
  Lanes lanes(builder, op.getWidth(), op.getMask());
  Quantifier quantifier =
      mayHaveStrangers(op) ? Quantifier::Any : op.getQuantifier();
  SmallVector<Int> keys = op.getValue().getType().isInteger(64)
                              ? SmallVector<Int>{{builder, op.getValue()}}
                              : packBits(builder, op.getValue());
  Int peers = Int::i32(builder, -1);
  for (Int key : keys)
    peers =
        peers & Int(builder, MatchOp::create(builder, quantifier, key.get(),
                                             lanes.members.get(), kWarpSize));
  peers = lanes.toLogical(peers);
  if (quantifier == op.getQuantifier())
    return {peers};
  return {(peers == lanes.ballot(Int::i1(builder, true)))
              .select(peers, peers.like(0))};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, SyncOp op) {
  Lanes(builder, op.getWidth(), op.getMask()).sync();
  return {};
}
