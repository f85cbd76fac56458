//===- Canonicalize.cpp - Folders and canonicalizers of warp ops ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::warp;

/// Collectives have effects only to stay in place. Erasing an unused one is
/// safe, since it goes for all lanes at once.
static LogicalResult eraseIfUnused(Operation *op, PatternRewriter &rewriter) {
  if (!op->use_empty())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Shuffles, votes and synchronization
//===----------------------------------------------------------------------===//

LogicalResult ShuffleOp::fold(FoldAdaptor adaptor,
                              SmallVectorImpl<OpFoldResult> &results) {
  // At a distance of zero, a lane reads itself.
  auto distance = dyn_cast_if_present<IntegerAttr>(adaptor.getLane());
  if (getMode() == ShuffleMode::Idx || !distance ||
      distance.getInt() % kWarpSize != 0)
    return failure();
  results.assign({getValue(), BoolAttr::get(getContext(), true)});
  return success();
}

OpFoldResult VoteOp::fold(FoldAdaptor adaptor) {
  auto constant = dyn_cast_if_present<BoolAttr>(adaptor.getPredicate());
  if (!constant)
    return {};
  return BoolAttr::get(getContext(),
                       constant.getValue() ||
                           getQuantifier() == Quantifier::Uniform);
}

OpFoldResult BallotOp::fold(FoldAdaptor adaptor) {
  // A ballot of true stays: it shows which lanes exist.
  auto constant = dyn_cast_if_present<BoolAttr>(adaptor.getPredicate());
  if (!constant || constant.getValue())
    return {};
  return IntegerAttr::get(getType(), 0);
}

LogicalResult ShuffleOp::canonicalize(ShuffleOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

LogicalResult VoteOp::canonicalize(VoteOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

LogicalResult BallotOp::canonicalize(BallotOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

LogicalResult MatchOp::canonicalize(MatchOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

LogicalResult SyncOp::canonicalize(SyncOp op, PatternRewriter &rewriter) {
  auto before = dyn_cast_if_present<SyncOp>(op->getPrevNode());
  bool isRepeated = before && before.getMask() == op.getMask() &&
                    before.getWidth() == op.getWidth() &&
                    getGroup(before) == getGroup(op);
  bool isAlone = !op.getMask() && op.getWidth() == 1;
  if (!isRepeated && !isAlone)
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  if (!op.getOrder() && succeeded(eraseIfUnused(op, rewriter)))
    return success();
  return gmem::canonicalizeRead(op, rewriter);
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  return gmem::canonicalizeAccess(op, nullptr, rewriter);
}

LogicalResult AtomicOp::canonicalize(AtomicOp op, PatternRewriter &rewriter) {
  return gmem::canonicalizeAccess(op, nullptr, rewriter);
}

LogicalResult FinishLoadOp::canonicalize(FinishLoadOp op,
                                         PatternRewriter &rewriter) {
  if (op.getTile().getDefiningOp<LoadOp>())
    return eraseIfUnused(op, rewriter);
  rewriter.replaceOp(op, op.getTile());
  return success();
}

OpFoldResult ExchangeOp::fold(FoldAdaptor adaptor) {
  if (getRanks())
    return {};
  // With one item or one lane the two layouts are the same, and with one value
  // everywhere they look the same.
  if (getType().getDimSize(0) == 1 || getTileLayout().getThreads() == 1 ||
      isa_and_present<SplatElementsAttr>(adaptor.getValue()))
    return getValue();
  auto first = getValue().getDefiningOp<ExchangeOp>();
  if (first && !first.getRanks() && first.getWidth() == getWidth() &&
      getGroup(first) == getGroup(*this) && first.getLayout() != getLayout())
    return first.getValue();
  return {};
}

LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto first = op.getValue().getDefiningOp<TransposeOp>();
  if (!first || first.getLayout() != op.getLayout() ||
      first.getShape()[0] != op.getShape()[1])
    return eraseIfUnused(op, rewriter);
  rewriter.replaceOp(op, first.getValue());
  return success();
}

LogicalResult ExchangeOp::canonicalize(ExchangeOp op,
                                       PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

/// Drops a `valid` that counts all lanes, and flags that start no segment.
template <typename Op>
static LogicalResult canonicalizeCombining(Op op, PatternRewriter &rewriter) {
  auto drop = [&](MutableOperandRange operand) {
    rewriter.modifyOpInPlace(op, [&] { operand.clear(); });
    return success();
  };
  if (op.getValid() && getConstantIntValue(op.getValid()).value_or(0) >=
                           countThreads(op, op.getWidth()))
    return drop(op.getValidMutable());
  if (op.getHead() && matchPattern(op.getHead(), m_Zero()))
    return drop(op.getHeadMutable());
  if (op.getTail() && matchPattern(op.getTail(), m_Zero()))
    return drop(op.getTailMutable());
  return eraseIfUnused(op, rewriter);
}

OpFoldResult ReduceOp::fold(FoldAdaptor) {
  return getWidth() == 1 && !getValid() ? getValue() : OpFoldResult();
}

LogicalResult ReduceOp::canonicalize(ReduceOp op, PatternRewriter &rewriter) {
  return canonicalizeCombining(op, rewriter);
}

LogicalResult ScanOp::canonicalize(ScanOp op, PatternRewriter &rewriter) {
  return canonicalizeCombining(op, rewriter);
}

LogicalResult ReduxOp::canonicalize(ReduxOp op, PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}

LogicalResult ActiveMaskOp::canonicalize(ActiveMaskOp op,
                                         PatternRewriter &rewriter) {
  return eraseIfUnused(op, rewriter);
}
