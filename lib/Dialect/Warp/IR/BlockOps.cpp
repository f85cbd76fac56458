//===- BlockOps.cpp - Groups, 2-D tiles and staging -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/MemorySpace.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Hardware;

GroupAttr warp::getGroup(Operation *op) {
  return op->getAttrOfType<GroupAttr>(WarpDialect::kGroupAttrName);
}

unsigned warp::countThreads(Operation *op, uint64_t width) {
  GroupAttr group = getGroup(op);
  return group ? group.getThreads() * group.getBlocks() : width;
}

LogicalResult GroupAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                unsigned threads, unsigned blocks) {
  if (threads < 1 || threads > Hardware::kMaxThreads || blocks < 1 ||
      blocks > Hardware::kMaxClusterBlocks)
    return emitError() << "a group has from 1 to " << Hardware::kMaxThreads
                       << " threads, and from 1 to "
                       << Hardware::kMaxClusterBlocks << " blocks";
  return success();
}

/// Checks a memref of which `op` moves consecutive elements of type `element`.
template <typename Op>
static LogicalResult verifyBase(Op op, Type element, int64_t leastRank) {
  MemRefType type = op.getBase().getType();
  if (type.getRank() < leastRank ||
      static_cast<int64_t>(op.getIndices().size()) != type.getRank())
    return op.emitOpError("needs a memref of rank ")
           << leastRank << " or more, and an index for each dimension";
  if (element != type.getElementType())
    return op.emitOpError("moves ")
           << element << ", but the memref holds " << type.getElementType();
  if (!type.isLastDimUnitStride())
    return op.emitOpError("needs unit stride in the memref's last dimension");
  if (type.getMemorySpace() && !gmem::isGlobalSpace(type.getMemorySpace()) &&
      (isa<StageOp>(*op) || gmem::getSpace(type) != gmem::Space::Shared))
    return op.emitOpError("needs global memory, but the memref is in address "
                          "space ")
           << type.getMemorySpace();
  return success();
}

//===----------------------------------------------------------------------===//
// 2-D tiles
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyShape(Op op, VectorType type) {
  constexpr int64_t kMostElements = Hardware::kMaxThreads * kMaxItems;
  ArrayRef<int64_t> shape = op.getShape();
  int64_t items = type.getNumElements();
  if (op.getLayout() == Layout::Rotated)
    return op.emitOpError("takes the blocked or the striped layout");
  if (shape.size() != 2 || *llvm::min_element(shape) < 1 ||
      *llvm::max_element(shape) > kMostElements ||
      shape[0] * shape[1] > kMostElements)
    return op.emitOpError(
               "needs a number of rows and one of columns, for up to ")
           << kMostElements << " elements";
  if (items > kMaxItems || shape[0] * shape[1] % items != 0)
    return op.emitOpError("cannot deal out ")
           << shape[0] << " x " << shape[1] << " elements, " << items
           << " to each thread; the items must divide them, and be at most "
           << kMaxItems;
  return gmem::verifyElementType(op, type.getElementType());
}

template <typename Op>
static LogicalResult verify2D(Op op, VectorType type,
                              gmem::Direction direction) {
  if (op.getAlignment() && !llvm::isPowerOf2_64(*op.getAlignment()))
    return op.emitOpError("needs an alignment that is a power of two");
  return success(succeeded(verifyShape(op, type)) &&
                 succeeded(verifyBase(op, type.getElementType(), 2)) &&
                 succeeded(gmem::verifyHints(op, direction)));
}

LogicalResult Load2DOp::verify() {
  return verify2D(*this, getType(), gmem::Direction::Load);
}

LogicalResult Store2DOp::verify() {
  return verify2D(*this, getValue().getType(), gmem::Direction::Store);
}

LogicalResult TransposeOp::verify() { return verifyShape(*this, getType()); }

//===----------------------------------------------------------------------===//
// Staging
//===----------------------------------------------------------------------===//

LogicalResult StagedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 unsigned size, Type elementType) {
  uint64_t bytes = uint64_t{size} * gmem::getElementBytes(elementType);
  if (!bytes || bytes > Hardware::kLargestSharedBytes)
    return emitError() << "a staged copy has from 1 to "
                       << Hardware::kLargestSharedBytes
                       << " bytes, of integers or floats of 8 to 64 bits";
  return success();
}

Type warp::getStagedViewType(Type staged) {
  auto type = dyn_cast<StagedType>(staged);
  if (!type)
    return staged;
  return MemRefType::get(
      ShapedType::kDynamic, type.getElementType(), MemRefLayoutAttrInterface(),
      gpu::AddressSpaceAttr::get(staged.getContext(),
                                 gpu::AddressSpace::Workgroup));
}

LogicalResult StageOp::verify() {
  return verifyBase(*this, getType().getElementType(), 1);
}
