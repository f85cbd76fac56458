//===- RowOps.cpp - Operations on whole rows ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace mlir::warp;
using gmem::Hardware;

bool warp::isRowOp(Operation *op) {
  return isa<RowReduceOp, RowScanOp, RowElementOp, RowPositionOp>(op);
}

LogicalResult MappingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  MappingKind kind, unsigned threads,
                                  unsigned lanes, unsigned items, unsigned rows,
                                  unsigned blocks, unsigned /*ahead*/) {
  constexpr unsigned kMostItems = 256;
  constexpr unsigned kMostRows = 16384;
  bool isWarp = lanes <= kWarpSize;
  if (!threads || threads % kWarpSize || threads > Hardware::kMaxThreads ||
      !(isWarp ? llvm::isPowerOf2_32(lanes) : lanes == threads))
    return emitError() << "a mapping needs a block of whole warps, and 'lanes' "
                          "that are a logical warp or the whole block";
  if (!items || items > kMostItems)
    return emitError() << "a mapping has from 1 to " << kMostItems << " items";
  if (kind == MappingKind::Staged) {
    if (!isWarp || !rows || rows % kWarpSize || rows > kMostRows || blocks != 1)
      return emitError() << "the staged mapping gives a row to a logical warp, "
                            "and a block a multiple of 32 rows, up to "
                         << kMostRows;
    return success();
  }
  if (rows != threads / lanes)
    return emitError() << "this mapping needs 'rows' to be threads / lanes";
  if (isWarp && (kind != MappingKind::Registers || blocks != 1))
    return emitError() << "this mapping needs a block of several warps for "
                          "each row";
  if (kind == MappingKind::Split
          ? blocks > threads
          : !blocks || blocks > Hardware::kMaxClusterBlocks)
    return emitError() << "a row has from 1 to " << Hardware::kMaxClusterBlocks
                       << " blocks, or if it is split at most 'threads'";
  return success();
}

SmallVector<TypedValue<MemRefType>> RowsOp::getMemRefs() {
  return llvm::map_to_vector(
      getOperands().take_front(getInputs().size() + getOutputs().size()),
      [](Value value) { return cast<TypedValue<MemRefType>>(value); });
}

int64_t RowsOp::getRank() {
  int64_t rank = 0;
  for (TypedValue<MemRefType> memref : getMemRefs())
    rank = std::max(rank, memref.getType().getRank());
  return rank;
}

SmallVector<bool> RowsOp::findRowMemRefs() {
  SmallVector<bool> hasLast, isLong;
  int64_t rank = getRank();
  for (auto [i, memref] : llvm::enumerate(getMemRefs())) {
    ArrayRef<int64_t> shape = memref.getType().getShape();
    hasLast.push_back(i < getInputs().size()
                          ? !shape.empty()
                          : memref.getType().getRank() == rank);
    isLong.push_back(hasLast.back() && shape.back() != 1);
  }
  return llvm::is_contained(isLong, true) ? isLong : hasLast;
}

DenseSet<Value> RowsOp::findVarying() {
  llvm::SetVector<Value, SmallVector<Value>, DenseSet<Value>> varying;
  for (auto [argument, isRow] :
       llvm::zip(getRegion().getArguments(), findRowMemRefs()))
    if (isRow)
      varying.insert(argument);
  // A branch or a loop hands on each of its values by itself.
  RegionBranchSuccessorMapping flows;
  getRegion().walk([&](Operation *op) {
    if (isa<RowScanOp, RowPositionOp>(op))
      varying.insert(op->getResult(0));
    if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
      cast<RegionBranchOpInterface>(op).getSuccessorOperandInputMapping(flows);
  });
  for (size_t i = 0; i < varying.size(); ++i)
    for (OpOperand &use : varying[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto flow = flows.find(&use); flow != flows.end()) {
        varying.insert_range(flow->second);
        continue;
      }
      if (isa<RowReduceOp, RowElementOp, RowYieldOp>(user))
        continue;
      if (user->hasTrait<OpTrait::IsTerminator>())
        user = user->getParentOp();
      varying.insert_range(user->getResults());
      for (Region &region : user->getRegions())
        for (Block &block : region)
          varying.insert_range(block.getArguments());
    }
  return {varying.begin(), varying.end()};
}

