//===- WarpToNVVM.cpp - One-instruction warp ops to NVVM ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Host/EmulatorInterface.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTWARPTONVVMPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::warp;

static Type getFlaggedWordType(Builder &builder) {
  return LLVM::LLVMStructType::getLiteral(
      builder.getContext(), {builder.getI32Type(), builder.getI1Type()});
}

static LogicalResult convertShuffle(ShuffleOp op, PatternRewriter &rewriter) {
  if (!isOneInstruction(op))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  NVVM::ShflKind kind = NVVM::symbolizeShflKind(stringifyEnum(op.getMode()))
                            .value_or(NVVM::ShflKind::bfly);
  auto width = static_cast<int64_t>(op.getWidth());
  // Bits 8 to 12 of the control word mask the lane bits that name a logical
  // warp. Bits 0 to 4 are its last lane, or its first for a shuffle up.
  Value control = LLVM::ConstantOp::create(
      builder, builder.getI32Type(),
      ((kWarpSize - width) << 8) |
          (op.getMode() == ShuffleMode::Up ? 0 : width - 1));
  // Workaround (ptxas 13.0): `shfl.sync` should read only five bits of its lane
  // operand, but ptxas uses all bits of an immediate. So mask it.
  Value lane = LLVM::AndOp::create(
      builder, op.getLane(),
      LLVM::ConstantOp::create(builder, builder.getI32Type(), kWarpSize - 1));
  bool needsFlag = !op.getInRange().use_empty();
  Value result = NVVM::ShflOp::create(
      builder, needsFlag ? getFlaggedWordType(builder) : builder.getI32Type(),
      op.getMask(), op.getValue(), lane, control, kind,
      needsFlag ? builder.getUnitAttr() : UnitAttr());
  if (needsFlag)
    rewriter.replaceOp(op, {LLVM::ExtractValueOp::create(builder, result, 0),
                            LLVM::ExtractValueOp::create(builder, result, 1)});
  else
    rewriter.replaceOp(
        op, {result, LLVM::PoisonOp::create(builder, builder.getI1Type())});
  return success();
}

static LogicalResult convertVote(VoteOp op, PatternRewriter &rewriter) {
  if (!isOneInstruction(op))
    return failure();
  rewriter.replaceOpWithNewOp<NVVM::VoteSyncOp>(
      op, op.getType(), op.getMask(), op.getPredicate(),
      NVVM::symbolizeVoteSyncKind(stringifyEnum(op.getQuantifier()))
          .value_or(NVVM::VoteSyncKind::uni));
  return success();
}

static LogicalResult convertBallot(BallotOp op, PatternRewriter &rewriter) {
  if (!isOneInstruction(op))
    return failure();
  rewriter.replaceOpWithNewOp<NVVM::VoteSyncOp>(op, op.getType(), op.getMask(),
                                                op.getPredicate(),
                                                NVVM::VoteSyncKind::ballot);
  return success();
}

static LogicalResult convertMatch(MatchOp op, PatternRewriter &rewriter) {
  if (!isOneInstruction(op))
    return failure();
  bool isAll = op.getQuantifier() == Quantifier::All;
  Value peers = NVVM::MatchSyncOp::create(
      rewriter, op.getLoc(),
      isAll ? getFlaggedWordType(rewriter) : op.getType(), op.getMask(),
      op.getValue(),
      isAll ? NVVM::MatchSyncKind::all : NVVM::MatchSyncKind::any);
  if (isAll)
    peers = LLVM::ExtractValueOp::create(rewriter, op.getLoc(), peers, 0);
  rewriter.replaceOp(op, peers);
  return success();
}

static NVVM::ReduxKind getReduxKind(Kind kind) {
  switch (kind) {
  case Kind::MinSI:
    return NVVM::ReduxKind::MIN;
  case Kind::MaxSI:
    return NVVM::ReduxKind::MAX;
  case Kind::MinUI:
    return NVVM::ReduxKind::UMIN;
  case Kind::MaxUI:
    return NVVM::ReduxKind::UMAX;
  case Kind::MinNumF:
  case Kind::MinimumF:
    return NVVM::ReduxKind::FMIN;
  case Kind::MaxNumF:
  case Kind::MaximumF:
    return NVVM::ReduxKind::FMAX;
  default:
    return *NVVM::symbolizeReduxKind(stringifyEnum(kind));
  }
}

static LogicalResult convertRedux(ReduxOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<NVVM::ReduxOp>(
      op, op.getType(), op.getValue(), getReduxKind(op.getKind()), op.getMask(),
      /*abs=*/false,
      /*nan=*/op.getKind() == Kind::MinimumF || op.getKind() == Kind::MaximumF);
  return success();
}

static LogicalResult convertSync(SyncOp op, PatternRewriter &rewriter) {
  if (!isOneInstruction(op))
    return failure();
  rewriter.replaceOpWithNewOp<NVVM::SyncWarpOp>(op, op.getMask());
  return success();
}

static LogicalResult convertActiveMask(ActiveMaskOp op,
                                       PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
      op, op.getType(), rewriter.getStringAttr(gmem::emulator::kActiveMask),
      ValueRange());
  return success();
}

void gmem::populateWarpToNVVMPatterns(RewritePatternSet &patterns) {
  patterns.add(convertShuffle)
      .add(convertVote)
      .add(convertBallot)
      .add(convertMatch)
      .add(convertRedux)
      .add(convertSync)
      .add(convertActiveMask);
}

LogicalResult gmem::checkWarpInstructions(Operation *root) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([](Operation *op)
                                                          -> WalkResult {
    if (isa_and_present<WarpDialect>(op->getDialect()) && !isOneInstruction(op))
      return op->emitOpError("is not one instruction; run -warp-expand first");
    auto redux = dyn_cast<ReduxOp>(op);
    if (!redux)
      return WalkResult::advance();
    return requireFeature(op, redux.getType().isF32() ? Feature::ReduxF32
                                                      : Feature::Redux);
  });
  return failure(result.wasInterrupted());
}

namespace {
struct ConvertWarpToNVVMPass
    : gmem::impl::ConvertWarpToNVVMPassBase<ConvertWarpToNVVMPass> {
  /// The PTX version is written on the enclosing `gpu.module`.
  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(gmem::checkWarpInstructions(getOperation())))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    gmem::populateWarpToNVVMPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
