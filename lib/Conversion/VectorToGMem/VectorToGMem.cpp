//===- VectorToGMem.cpp - Raising upstream's accesses ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// To *raise* an op is to replace it by one that says more. This pass raises
// upstream's accesses to global memory to `gmem` ops, which the legalizer can
// then make wide:
//
//   vector.load, maskedload, transfer_read       gmem.load
//   vector.store, maskedstore, transfer_write    gmem.store
//   vector.gather, scatter                       gmem.gather, gmem.scatter
//     with consecutive offsets                   gmem.load, gmem.store
//   nontemporal memref.load, memref.store        gmem.load, gmem.store
//   affine.vector_load, vector_store             gmem.load, gmem.store
//   memref.prefetch                              gmem.prefetch
//
// Masks.cpp turns masks into guards. A vector access that cannot be raised
// stays, and gets a remark that says why unless its memory is shared or
// private.
//
//===----------------------------------------------------------------------===//

#include "Atomics.h"
#include "Masks.h"
#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Support/Greedy.h"
#include "gmem/Support/Int.h"
#include "gmem/Target/Limits.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTVECTORTOGMEMPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

/// Why `gmem` ops cannot move a `type` to or from `base`, or nothing.
static StringRef findObstacle(Value base, Type type) {
  auto memref = dyn_cast<MemRefType>(base.getType());
  auto vector = dyn_cast<VectorType>(type);
  if (!memref || !getElementBytes(memref.getElementType()))
    return "its elements are not scalars of 8 to 64 bits in a memref";
  if (!memref.isStrided() || (vector && !memref.isLastDimUnitStride()))
    return "the memref's last dimension lacks a static unit stride";
  if (vector &&
      (vector.isScalable() || vector.getRank() == 0 || memref.getRank() == 0 ||
       vector.getNumElements() > kMaxElements))
    return "its vector is scalable, 0-D or too long";
  if (getMemoryOrigin(base) != MemoryOrigin::Global)
    return "its memory is not traced to a kernel argument or to the global "
           "address space";
  return {};
}

namespace {
/// Builds the `gmem` op for an upstream load or store of consecutive elements.
struct Access {
  Access(Operation *op, PatternRewriter &rewriter, Value base,
         ValueRange indices)
      : op(op), rewriter(rewriter), builder(op->getLoc(), rewriter), base(base),
        indices(indices) {}

  void addMask(Value mask) {
    guards =
        intersect(builder, guards, analyzeMask(builder, mask, indices.back()));
  }

  Hints getHints() {
    Hints hints;
    if (auto flag = op->getAttrOfType<BoolAttr>("nontemporal");
        flag && flag.getValue())
      hints.cache = builder.getAttr<CacheOperatorAttr>(CacheOperator::CS);
    return hints;
  }

  /// Upstream's `alignment` is only a lower bound, so it is recorded as proven.
  /// As gmem's `alignment`, it would rule out a run-time test for more.
  LogicalResult replaceBy(AccessOpInterface access) {
    if (auto alignment = op->getAttrOfType<IntegerAttr>("alignment"))
      access.setProvenAttr(
          builder.getAttr<CongruenceAttr>(0, alignment.getInt()));
    if (isa<vector::GatherOp, vector::ScatterOp>(op) && indices.size() > 1)
      access->setAttr(GMemDialect::kCrossesRowsAttrName, builder.getUnitAttr());
    rewriter.replaceOp(op, access);
    return success();
  }

  LogicalResult load(Value fill = {}) {
    if ((!guards.condition && !guards.valid && !guards.mask) ||
        (fill && fill.getDefiningOp<ub::PoisonOp>()))
      fill = {};
    return replaceBy(LoadOp::create(builder, op->getResultTypes()[0], base,
                                    indices, guards, fill, getHints()));
  }

  LogicalResult store(Value value) {
    return replaceBy(
        StoreOp::create(builder, value, base, indices, guards, getHints()));
  }

  Operation *op;
  PatternRewriter &rewriter;
  ImplicitLocOpBuilder builder;
  Value base;
  SmallVector<Value> indices;
  Guards guards;
};
} // namespace

static bool canRaise1D(Value base, VectorType type) {
  return type.getRank() == 1 && findObstacle(base, type).empty();
}

