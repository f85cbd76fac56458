//===- Shares.cpp - How threads divide a tile -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's tiling by a number of threads T gives thread t of a block with n
// positions this share:
//
//   offset = t * ceil(n / T)
//   count  = max(0, min(n - offset, ceil(n / T)))
//
// A *piece* is a subview of that offset and count. A share is *free* if the
// thread does the same to each position of its pieces, and nothing else that
// has an effect. That is shown for two forms of code:
//
//   loops     for j to count { piece[j] = f(other[j]) }
//   vectors   piece[0..] = f(other[0..]), masked by count, with f elementwise
//
// Any op or use that is not known to be harmless makes a share not free.
//
//===----------------------------------------------------------------------===//

#include "Shares.h"

#include "Contains.h"
#include "Versions.h"
#include "gmem/Analysis/Overlap.h"
#include "gmem/Support/Types.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::gmem;

/// The results of an affine op's map, with its two operands as the symbols 0
/// and 1 in the order given. Empty if it has other operands.
template <typename Op>
static SmallVector<AffineExpr> getResults(Op op, Value first, Value second) {
  AffineMap map = op.getMap();
  SmallVector<AffineExpr> symbols;
  for (Value operand : op->getOperands()) {
    if (operand != first && operand != second)
      return {};
    symbols.push_back(getAffineSymbolExpr(operand == second, op.getContext()));
  }
  ArrayRef<AffineExpr> all = symbols;
  map = map.replaceDimsAndSymbols(all.take_front(map.getNumDims()),
                                  all.drop_front(map.getNumDims()), 0, 2);
  return llvm::to_vector(simplifyAffineMap(map).getResults());
}

static std::optional<Share> matchShare(Value thread, int64_t threads) {
  Share share{thread, {}, {}, {}, 0};
  affine::AffineMinOp least;
  for (Operation *user : thread.getUsers()) {
    share.offset =
        share.offset ? share.offset : dyn_cast<affine::AffineApplyOp>(user);
    least = least ? least : dyn_cast<affine::AffineMinOp>(user);
  }
  if (!thread.hasNUses(2) || !share.offset || !least || !least->hasOneUse() ||
      share.offset.getNumOperands() != 2)
    return std::nullopt;
  share.count = dyn_cast<affine::AffineMaxOp>(*least->user_begin());
  share.extent = share.offset.getOperand(share.offset.getOperand(0) == thread);
  auto bounded = share.extent.getDefiningOp<affine::AffineMinOp>();
  if (!share.count || !bounded)
    return std::nullopt;

  AffineExpr n, t;
  bindSymbols(thread.getContext(), n, t);
  AffineExpr each = n.ceilDiv(threads);
  auto are = [](ArrayRef<AffineExpr> results, ArrayRef<AffineExpr> wanted) {
    return results.size() == wanted.size() &&
           llvm::all_of(wanted, [&](AffineExpr expr) {
             return llvm::is_contained(results, simplifyAffineExpr(expr, 0, 2));
           });
  };
  if (!are(getResults(share.offset, share.extent, thread), {t * each}) ||
      !are(getResults(least, share.extent, thread), {n - t * each, each}) ||
      !are(getResults(share.count, least, {}), {n * 0, n}))
    return std::nullopt;
  for (AffineExpr bound : bounded.getMap().getResults())
    if (auto most = dyn_cast<AffineConstantExpr>(bound);
        most && most.getValue() > 0 && llvm::isInt<32>(most.getValue()))
      share.longest = llvm::divideCeilSigned(most.getValue(), threads);
  return share.longest > 1 ? std::optional(share) : std::nullopt;
}

/// The memref that `op` loads or stores, if it is of a kind that is understood.
static Value getAccessed(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp, VectorTransferOpInterface>(op))
    return {};
  return op->getOperand(isa<memref::StoreOp, vector::TransferWriteOp>(op));
}

namespace {
/// Proves that one share is free.
class Prover {
public:
  explicit Prover(const Share &share)
      : offset(share.offset->getResult(0)), count(share.count->getResult(0)),
        longest(share.longest) {}

  bool prove(gpu::GPUFuncOp kernel, const llvm::MapVector<Value, bool> &owners);

private:
  struct Piece {
    /// The dimension that the positions run along.
    unsigned dim;
    /// The subview that has the share's offset.
    Value root;
  };

  bool addView(memref::SubViewOp view);
  bool isHarmless(Operation *op);
  bool isPositionLoop(scf::ForOp loop) const;
  bool checkScalar(Value base, ValueRange indices) const;
  /// Whether `mask` has the count in dimension `dim`, and in no other.
  bool hasCountAt(Value mask, std::optional<unsigned> dim) const;
  /// The dimension of its vector that the positions run along, if `op` moves
  /// all of a piece's and no more.
  std::optional<unsigned> findAxis(VectorTransferOpInterface op) const;
  /// Whether the elements of `value` that lie at one place along `axis` depend
  /// on that place only through the position that they stand for.
  bool isPointwise(Value value, unsigned axis, unsigned depth = 0);
  bool computePointwise(Operation *op, unsigned axis, unsigned depth);

