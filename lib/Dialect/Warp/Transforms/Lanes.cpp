//===- Lanes.cpp - A logical warp, seen from one lane ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lanes.h"

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::warp;

Lanes::Lanes(ImplicitLocOpBuilder &builder, unsigned width, Value mask)
    : builder(builder), width(width) {
  Int hardware = buildLaneId(builder);
  lane = width == kWarpSize ? hardware : hardware & (width - 1);
  first = hardware & (kWarpSize - width);
  own = lane.like(llvm::maskTrailingOnes<uint32_t>(width)) << first;
  members = mask ? Int(builder, mask) : own;
}

Int Lanes::shuffle(ShuffleMode mode, Value value, Int operand,
                   Value *inRange) const {
  SmallVector<Int> words = packBits(builder, value);
  for (Int &word : words) {
    auto op = ShuffleOp::create(builder, mode, word.get(), operand.get(),
                                members.get(), width);
    word = Int(builder, op.getResult());
    if (inRange)
      *inRange = op.getInRange();
  }
  return {builder, unpackBits(words, value.getType())};
}

Words Lanes::readLane(const Words &words, Int source) const {
  Words result = words.cleaned();
  for (Int &word : result.registers)
    word = shuffle(ShuffleMode::Idx, word, source);
  return result;
}

Int Lanes::ballot(Int predicate) const {
  return toLogical({builder, BallotOp::create(builder, predicate.get(),
                                              members.get(), kWarpSize)});
}

void Lanes::sync() const { SyncOp::create(builder, members.get(), kWarpSize); }