LogicalResult RowsOp::verify() {
  int64_t rank = getRank();
  if (getOutputs().empty() || !rank)
    return emitOpError("needs an output, and a memref of rank 1 or more");
  if (static_cast<bool>(getWorkspace()) != static_cast<bool>(getPhase()) ||
      (getWorkspace() && !getWorkspace().getType().isLastDimUnitStride()))
    return emitOpError("takes a workspace with unit stride and a phase, or "
                       "neither");

  SmallVector<int64_t> sizes(rank, ShapedType::kDynamic);
  SmallVector<bool> isRow = findRowMemRefs();
  for (auto [i, memref] : llvm::enumerate(getMemRefs())) {
    MemRefType type = memref.getType();
    bool isInput = i < getInputs().size();
    if (failed(gmem::verifyElementType(*this, type.getElementType())))
      return failure();
    if (type.getMemorySpace() && !gmem::isGlobalSpace(type.getMemorySpace()))
      return emitOpError("needs global memory, not ") << type;
    if (isRow[i] && !type.isLastDimUnitStride())
      return emitOpError("needs unit stride in the last dimension of ")
             << type << "; copy it to a memref that has one";
    if (!isInput && type.getRank() < rank - 1)
      return emitOpError("needs outputs of rank ")
             << rank << ", or " << rank - 1 << " for scalars, not " << type;
    int64_t first = isInput ? rank - type.getRank() : 0;
    for (auto [own, size] : llvm::enumerate(type.getShape())) {
      int64_t &known = sizes[first + own];
      bool isLast = &known == &sizes.back();
      if (ShapedType::isDynamic(size) ||
          (isLast ? !isRow[i] : isInput && size == 1))
        continue;
      if (ShapedType::isStatic(known) && known != size)
        return emitOpError("has the sizes ")
               << known << " and " << size << " in dimension " << first + own;
      known = size;
    }
  }
  int64_t least = getMinLength().value_or(0);
  int64_t most = getMaxLength().value_or(INT64_MAX);
  if (least > most || (ShapedType::isStatic(sizes.back()) &&
                       (sizes.back() < least || sizes.back() > most)))
    return emitOpError("has no length from 'min_length' to 'max_length'");
  return success();
}

/// The region runs any number of times for an element, in any thread.
static bool canBeInRows(Operation *op) {
  if (isRowOp(op) || op->getName().getStringRef() == "cf.assert" ||
      isa<RowYieldOp, gmem::ExpectOp, gpu::PrintfOp, CallOpInterface>(op))
    return true;
  if (isa_and_present<WarpDialect, gpu::GPUDialect>(op->getDialect()))
    return false;
  return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
         op->hasTrait<OpTrait::IsTerminator>() ||
         (isa<MemoryEffectOpInterface>(op) &&
          !hasEffect<MemoryEffects::Write>(op));
}

LogicalResult RowsOp::verifyRegions() {
  Block &body = getRegion().front();
  auto getElementTypes = [](ValueRange memrefs) {
    return llvm::map_to_vector(memrefs.getTypes(), [](Type type) {
      return cast<MemRefType>(type).getElementType();
    });
  };
  auto yield = dyn_cast<RowYieldOp>(body.back());
  if (!llvm::equal(body.getArgumentTypes(), getElementTypes(getInputs())) ||
      !yield ||
      !llvm::equal(yield.getOperandTypes(), getElementTypes(getOutputs())))
    return emitOpError("region must take an element of each input, and give "
                       "one of each output to 'warp.row_yield'");

  DenseSet<Value> varying = findVarying();
  SmallVector<bool> isRow = findRowMemRefs();
  for (auto [i, value] : llvm::enumerate(yield.getValues()))
    if (!isRow[getInputs().size() + i] && varying.contains(value))
      return yield.emitOpError("gives output ")
             << i << " a value that varies along the row, but it takes a "
             << "scalar; reduce the value";
  WalkResult checked = body.walk([&](Operation *op) -> WalkResult {
    if (auto element = dyn_cast<RowElementOp>(op);
        element && varying.contains(element.getPosition()))
      return op->emitOpError("needs a position that is the same along the row");
    for (Operation *outer = op;
         isRowOp(op) && !isa<RowPositionOp>(op) && outer->getBlock() != &body;)
      if (outer = outer->getParentOp(); varying.contains(outer->getOperand(0)))
        return op->emitOpError("is in a branch whose condition varies along "
                               "the row; use 'arith.select'");
    if (canBeInRows(op))
      return WalkResult::advance();
    return op->emitOpError("writes memory or depends on its thread, so it "
                           "cannot be in a row function");
  });
  return failure(checked.wasInterrupted());
}

static LogicalResult verifyRowOp(Operation *op) {
  if (!op->getParentOfType<RowsOp>())
    return op->emitOpError("must be in a 'warp.rows'");
  if (isa<RowPositionOp>(op))
    return success();
  Operation *parent = op->getParentOp();
  while (isa<scf::IfOp>(parent))
    parent = parent->getParentOp();
  if (!isa<RowsOp>(parent))
    return op->emitOpError("cannot be in '")
           << parent->getName() << "'; move it out, or unroll the loop";
  Type type = op->getResult(0).getType();
  if (type.isInteger(1) ||
      (!isa<VectorType>(type) && gmem::getElementBytes(type)))
    return success();
  return op->emitOpError("needs an integer or a float of up to 64 bits, not ")
         << type;
}

LogicalResult RowReduceOp::verify() {
  return success(succeeded(verifyRowOp(*this)) &&
                 succeeded(verifyKind(*this, getKind(), getType())));
}

LogicalResult RowScanOp::verify() {
  return success(succeeded(verifyRowOp(*this)) &&
                 succeeded(verifyKind(*this, getKind(), getType())));
}

LogicalResult RowElementOp::verify() { return verifyRowOp(*this); }

LogicalResult RowPositionOp::verify() { return verifyRowOp(*this); }