  Value offset, count;
  int64_t longest;
  DenseMap<Value, Piece> pieces;
  DenseMap<std::pair<Value, unsigned>, bool> pointwise;
};
} // namespace

bool Prover::addView(memref::SubViewOp view) {
  auto uses = [&](Value value) {
    return llvm::count(view->getOperands(), value);
  };
  auto source = pieces.find(view.getSource());
  bool isNew = source == pieces.end();
  if (isNew && !uses(offset) && !uses(count))
    return true;
  SmallVector<OpFoldResult> sizes = view.getMixedSizes();
  unsigned dim = llvm::find(sizes, OpFoldResult(count)) - sizes.begin();
  if (uses(count) != 1 || uses(offset) != isNew || dim == sizes.size() ||
      view.getDroppedDims().any() || !view.hasUnitStride())
    return false;
  OpFoldResult start = view.getMixedOffsets()[dim];
  // A piece that moves with a loop could meet itself at another position.
  if (isNew ? start != OpFoldResult(offset) ||
                  !isa<gpu::GPUFuncOp>(view->getParentOp())
            : !isZeroInteger(start) || source->second.dim != dim)
    return false;
  Piece piece{dim, isNew ? view.getResult() : source->second.root};
  pieces[view] = piece;
  return true;
}

bool Prover::isPositionLoop(scf::ForOp loop) const {
  return loop && loop.getUpperBound() == count &&
         isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep());
}

bool Prover::checkScalar(Value base, ValueRange indices) const {
  auto piece = pieces.find(base);
  for (auto [dim, index] : llvm::enumerate(indices))
    if (isPositionLoop(scf::getForInductionVarOwner(index)) !=
        (piece != pieces.end() && piece->second.dim == dim))
      return false;
  return true;
}

bool Prover::hasCountAt(Value mask, std::optional<unsigned> dim) const {
  auto bounds = mask ? mask.getDefiningOp<vector::CreateMaskOp>() : nullptr;
  if (!bounds)
    return !dim && (!mask || matchPattern(mask, m_Constant()));
  for (auto [own, bound] : llvm::enumerate(bounds.getOperands()))
    if ((bound == count) != (dim == own))
      return false;
  return !dim || bounds.getType().getDimSize(*dim) >= longest;
}

/// The one mask of a transfer or a reduction, or null.
static Value getMask(Operation *op) {
  if (auto masked = dyn_cast<vector::MaskOp>(op->getParentOp()))
    return masked.getMask();
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return transfer ? transfer.getMask() : Value();
}

std::optional<unsigned> Prover::findAxis(VectorTransferOpInterface op) const {
  auto piece = pieces.find(op.getBase());
  if (piece == pieces.end())
    return std::nullopt;
  unsigned dim = piece->second.dim;
  AffineMap map = op.getPermutationMap();
  // A mask has the dimensions that are moved, in the memref's order.
  unsigned inMask = llvm::count_if(llvm::seq(dim), [&](unsigned other) {
    return map.isFunctionOfDim(other);
  });
  if (!isZeroInteger(op.getIndices()[dim]) || !hasCountAt(getMask(op), inMask))
    return std::nullopt;
  return map.getResultPosition(getAffineDimExpr(dim, op.getContext()));
}

bool Prover::computePointwise(Operation *op, unsigned axis, unsigned depth) {
  if (auto read = dyn_cast<vector::TransferReadOp>(op))
    return pieces.contains(read.getBase())
               ? findAxis(read) == axis
               : read.isBroadcastDim(axis) && hasCountAt(getMask(op), {});
  if (auto masked = dyn_cast<vector::MaskOp>(op))
    return !masked.hasPassthru() && masked.getMaskableOp() &&
           computePointwise(masked.getMaskableOp(), axis, depth);
  if (auto reduction = dyn_cast<vector::MultiDimReductionOp>(op)) {
    unsigned own = 0;
    for (unsigned kept = 0; reduction.isReducedDim(own) || kept++ < axis;)
      ++own;
    return (!getMask(op) || hasCountAt(getMask(op), own)) &&
           isPointwise(reduction.getSource(), own, depth) &&
           isPointwise(reduction.getAcc(), axis, depth);
  }
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return !isa<VectorType>(broadcast.getSourceType());
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    return true;
  return OpTrait::hasElementwiseMappableTraits(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return !isa<VectorType>(operand.getType()) ||
                  isPointwise(operand, axis, depth);
         });
}

