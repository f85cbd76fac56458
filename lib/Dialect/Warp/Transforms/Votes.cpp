//===- Votes.cpp - Shuffles, votes, ballots and matches -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The hardware votes and matches over the whole member mask, and numbers lanes
// in the whole warp. These expansions cut the answer down to one logical warp.
//
//   lane of the warp        0 1 2 3 4 5 6 7
//   hardware's ballot       1 0 0 1 0 1 1 0
//   that of lanes 4 to 7    0 1 1 0           masked, and shifted down
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

using namespace mlir;
using namespace mlir::warp;

/// Whether the members may include lanes of other logical warps, which the
/// hardware would count.
template <typename Op>
static bool mayIncludeOtherGroups(Op op) {
  return op.getMask() && op.getWidth() < kWarpSize;
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, ShuffleOp op) {
  Value inRange;
  LogicalWarp lanes(builder, op.getWidth(), op.getMask());
  Value result = lanes.shuffle(op.getMode(), op.getValue(),
                               {builder, op.getLane()}, &inRange);
  return {result, inRange};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, VoteOp op) {
  LogicalWarp lanes(builder, op.getWidth(), op.getMask());
  Int predicate(builder, op.getPredicate());
  if (!mayIncludeOtherGroups(op))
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
  return {LogicalWarp(builder, op.getWidth(), op.getMask())
              .ballot({builder, op.getPredicate()})};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, MatchOp op) {
  LogicalWarp lanes(builder, op.getWidth(), op.getMask());
  Quantifier quantifier =
      mayIncludeOtherGroups(op) ? Quantifier::Any : op.getQuantifier();
  SmallVector<Int> keys = op.getValue().getType().isInteger(64)
                              ? SmallVector<Int>{{builder, op.getValue()}}
                              : packBits(builder, op.getValue());
  Int peers = Int::i32(builder, -1);
  for (Int key : keys)
    peers =
        peers & Int(builder, MatchOp::create(builder, quantifier, key.get(),
                                             lanes.members.get(), kWarpSize));
  peers = lanes.toRanks(peers);
  if (quantifier == op.getQuantifier())
    return {peers};
  return {(peers == lanes.ballot(Int::i1(builder, true)))
              .select(peers, peers.like(0))};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, SyncOp op) {
  LogicalWarp(builder, op.getWidth(), op.getMask()).sync();
  return {};
}
