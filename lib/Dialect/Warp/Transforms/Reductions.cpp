//===- Reductions.cpp - Reductions and scans by shuffles ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both take log2(W) rounds, at distances 1, 2, 4 and so on. In a reduction each
// lane takes in the partial result of a later lane, and in a scan that of an
// earlier one.
//
//   lane               0       1       2       3
//   reduce, round 1    a+b     b+c     c+d     d
//           round 2    a+b+c+d                        lane 0 gives it to all
//   scan,   round 1    a       a+b     b+c     c+d
//           round 2    a       a+b     a+b+c   a+b+c+d
//
// A lane takes in nothing from outside its *segment*, which `valid`, `head` and
// `tail` bound. A reduction of a whole group by a kind needs no such test. It
// is a butterfly of xor shuffles, or one `redux` where the chip has it.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Feature;

namespace {
/// The lanes whose values combine with this lane's, from `first` to `last`. It
/// is empty, with `last` below `first`, if it starts past `valid`.
class Segment {
public:
  template <typename Op>
  Segment(ImplicitLocOpBuilder &builder, Op op)
      : lanes(builder, op.getWidth(), op.getOperation()),
        combiner{op.getKind(), &op.getCombiner()}, first(Int::i32(builder, 0)),
        last(first.like(lanes.width - 1)) {
    if (op.getHead())
      cutAt(lanes.ballot({builder, op.getHead()}));
    if (op.getTail())
      cutAt(lanes.ballot({builder, op.getTail()}) << 1);
    if (op.getValid())
      last = last.min(
          Int(builder, op.getValid()).clamp(0, lanes.width).toI32() - 1);
  }

  /// `value` if lanes from `first` to `end` exist, or else the identity.
  Int orIdentity(Int end, Int value) const {
    if (!combiner.kind)
      return value;
    return (end >= first)
        .select(value, combiner.getIdentity(lanes.builder, value.getType()));
  }

  /// The `value` of lane `end`. For an empty segment that is before the first,
  /// and a region has no identity to give instead.
  Int readAt(Int end, Int value) const {
    return lanes.shuffle(ShuffleMode::Idx, value,
                         combiner.kind ? end : end.max(0));
  }

  LogicalWarp lanes;
  Combiner combiner;
  Int first, last;

private:
  void cutAt(Int heads);
};
} // namespace

void Segment::cutAt(Int heads) {
  ImplicitLocOpBuilder &builder = lanes.builder;
  Int later = heads.like(-2) << lanes.rank;
  Value below = (heads & ~later) | 1;
  Value above = heads & later;
  first =
      heads.like(31) -
      Int(builder, LLVM::CountLeadingZerosOp::create(builder, below, false));
  last = last.min(
      Int(builder, LLVM::CountTrailingZerosOp::create(builder, above, false)) -
      1);
}

static bool canUseRedux(ReduceOp op, const gmem::Chip &chip) {
  Type element = getElementTypeOrSelf(op.getType());
  // The chip reduces for one logical warp at a time, and shuffles for all.
  if (!op.getKind() || op.getKind() == Kind::Mul || op.getHead() ||
      op.getTail() || op.getWidth() < kWarpSize)
    return false;
  // Padding with an infinity would hide lanes that are all NaN.
  if (element.isF32())
    return chip.has(Feature::ReduxF32) && op.getKind() != Kind::Add &&
           !op.getValid();
  return chip.has(Feature::Redux) && element.isInteger() &&
         element.getIntOrFloatBitWidth() <= 32;
}

static Value reduceByRedux(const Segment &segment, Int value) {
  const LogicalWarp &lanes = segment.lanes;
  Kind kind = *segment.combiner.kind;
  if (segment.last.getConstant() != lanes.width - 1)
    value = (lanes.rank <= segment.last)
                .select(value, segment.combiner.getIdentity(lanes.builder,
                                                            value.getType()));
  SmallVector<Int> elements = gmem::getElements(lanes.builder, value);
  for (Int &element : elements) {
    Type type = element.getType();
    Type word = type.isF32() ? type : lanes.rank.getType();
    bool isSigned = kind == Kind::MinSI || kind == Kind::MaxSI;
    Value wide = isSigned ? element.sext(word) : element.zext(word);
    element = Int(lanes.builder, ReduxOp::create(lanes.builder, kind, wide,
                                                 lanes.members.get()))
                  .zext(type);
  }
  return gmem::fromElements(lanes.builder, value.getType(), elements);
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, ReduceOp op,
                                const gmem::Chip &chip) {
  Segment segment(builder, op);
  const LogicalWarp &lanes = segment.lanes;
  Int value(builder, op.getValue());
  if (canUseRedux(op, chip))
    return {reduceByRedux(segment, value)};

  // Kinds commute, so a butterfly gives every lane the same tree at once.
  if (op.getKind() && segment.last.getConstant() == lanes.width - 1) {
    for (unsigned distance = 1; distance < lanes.width; distance *= 2)
      value = {builder, segment.combiner.apply(
                            builder, value,
                            lanes.shuffle(ShuffleMode::Xor, value,
                                          lanes.rank.like(distance)))};
    return {value};
  }

  for (unsigned distance = 1; distance < lanes.width; distance *= 2) {
    Int wanted = lanes.rank + distance <= segment.last;
    Value later =
        lanes.shuffle(ShuffleMode::Down, value, lanes.rank.like(distance));
    value = segment.combiner.applyIf(wanted, value, later, value);
  }
  return {segment.orIdentity(
      segment.last, lanes.shuffle(ShuffleMode::Idx, value, segment.first))};
}

SmallVector<Value> warp::expand(ImplicitLocOpBuilder &builder, ScanOp op) {
  Segment segment(builder, op);
  const LogicalWarp &lanes = segment.lanes;
  Int value(builder, op.getValue());
  for (unsigned distance = 1; distance < lanes.width; distance *= 2) {
    Int wanted = lanes.rank - distance >= segment.first;
    if (op.getValid())
      wanted = wanted & (lanes.rank <= segment.last);
    Value earlier =
        lanes.shuffle(ShuffleMode::Up, value, lanes.rank.like(distance));
    value = segment.combiner.applyIf(wanted, earlier, value, value);
  }
  Int total =
      segment.orIdentity(segment.last, segment.readAt(segment.last, value));

  // The last lane whose value goes into this lane's result.
  bool isExclusive = op.getMode() == ScanMode::Exclusive;
  Int end = isExclusive ? lanes.rank - 1 : lanes.rank;
  if (op.getValid())
    end = end.min(segment.last);
  bool isOwn = !isExclusive && !op.getValid();
  if (!isOwn)
    value = segment.readAt(end, value);
  if (!op.getInit())
    return {isOwn ? value : segment.orIdentity(end, value), total};
  return {segment.combiner.applyIf(
              isOwn ? Int::i1(builder, true) : end >= segment.first,
              op.getInit(), value, {builder, op.getInit()}),
          total};
}
