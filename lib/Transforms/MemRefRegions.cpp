//===- MemRefRegions.cpp - Scopes and generic atomics ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `memref.alloca_scope` and `memref.generic_atomic_rmw` have a region that must
// stay one block, so an `scf` op inside it could not be lowered to branches.
// These patterns remove the two ops first:
//
//   alloca_scope { body }          stacksave; body; stackrestore
//
//   generic_atomic_rmw { body }    old = load
//                                  do (old, swapped) = cmpxchg(old, body(old))
//                                  while (!swapped)
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/MemorySpace.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Int.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::gmem;

static LogicalResult inlineScope(memref::AllocaScopeOp op,
                                 PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Block &body = op.getBodyRegion().front();
  Operation *end = body.getTerminator();
  if (op.walk([](memref::AllocaOp) {
          return WalkResult::interrupt();
        }).wasInterrupted()) {
    Value top = LLVM::StackSaveOp::create(
        builder, builder.getType<LLVM::LLVMPointerType>());
    builder.setInsertionPoint(end);
    LLVM::StackRestoreOp::create(builder, top);
  }
  rewriter.inlineBlockBefore(&body, op);
  rewriter.replaceOp(op, end->getOperands());
  rewriter.eraseOp(end);
  return success();
}

/// No instruction multiplies in memory, so it is a compare-and-swap loop.
static LogicalResult expandAtomicProduct(memref::AtomicRMWOp op,
                                         PatternRewriter &rewriter) {
  if (op.getKind() != arith::AtomicRMWKind::mulf &&
      op.getKind() != arith::AtomicRMWKind::muli)
    return failure();
  auto loop = memref::GenericAtomicRMWOp::create(
      rewriter, op.getLoc(), op.getMemref(), op.getIndices());
  rewriter.setInsertionPointToEnd(loop.getBody());
  memref::AtomicYieldOp::create(
      rewriter, op.getLoc(),
      arith::getReductionOp(op.getKind(), rewriter, op.getLoc(),
                            loop.getCurrentValue(), op.getValue()));
  rewriter.replaceOp(op, loop);
  return success();
}

static Value buildPointer(ImplicitLocOpBuilder &builder,
                          TypedValue<MemRefType> base, ValueRange indices) {
  auto wide = [&](Value value) { return Int(builder, value).toI64(); };
  auto metadata = memref::ExtractStridedMetadataOp::create(builder, base);
  Int position = wide(metadata.getOffset());
  for (auto [index, stride] : llvm::zip(indices, metadata.getStrides()))
    position = position + wide(index) * wide(stride);
  Int start = wide(memref::ExtractAlignedPointerAsIndexOp::create(
      builder, metadata.getBaseBuffer()));
  Value address =
      start + position * getElementBytes(base.getType().getElementType());
  return LLVM::IntToPtrOp::create(
      builder,
      builder.getType<LLVM::LLVMPointerType>(
          static_cast<unsigned>(getSpace(base.getType()))),
      address);
}

/// The same bits in another type of the same size.
static Value reinterpret(ImplicitLocOpBuilder &builder, Value value,
                         Type type) {
  if (type.isIndex() || value.getType().isIndex())
    return Int(builder, value).sext(type);
  return builder.createOrFold<arith::BitcastOp>(type, value);
}

/// Workaround (MLIR 22.1): the conversion of `memref.generic_atomic_rmw` fails
/// on floats, and on a body whose result is defined outside it. This builds the
/// compare-and-swap loop on the element's bits instead.
static LogicalResult expandGenericAtomic(memref::GenericAtomicRMWOp op,
                                         PatternRewriter &rewriter) {
  Type type = op.getResult().getType();
  unsigned bytes = getElementBytes(type);
  if (!bytes || !op.getMemRefType().isStrided())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Type bits = builder.getIntegerType(8 * bytes);
  Value pointer = buildPointer(builder, op.getMemref(), op.getIndices());
  Value guess =
      LLVM::LoadOp::create(builder, bits, pointer, bytes, /*isVolatile=*/true);

  auto attempt = [&](OpBuilder &, Location, ValueRange expected) {
    IRMapping mapping;
    mapping.map(op.getCurrentValue(), reinterpret(builder, expected[0], type));
    for (Operation &inner : op.getBody()->without_terminator())
      builder.clone(inner, mapping);
    Value desired = reinterpret(
        builder, mapping.lookupOrDefault(op.getBody()->back().getOperand(0)),
        bits);
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        builder, pointer, expected[0], desired, LLVM::AtomicOrdering::acq_rel,
        LLVM::AtomicOrdering::monotonic);
    Value found = LLVM::ExtractValueOp::create(builder, outcome, 0);
    Int hasSwapped(builder, LLVM::ExtractValueOp::create(builder, outcome, 1));
    scf::ConditionOp::create(builder, (~hasSwapped).get(), found);
  };
  auto loop =
      scf::WhileOp::create(builder, bits, guess, attempt,
                           [&](OpBuilder &, Location, ValueRange found) {
                             scf::YieldOp::create(builder, found);
                           });
  rewriter.replaceOp(op, reinterpret(builder, loop.getResult(0), type));
  return success();
}

void gmem::populateMemRefRegionPatterns(RewritePatternSet &patterns) {
  patterns.add(inlineScope).add(expandAtomicProduct).add(expandGenericAtomic);
}