bool Prover::isPointwise(Value value, unsigned axis, unsigned depth) {
  constexpr unsigned kMaxDepth = 128;
  if (auto known = pointwise.find({value, axis}); known != pointwise.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool holds = op && depth < kMaxDepth && computePointwise(op, axis, depth + 1);
  return pointwise[{value, axis}] = holds;
}

bool Prover::isHarmless(Operation *op) {
  auto isVector = llvm::IsaPred<VectorType>;
  if (auto view = dyn_cast<memref::SubViewOp>(op))
    return addView(view);
  if (llvm::is_contained(op->getOperands(), offset))
    return false;
  if (isa<vector::CreateMaskOp>(op))
    return true;
  auto loop = dyn_cast<scf::ForOp>(op);
  if (loop && !loop.getNumResults() && isPositionLoop(loop)) {
    // In two such loops, a position would meet the others of its share.
    for (auto outer = loop; (outer = outer->getParentOfType<scf::ForOp>());)
      if (isPositionLoop(outer))
        return false;
    return !contains(loop, llvm::IsaPred<VectorTransferOpInterface>) &&
           llvm::all_of(loop.getInductionVar().getUses(), [](OpOperand &use) {
             return isa<memref::LoadOp, memref::StoreOp>(use.getOwner()) &&
                    use.getOperandNumber() > 0;
           });
  }
  if (llvm::is_contained(op->getOperands(), count))
    return false;

  if (auto load = dyn_cast<memref::LoadOp>(op))
    return !isVector(load.getType()) &&
           checkScalar(load.getMemref(), load.getIndices());
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return checkScalar(store.getMemref(), store.getIndices());
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op)) {
    if (transfer.getVectorType().isScalable() ||
        (transfer.getMask() && getMask(op) != transfer.getMask()))
      return false;
    if (isa<vector::TransferReadOp>(op))
      return !pieces.contains(transfer.getBase()) || findAxis(transfer);
    std::optional<unsigned> axis = findAxis(transfer);
    return axis && isPointwise(transfer.getVector(), *axis);
  }
  // What is left must not look at a piece, nor take a scalar out of a vector.
  return llvm::none_of(op->getOperands(),
                       [&](Value v) { return pieces.contains(v); }) &&
         (llvm::none_of(op->getOperandTypes(), isVector) ||
          llvm::all_of(op->getResultTypes(), isVector));
}

bool Prover::prove(gpu::GPUFuncOp kernel,
                   const llvm::MapVector<Value, bool> &owners) {
  // A written memref is reached through one piece, so positions never meet.
  DenseMap<Value, Value> roots;
  auto isApart = [&](Value base) {
    Value owner = getOwner(base);
    Value root = pieces.lookup(base).root;
    return !owners.lookup(owner) ||
           (root && roots.try_emplace(owner, root).first->second == root);
  };
  WalkResult walked = kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    Value base = getAccessed(op);
    return WalkResult(success(isHarmless(op) && (!base || isApart(base))));
  });
  return !walked.wasInterrupted();
}

/// Whether no two elements of a strided memref can have one address.
static bool hasDistinctElements(MemRefType type) {
  return type.getLayout().isIdentity() ||
         (type.getRank() == 1 && type.getStridesAndOffset().first[0] > 0);
}

/// Finds the memrefs of a kernel whose only effects are plain accesses to its
/// arguments. Returns false for any other.
static bool findOwners(gpu::GPUFuncOp kernel,
                       llvm::MapVector<Value, bool> &owners) {
  auto add = [&](Operation *op) {
    Value base = getAccessed(op);
    if (!base)
      return !isa<gpu::GlobalIdOp, gpu::LaneIdOp>(op) &&
             (isMemoryEffectFree(op) ||
              isa<scf::ForOp, scf::IfOp, vector::MaskOp>(op));
    Value owner = base;
    while (auto view = owner.getDefiningOp<memref::SubViewOp>())
      owner = view.getSource();
    auto type = dyn_cast<MemRefType>(owner.getType());
    bool writes = isa<memref::StoreOp, vector::TransferWriteOp>(op);
    owners[owner] |= writes;
    return type && llvm::is_contained(kernel.getArguments(), owner) &&
           getMemoryOrigin(owner) == MemoryOrigin::Global &&
           getElementBytes(type.getElementType()) && type.isStrided() &&
           (!writes || hasDistinctElements(type));
  };
  for (Operation &top : kernel.front().without_terminator()) {
    if (isa<gpu::BarrierOp>(top) && isa<gpu::ReturnOp>(top.getNextNode()))
      continue;
    WalkResult walked =
        top.walk([&](Operation *op) { return WalkResult(success(add(op))); });
    if (walked.wasInterrupted() || !canDuplicate(&top))
      return false;
  }
  return true;
}

SmallVector<Share> gmem::findFreeShares(gpu::GPUFuncOp kernel,
                                        llvm::MapVector<Value, bool> &owners) {
  SmallVector<Share> shares;
  DenseI32ArrayAttr sizes = kernel.getKnownBlockSizeAttr();
  if (!sizes || !kernel.isKernel() || !kernel.getBody().hasOneBlock())
    return shares;
  SmallVector<gpu::ThreadIdOp> ids[3];
  kernel.walk([&](gpu::ThreadIdOp id) {
    if (!id->use_empty())
      ids[static_cast<unsigned>(id.getDimension())].push_back(id);
  });
  for (auto [own, threads] : llvm::zip(ids, sizes.asArrayRef()))
    if (own.size() == 1 && threads > 0)
      if (std::optional<Share> share = matchShare(own[0], threads))
        shares.push_back(*share);
  if (shares.empty() || !findOwners(kernel, owners))
    return {};
  llvm::erase_if(shares, [&](const Share &share) {
    return !Prover(share).prove(kernel, owners);
  });
  return shares;
}