template <typename Op>
static LogicalResult raiseTransfer(Op op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!canRaise1D(op.getBase(), type) ||
      !op.getPermutationMap().isMinorIdentity() ||
      isa<vector::MaskOp>(op->getParentOp()))
    return failure();
  Access access(op, rewriter, op.getBase(), op.getIndices());
  ImplicitLocOpBuilder &builder = access.builder;
  if (!op.isDimInBounds(0)) {
    Value size = builder.createOrFold<memref::DimOp>(
        op.getBase(), op.getShapedType().getRank() - 1);
    access.guards.valid =
        Int(builder, size) - Int(builder, access.indices.back());
  }
  access.addMask(op.getMask());
  if constexpr (std::is_same_v<Op, vector::TransferWriteOp>)
    return access.store(op.getValueToStore());
  else if (op.getPadding().template getDefiningOp<ub::PoisonOp>())
    return access.load();
  else
    return access.load(
        builder.createOrFold<vector::BroadcastOp>(type, op.getPadding()));
}

static LogicalResult raiseMaskedLoad(vector::MaskedLoadOp op,
                                     PatternRewriter &rewriter) {
  if (!canRaise1D(op.getBase(), op.getVectorType()))
    return failure();
  Access access(op, rewriter, op.getBase(), op.getIndices());
  access.addMask(op.getMask());
  return access.load(op.getPassThru());
}

static LogicalResult raiseMaskedStore(vector::MaskedStoreOp op,
                                      PatternRewriter &rewriter) {
  if (!canRaise1D(op.getBase(), op.getVectorType()))
    return failure();
  Access access(op, rewriter, op.getBase(), op.getIndices());
  access.addMask(op.getMask());
  return access.store(op.getValueToStore());
}

/// `vector.load`, and a `memref.load` whose hint upstream would lose.
template <typename Op>
static LogicalResult raiseLoad(Op op, PatternRewriter &rewriter) {
  auto vector = dyn_cast<VectorType>(op.getType());
  Value base = op->getOperand(0);
  if ((vector ? vector.getRank() != 1 : !op.getNontemporal()) ||
      !findObstacle(base, op.getType()).empty())
    return failure();
  return Access(op, rewriter, base, op.getIndices()).load();
}

template <typename Op>
static LogicalResult raiseStore(Op op, PatternRewriter &rewriter) {
  Value value = op->getOperand(0);
  Value base = op->getOperand(1);
  auto vector = dyn_cast<VectorType>(value.getType());
  if ((vector ? vector.getRank() != 1 : !op.getNontemporal()) ||
      !findObstacle(base, value.getType()).empty())
    return failure();
  return Access(op, rewriter, base, op.getIndices()).store(value);
}

template <typename Op>
static LogicalResult raiseIndexed(Op op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  Type offsetType = op.getIndexVectorType().getElementType();
  if (!findObstacle(op.getBase(), type).empty() ||
      !offsetType.isSignlessIntOrIndex() ||
      isa<vector::MaskOp>(op->getParentOp()))
    return failure();
  constexpr bool kLoads = std::is_same_v<Op, vector::GatherOp>;
  Access access(op, rewriter, op.getBase(), op.getOffsets());
  ImplicitLocOpBuilder &builder = access.builder;
  auto flatten = [&](Value value) {
    return builder.createOrFold<vector::ShapeCastOp>(
        VectorType::get(type.getNumElements(), getElementTypeOrSelf(value)),
        value);
  };
  // The pass-through value or the value to store.
  Value data = flatten(op->getOperands().back());
  Value offsets = flatten(op.getIndices());
  Value first;
  if (type.getRank() == 1 && getElementBytes(offsetType))
    first = matchConsecutive(builder, offsets, access.indices);
  if (first) {
    access.indices.back() =
        Int(builder, access.indices.back()) + Int(builder, first).toIndex();
    access.addMask(op.getMask());
    return kLoads ? access.load(data) : access.store(data);
  }

  if (getElementBytes(offsetType) < 4) {
    Type wide = VectorType::get(type.getNumElements(), builder.getI64Type());
    offsets = offsetType.getIntOrFloatBitWidth() < 64
                  ? builder.createOrFold<arith::ExtSIOp>(wide, offsets)
                  : builder.createOrFold<arith::TruncIOp>(wide, offsets);
  }
  Guards guards = analyzeMask(builder, flatten(op.getMask()), nullptr);
  if constexpr (kLoads)
    rewriter.replaceOpWithNewOp<vector::ShapeCastOp>(
        op, type,
        GatherOp::create(builder, data.getType(), access.base, access.indices,
                         offsets, guards, data));
  else
    rewriter.replaceOpWithNewOp<ScatterOp>(op, data, access.base,
                                           access.indices, offsets, guards);
  return success();
}

