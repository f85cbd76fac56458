//===- SplitAccesses.cpp - n-D accesses to rows ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transfer's permutation map says which dimension of the memref each
// dimension of its vector runs along. Its mask is not permuted: it has the
// memref's order of dimensions. So the transfer is done in that order, a row at
// a time, and the vector is transposed and broadcast in registers.
//
//     memref and mask      rows          vector, for (i, j) -> (j, i)
//     a b c   1 1 0        a b -         a d
//     d e f   1 0 0        d - -         b -
//                                        - -
//
//===----------------------------------------------------------------------===//

#include "Scalars.h"
#include "gmem/Support/Types.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;
using Coordinates = ArrayRef<int64_t>;

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

static Value intersect(ImplicitLocOpBuilder &builder, Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return builder.createOrFold<arith::AndIOp>(a, b);
}

/// `mask`, which may be null, switched off as a whole unless `isOn`.
static Value onlyIf(Int isOn, Value mask, int64_t length) {
  ImplicitLocOpBuilder &builder = isOn.getBuilder();
  if (isOn.isTrue())
    return mask;
  return intersect(builder, mask,
                   vector::BroadcastOp::create(
                       builder, VectorType::get(length, isOn.getType()), isOn));
}

/// The row of `mask` at `position`. A row of a `create_mask` is built as
/// another `create_mask`, so that it can later become a `valid` count.
static Value getRowMask(ImplicitLocOpBuilder &builder, Value mask,
                        Coordinates position, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 4;
  if (!mask || position.empty())
    return mask;
  if (auto both = mask.getDefiningOp<arith::AndIOp>();
      both && depth < kMaxDepth) {
    Value first = getRowMask(builder, both.getLhs(), position, depth + 1);
    return intersect(builder, first,
                     getRowMask(builder, both.getRhs(), position, depth + 1));
  }
  SmallVector<Value> bounds;
  if (auto box = mask.getDefiningOp<vector::CreateMaskOp>())
    bounds = box.getOperands();
  else if (auto box = mask.getDefiningOp<vector::ConstantMaskOp>())
    for (int64_t size : box.getMaskDimSizes())
      bounds.push_back(arith::ConstantIndexOp::create(builder, size));
  else
    return builder.createOrFold<vector::ExtractOp>(mask, position);

  Int isOn = Int::i1(builder, true);
  for (auto [at, bound] : llvm::zip(position, bounds))
    isOn = isOn & (Int(builder, bound) > at);
  int64_t length = cast<VectorType>(mask.getType()).getShape().back();
  return onlyIf(
      isOn,
      vector::CreateMaskOp::create(
          builder, VectorType::get(length, builder.getI1Type()), bounds.back()),
      length);
}

/// The value that leaves a reduction of this kind unchanged, in all of `type`.
static Value buildNeutral(ImplicitLocOpBuilder &builder,
                          vector::CombiningKind kind, VectorType type) {
  using Kind = vector::CombiningKind;
  if (auto real = dyn_cast<FloatType>(type.getElementType())) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    APFloat value = APFloat::getQNaN(format);
    if (kind == Kind::ADD)
      value = APFloat::getZero(format, /*Negative=*/true);
    else if (kind == Kind::MUL)
      value = APFloat::getOne(format);
    else if (kind == Kind::MINIMUMF || kind == Kind::MAXIMUMF)
      value = APFloat::getInf(format, kind == Kind::MAXIMUMF);
    return arith::ConstantOp::create(builder,
                                     DenseElementsAttr::get(type, value));
  }
  unsigned bits = gmem::getElementBits(type);
  APInt value(bits, kind == Kind::MUL);
  if (kind == Kind::AND || kind == Kind::MINUI)
    value.setAllBits();
  else if (kind == Kind::MINSI)
    value = APInt::getSignedMaxValue(bits);
  else if (kind == Kind::MAXSI)
    value = APInt::getSignedMinValue(bits);
  return arith::ConstantOp::create(builder,
                                   DenseElementsAttr::get(type, value));
}

