//===- AccessSupport.cpp - What all accesses share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"

#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

Type gmem::getMaskType(Type valueType) {
  Type bit = IntegerType::get(valueType.getContext(), 1);
  auto vector = dyn_cast<VectorType>(valueType);
  if (!vector || vector.getRank() == 0)
    return bit;
  return VectorType::get(vector.getDimSize(0), bit);
}

unsigned AccessOpInterface::getElementBytes() {
  return gmem::getElementBytes(getBase().getType().getElementType());
}

int64_t AccessOpInterface::getLength() {
  auto vector = dyn_cast<VectorType>(getValueType());
  return vector ? vector.getDimSize(0) : 1;
}

int64_t AccessOpInterface::getRunLength() {
  if (!getRunOffsets())
    return getLength() * getNumLanes();
  return cast<VectorType>(getValueType()).getNumElements() / getLength();
}

bool gmem::isShared(AccessOpInterface op) {
  return getSpace(op.getBase().getType()) == Space::Shared;
}

Congruence gmem::getKnownAddress(AccessOpInterface op) {
  Congruence known{0, std::max<uint64_t>(op.getElementBytes(),
                                         op.getAlignment().value_or(1))};
  CongruenceAttr proven = op.getProvenAttr();
  if (proven && proven.getModulus() > known.modulus &&
      proven.getResidue() % known.modulus == 0)
    return {proven.getResidue(), proven.getModulus()};
  return known;
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

LogicalResult gmem::verifyElementType(Operation *op, Type elementType) {
  if (getElementBytes(elementType))
    return success();
  InFlightDiagnostic error = op->emitOpError("cannot move elements of type ")
                             << elementType;
  if (elementType.isIntOrFloat() && elementType.getIntOrFloatBitWidth() < 8)
    return error << ", as threads that share a byte would overwrite each "
                    "other; pack them into i8";
  return error << "; use a signless integer or a float of 8, 16, 32 or 64 "
                  "bits, or index";
}

static LogicalResult verifyValueType(AccessOpInterface op) {
  Type element = op.getBase().getType().getElementType();
  Type value = op.getValueType();
  auto vector = dyn_cast<VectorType>(value);
  if (failed(verifyElementType(op, element)))
    return failure();
  if ((vector ? vector.getElementType() : value) != element)
    return op->emitOpError("moves ")
           << value << ", but the memref holds " << element
           << "; use that type or a vector of it";
  if (vector && vector.isScalable())
    return op->emitOpError("needs a vector of fixed length, not ") << value;

  if (RunOffsets offsets = op.getRunOffsets()) {
    int64_t count = cast<VectorType>(offsets.values.getType()).getDimSize(0);
    if (!vector || vector.getRank() < 1 || vector.getRank() > 2 ||
        vector.getDimSize(0) != count)
      return op->emitOpError("has ")
             << count << " offsets, so its value must be a vector<" << count
             << "xT> or vector<" << count << "xRxT>, not " << value;
  } else if (vector && vector.getRank() != 1) {
    return op->emitOpError("needs a scalar or a 1-D vector, not ") << value;
  }
  // Each dimension is checked first, so that their product cannot overflow.
  if (vector && (*llvm::max_element(vector.getShape()) > kMaxElements ||
                 vector.getNumElements() > kMaxElements))
    return op->emitOpError("moves more than ")
           << kMaxElements << " elements; split it or use a loop";

  if (op.getMask() && !vector)
    return op->emitOpError("of a scalar takes no mask; use 'if'");
  if (op.getMask() && op.getMask().getType() != getMaskType(value))
    return op->emitOpError("needs a mask of type ") << getMaskType(value);
  return success();
}

LogicalResult gmem::verifyAccess(AccessOpInterface op) {
  MemRefType type = op.getBase().getType();
  bool mayBeShared = op.isUpdate() || !isa<GMemDialect>(op->getDialect());
  if (type.getMemorySpace() && !isGlobalSpace(type.getMemorySpace()) &&
      !(mayBeShared && isShared(op)))
    return op->emitOpError("needs global ")
           << (mayBeShared ? "or shared " : "")
           << "memory, but the memref is in address space "
           << type.getMemorySpace() << "; use memref or vector ops there";
  if (static_cast<int64_t>(op.getIndices().size()) != type.getRank())
    return op->emitOpError("has ")
           << op.getIndices().size() << " indices for a memref of rank "
           << type.getRank();
  if (failed(verifyValueType(op)))
    return failure();
  if (!type.isStrided())
    return op->emitOpError("needs a memref with a strided layout");
  if ((op.getRunLength() > 1 || op.getRunOffsets()) &&
      !type.isLastDimUnitStride())
    return op->emitOpError("needs unit stride in the memref's last dimension; "
                           "access strided elements one at a time");
  if (std::optional<uint64_t> alignment = op.getAlignment();
      alignment && (!llvm::isPowerOf2_64(*alignment) ||
                    static_cast<int64_t>(*alignment) < 0))
    return op->emitOpError("needs an alignment that is a power of two, not ")
           << static_cast<int64_t>(*alignment);
  return success();
}

//===----------------------------------------------------------------------===//
// Effects and canonicalization
//===----------------------------------------------------------------------===//

void gmem::getOrderedEffects(EffectList &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

void gmem::getAccessEffects(HintedOpInterface op, Direction direction,
                            OpOperand *memory, EffectList &effects) {
  MemoryEffects::Effect *read = MemoryEffects::Read::get();
  MemoryEffects::Effect *write = MemoryEffects::Write::get();
  if (op.getHints().order)
    return getOrderedEffects(effects);
  MemoryEffects::Effect *effect = direction == Direction::Load ? read : write;
  if (memory)
    effects.emplace_back(effect, memory);
  else
    effects.emplace_back(effect);
}

bool gmem::staysNarrow(AccessOpInterface op) {
  return op.getValid() && op->hasAttr(GMemDialect::kNarrowAttrName);
}

bool gmem::isPlainLoad(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access && access.isRead() &&
         !cast<HintedOpInterface>(op).getHints().order;
}

bool gmem::canLoadsOvertake(Operation *op) {
  return !op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
         (isMemoryEffectFree(op) ||
          isa<RequestOp, ExpectOp, PrefetchOp, PfOp>(op));
}

static bool isAlwaysOff(AccessOpInterface op) {
  auto isZero = [](Value guard) {
    return guard && matchPattern(guard, m_Zero());
  };
  if (isZero(op.getCondition()))
    return true;
  // The lanes of a tile meet whatever their own masks are.
  if (op.getNumLanes() == 1 && isZero(op.getMask()))
    return true;
  return op.getValid() && getConstantIntValue(op.getValid()).value_or(1) <= 0;
}

LogicalResult gmem::canonicalizeAccess(AccessOpInterface op, Value fill,
                                       PatternRewriter &rewriter) {
  if (isAlwaysOff(op)) {
    if (!op->getNumResults())
      rewriter.eraseOp(op);
    else if (fill)
      rewriter.replaceOp(op, fill);
    else
      rewriter.replaceOpWithNewOp<arith::ConstantOp>(
          op, rewriter.getZeroAttr(op.getValueType()));
    return success();
  }

  auto drop = [&](MutableOperandRange guard) {
    rewriter.modifyOpInPlace(op, [&] { guard.clear(); });
    return success();
  };
  if (op.getCondition() && matchPattern(op.getCondition(), m_One()))
    return drop(op.getConditionMutable());
  if (op.getMask() && matchPattern(op.getMask(), m_One()))
    return drop(op.getMaskMutable());
  if (op.getValid() && getConstantIntValue(op.getValid()).value_or(0) >=
                           op.getLength() * op.getNumLanes())
    return drop(op.getValidMutable());

  auto cast = op.getBase().getDefiningOp<memref::CastOp>();
  if (!cast || !memref::CastOp::canFoldIntoConsumerOp(cast))
    return failure();
  rewriter.modifyOpInPlace(op,
                           [&] { op.getBaseMutable().set(cast.getSource()); });
  return success();
}