static LogicalResult raisePrefetch(memref::PrefetchOp op,
                                   PatternRewriter &rewriter) {
  Type element = op.getMemRefType().getElementType();
  if (!op.getIsDataCache() || !findObstacle(op.getMemref(), element).empty())
    return failure();
  // Prefetching ahead commonly runs past the end, which gmem never does.
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Int inside = Int::i1(builder, true);
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    Value size = builder.createOrFold<memref::DimOp>(op.getMemref(), dim);
    inside = inside & Int(builder, builder.createOrFold<arith::CmpIOp>(
                                       arith::CmpIPredicate::ult, index, size));
  }
  rewriter.replaceOpWithNewOp<PrefetchOp>(
      op, op.getLocalityHint() == 3 ? CacheLevel::L1 : CacheLevel::L2, element,
      op.getMemref(), op.getIndices(), Guards{inside});
  return success();
}

void gmem::populateVectorToGMemPatterns(RewritePatternSet &patterns) {
  populateSplitAccessPatterns(patterns);
  PatternBenefit first = 2;
  patterns.add(raiseTransfer<vector::TransferReadOp>, first)
      .add(raiseTransfer<vector::TransferWriteOp>, first)
      .add(raiseMaskedLoad)
      .add(raiseMaskedStore)
      .add(raiseLoad<vector::LoadOp>)
      .add(raiseLoad<memref::LoadOp>)
      .add(raiseStore<vector::StoreOp>)
      .add(raiseStore<memref::StoreOp>)
      .add(raiseIndexed<vector::GatherOp>)
      .add(raiseIndexed<vector::ScatterOp>)
      .add(raisePrefetch);
}

static void remarkOnLeftover(Operation *op) {
  if (!isa<VectorTransferOpInterface, vector::LoadOp, vector::StoreOp,
           vector::MaskedLoadOp, vector::MaskedStoreOp, vector::GatherOp,
           vector::ScatterOp>(op))
    return;
  auto base = llvm::find_if(op->getOperands(), [](Value operand) {
    return isa<MemRefType>(operand.getType());
  });
  if (base == op->operand_end() ||
      getMemoryOrigin(*base) == MemoryOrigin::Other)
    return;
  Type type =
      (op->getNumResults() ? op->getResult(0) : op->getOperand(0)).getType();
  StringRef obstacle = findObstacle(*base, type);
  remark::missed(op->getLoc(),
                 remark::RemarkOpts::name("NotRaised").category("gmem"))
      << remark::reason("{0}", obstacle.empty()
                                   ? "its elements are not consecutive"
                                   : obstacle);
}

namespace {
struct ConvertVectorToGMemPass
    : gmem::impl::ConvertVectorToGMemPassBase<ConvertVectorToGMemPass> {
  using Base::Base;

  /// Patterns cannot tell the pass what they made. So the user's own accesses
  /// carry the mark while they run, and then all others do.
  void toggleMarks(FunctionOpInterface function) {
    if (!mark)
      return;
    function.walk([](Operation *op) {
      if (isa<LoadOp, StoreOp>(op) &&
          !op->removeAttr(GMemDialect::kRaisedAttrName))
        op->setAttr(GMemDialect::kRaisedAttrName,
                    UnitAttr::get(op->getContext()));
    });
  }

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet raising(context);
    populateVectorToGMemPatterns(raising);
    patterns = std::move(raising);
    return success();
  }

  void runOnOperation() override {
    if (failed(checkVectorSizes(getOperation())))
      return signalPassFailure();
    // Kernels with nothing to raise are left exactly as they were written.
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      lowerAffineAccesses(function);
      raiseAtomics(function);
      WalkResult found = function.walk([](Operation *op) {
        return WalkResult(failure(
            !isMemoryEffectFree(op) &&
            (isa_and_present<vector::VectorDialect>(op->getDialect()) ||
             isa<memref::PrefetchOp>(op) || op->hasAttr("nontemporal"))));
      });
      if (!found.wasInterrupted())
        continue;
      toggleMarks(function);
      rewriteDeviceCode(function, patterns);
      toggleMarks(function);
      // The copy for strides other than 1 is not worth a remark.
      DenseSet<Location> raised;
      function.walk([&](AccessOpInterface op) { raised.insert(op.getLoc()); });
      function.walk([&](Operation *op) {
        if (!raised.contains(op->getLoc()))
          remarkOnLeftover(op);
      });
    }
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