/// Takes an op out of its `vector.mask`. An element of an access is on only if
/// both that mask and the access's own say so.
static LogicalResult unmask(vector::MaskOp op, PatternRewriter &rewriter) {
  Operation *inner = op.getMaskableOp();
  if (!isa_and_present<VectorTransferOpInterface, vector::GatherOp,
                       vector::ReductionOp, vector::MultiDimReductionOp>(
          inner) ||
      op.getMask().getType().isScalable())
    return failure();
  ImplicitLocOpBuilder builder(inner->getLoc(), rewriter);
  Value mask = op.getMask();
  auto narrow = [&](auto access) {
    Value both = intersect(builder, mask, access.getMask());
    access.getMaskMutable().assign(both);
  };
  auto neutralize = [&](vector::CombiningKind kind) {
    Value source = inner->getOperand(0);
    Value neutral =
        buildNeutral(builder, kind, cast<VectorType>(source.getType()));
    inner->setOperand(0,
                      arith::SelectOp::create(builder, mask, source, neutral));
  };
  if (auto read = dyn_cast<vector::TransferReadOp>(inner))
    narrow(read);
  else if (auto write = dyn_cast<vector::TransferWriteOp>(inner))
    narrow(write);
  else if (auto gather = dyn_cast<vector::GatherOp>(inner))
    narrow(gather);
  else if (auto reduction = dyn_cast<vector::ReductionOp>(inner))
    neutralize(reduction.getKind());
  else
    neutralize(cast<vector::MultiDimReductionOp>(inner).getKind());

  SmallVector<Value> results = builder.clone(*inner)->getResults();
  if (op.getPassthru())
    results[0] =
        arith::SelectOp::create(builder, mask, results[0], op.getPassthru());
  rewriter.replaceOp(op, results);
  return success();
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

/// Calls `move` with each position in the first `rank` dimensions of `type`.
/// If `move` returns parts, returns the vector of them.
static Value forEachPart(ImplicitLocOpBuilder &builder, Type type,
                         unsigned rank, function_ref<Value(Coordinates)> move) {
  if (rank == 0)
    return move({});
  Coordinates shape = cast<VectorType>(type).getShape().take_front(rank);
  SmallVector<int64_t> strides = computeStrides(shape);
  Value whole;
  for (int64_t i = 0, count = computeProduct(shape); i < count; ++i) {
    SmallVector<int64_t> position = delinearize(i, strides);
    Value part = move(position);
    if (!part)
      continue;
    if (!whole)
      whole = arith::ConstantOp::create(builder, builder.getZeroAttr(type));
    whole = vector::InsertOp::create(builder, part, whole, position);
  }
  return whole;
}

static VectorType reshape(VectorType type, Coordinates shape) {
  return VectorType::get(shape, type.getElementType());
}

static Value getPart(ImplicitLocOpBuilder &builder, Value whole,
                     Coordinates position) {
  return position.empty() ? whole
                          : vector::ExtractOp::create(builder, whole, position);
}

/// A 0-D vector as its one element, and anything else as it is.
static Value asElement(ImplicitLocOpBuilder &builder, Value value, Type type) {
  return value.getType() == type
             ? value
             : vector::ExtractOp::create(builder, value, Coordinates());
}

static void replace(PatternRewriter &rewriter, Operation *op, Value result) {
  rewriter.replaceOp(op, result ? ValueRange(result) : ValueRange());
}

namespace {
/// How the dimensions of a transfer's vector lie in memory.
struct TransferShape {
  explicit TransferShape(VectorTransferOpInterface op);

  /// The vector's dimensions in memory order: first the broadcast ones, then
  /// the others by their dimension of the memref, then those of an element.
  SmallVector<int64_t> order;
  /// For each one that is not broadcast or an element's, the memref's.
  SmallVector<unsigned> dims;
  SmallVector<bool> isInBounds;
  /// What is moved: the vector in that order, less its broadcast dimensions.
  Type stored;
};
} // namespace

TransferShape::TransferShape(VectorTransferOpInterface op) {
  AffineMap map = op.getPermutationMap();
  VectorType type = op.getVectorType();
  llvm::append_range(order, map.getBroadcastDims());
  size_t numBroadcast = order.size();
  for (unsigned dim = 0; dim < map.getNumDims(); ++dim)
    if (std::optional<unsigned> own =
            map.getResultPosition(getAffineDimExpr(dim, op.getContext()))) {
      order.push_back(*own);
      dims.push_back(dim);
      isInBounds.push_back(op.isDimInBounds(*own));
    }
  llvm::append_range(order,
                     llvm::seq<int64_t>(map.getNumResults(), type.getRank()));
  SmallVector<int64_t> sizes = applyPermutation(type.getShape(), order);
  stored = dims.empty()
               ? op.getShapedType().getElementType()
               : reshape(type, Coordinates(sizes).drop_front(numBroadcast));
}

static Value transpose(ImplicitLocOpBuilder &builder, Value value,
                       Coordinates order) {
  return isIdentityPermutation(order)
             ? value
             : vector::TransposeOp::create(builder, value, order);
}

/// Whether the memref's elements are those of the vector, or its last
/// dimensions. Upstream also lets a transfer reinterpret their bits.
static bool hasMatchingElements(VectorTransferOpInterface op) {
  VectorType type = op.getVectorType();
  Type element = op.getShapedType().getElementType();
  auto vector = dyn_cast<VectorType>(element);
  return getElementTypeOrSelf(element) == type.getElementType() &&
         type.getElementType().isIntOrIndexOrFloat() &&
         type.getShape().drop_front(op.getTransferRank()) ==
             (vector ? vector.getShape() : Coordinates());
}

/// Moves the part of a transfer at `position`: a row, or else one element.
/// `data` is that part of the value to store, or null.
static Value movePart(ImplicitLocOpBuilder &builder,
                      VectorTransferOpInterface op, const TransferShape &shape,
                      Coordinates position, Value data) {
  GuardedElement first{op.getBase(), op.getIndices(), Int::i1(builder, true)};
  for (auto [at, dim, isInBounds] :
       llvm::zip(position, shape.dims, shape.isInBounds)) {
    first.indices[dim] = Int(builder, first.indices[dim]) + at;
    if (!isInBounds)
      first.isOn = first.isOn & (buildRoom(builder, op, dim) > at);
  }
  Value padding;
  if (auto read = dyn_cast<vector::TransferReadOp>(*op))
    padding = getFill(builder, read.getPadding());

  if (position.size() == shape.dims.size()) {
    // With no dimension of its own, a mask has one bit.
    if (Value mask = op.getMask())
      first.isOn =
          first.isOn &
          Int(builder, vector::ExtractOp::create(
                           builder, mask,
                           SmallVector<int64_t>(
                               cast<VectorType>(mask.getType()).getRank(), 0)));
    if (padding)
      return first.load(padding);
    first.store(asElement(builder, data, op.getShapedType().getElementType()));
    return {};
  }

  int64_t length = cast<VectorType>(shape.stored).getShape().back();
  Value mask =
      onlyIf(first.isOn, getRowMask(builder, op.getMask(), position), length);
  auto along = AffineMapAttr::get(AffineMap::get(
      first.indices.size(), 0, builder.getAffineDimExpr(shape.dims.back())));
  ArrayAttr isInBounds = builder.getBoolArrayAttr(shape.isInBounds.back());
  if (padding)
    return vector::TransferReadOp::create(
        builder, reshape(op.getVectorType(), length), op.getBase(),
        first.indices, along, padding, mask, isInBounds);
  vector::TransferWriteOp::create(builder, data, op.getBase(), first.indices,
                                  along, mask, isInBounds);
  return {};
}

template <typename Op>
static LogicalResult splitTransfer(Op op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!isa<MemRefType>(op.getShapedType()) || type.isScalable() ||
      op.isMasked() || !hasMatchingElements(op))
    return failure();
  TransferShape shape(op);
  bool hasRows = !shape.dims.empty() &&
                 !isa<VectorType>(op.getShapedType().getElementType());
  if (hasRows && type.getRank() == 1)
    return failure();

  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value data;
  if constexpr (std::is_same_v<Op, vector::TransferWriteOp>)
    data = transpose(builder, op.getValueToStore(), shape.order);
  Value result = forEachPart(
      builder, shape.stored, shape.dims.size() - hasRows, [&](Coordinates at) {
        return movePart(builder, op, shape, at,
                        data ? getPart(builder, data, at) : data);
      });
  if (result) {
    result = builder.createOrFold<vector::BroadcastOp>(
        reshape(type, applyPermutation(type.getShape(), shape.order)), result);
    result = transpose(builder, result, invertPermutationVector(shape.order));
  }
  replace(rewriter, op, result);
  return success();
}

/// The indices of the row at `position` of a vector that starts at `indices`.
static SmallVector<Value> getRowIndices(ImplicitLocOpBuilder &builder,
                                        SmallVector<Value> indices,
                                        Coordinates position) {
  for (auto [index, at] : llvm::zip(
           MutableArrayRef(indices).take_back(position.size() + 1), position))
    index = Int(builder, index) + at;
  return indices;
}

static bool hasRows(VectorType type, MemRefType memref) {
  return type.getRank() > 1 && type.getRank() <= memref.getRank() &&
         !type.isScalable() && type.getElementType().isIntOrIndexOrFloat() &&
         memref.getElementType() == type.getElementType();
}

template <typename Op>
static LogicalResult splitPlain(Op op, PatternRewriter &rewriter) {
  constexpr bool kLoads = std::is_same_v<Op, vector::LoadOp>;
  VectorType type = op.getVectorType();
  Type element = op.getMemRefType().getElementType();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  if (type.getRank() == 0 || element == type) {
    GuardedElement only{op.getBase(), op.getIndices(), Int::i1(builder, true)};
    Value result;
    if (kLoads)
      result = builder.createOrFold<vector::BroadcastOp>(type, only.load({}));
    else
      only.store(asElement(builder, op->getOperand(0), element));
    replace(rewriter, op, result);
    return success();
  }
  if (!hasRows(type, op.getMemRefType()))
    return failure();
  auto move = [&](Coordinates at) -> Value {
    SmallVector<Value> indices = getRowIndices(builder, op.getIndices(), at);
    if constexpr (kLoads)
      return Op::create(builder, reshape(type, type.getShape().back()),
                        op.getBase(), indices, op.getNontemporal());
    else
      Op::create(builder, getPart(builder, op.getValueToStore(), at),
                 op.getBase(), indices, op.getNontemporal());
    return {};
  };
  replace(rewriter, op, forEachPart(builder, type, type.getRank() - 1, move));
  return success();
}

template <typename Op>
static LogicalResult splitMasked(Op op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!hasRows(type, op.getMemRefType()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto move = [&](Coordinates at) -> Value {
    SmallVector<Value> indices = getRowIndices(builder, op.getIndices(), at);
    Value mask = getRowMask(builder, op.getMask(), at);
    Value data = getPart(builder, op->getOperands().back(), at);
    if constexpr (std::is_same_v<Op, vector::MaskedLoadOp>)
      return Op::create(builder, data.getType(), op.getBase(), indices, mask,
                        data);
    else
      Op::create(builder, op.getBase(), indices, mask, data);
    return {};
  };
  replace(rewriter, op, forEachPart(builder, type, type.getRank() - 1, move));
  return success();
}

void gmem::populateSplitAccessPatterns(RewritePatternSet &patterns) {
  patterns.add(unmask)
      .add(splitTransfer<vector::TransferReadOp>)
      .add(splitTransfer<vector::TransferWriteOp>)
      .add(splitPlain<vector::LoadOp>)
      .add(splitPlain<vector::StoreOp>)
      .add(splitMasked<vector::MaskedLoadOp>)
      .add(splitMasked<vector::MaskedStoreOp>);
}
