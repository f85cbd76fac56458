//===- LinalgToWarp.cpp - Raises linalg ops on rows -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A linalg op works on rows if its last loop runs along a stride of 1 in each
// operand that has that loop, and no other loop reduces. Its body is then
// nearly the region of a `warp.rows`. Only an accumulator changes:
//
//   %new = arith.addf %old, %v    =>    %sum = warp.row_reduce add %v
//                                       %new = arith.addf %old, %sum
//
//===----------------------------------------------------------------------===//

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_CONVERTLINALGTOWARPPASS
#include "gmem/Conversion/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::warp;

static bool isUsable(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.isStrided() &&
         gmem::getElementBytes(type.getElementType()) &&
         (!type.getMemorySpace() || gmem::isGlobalSpace(type.getMemorySpace()));
}

static std::optional<Kind> getKind(Operation *op) {
  using namespace arith;
  auto give = [](Kind kind) { return [kind](auto) { return kind; }; };
  return llvm::TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case<AddIOp, AddFOp>(give(Kind::Add))
      .Case<MulIOp, MulFOp>(give(Kind::Mul))
      .Case<MinUIOp>(give(Kind::MinUI))
      .Case<MinSIOp>(give(Kind::MinSI))
      .Case<MinNumFOp>(give(Kind::MinNumF))
      .Case<MinimumFOp>(give(Kind::MinimumF))
      .Case<MaxUIOp>(give(Kind::MaxUI))
      .Case<MaxSIOp>(give(Kind::MaxSI))
      .Case<MaxNumFOp>(give(Kind::MaxNumF))
      .Case<MaximumFOp>(give(Kind::MaximumF))
      .Case<AndIOp>(give(Kind::And))
      .Case<OrIOp>(give(Kind::Or))
      .Case<XOrIOp>(give(Kind::Xor))
      .Default(std::nullopt);
}

/// The op that takes an element into the accumulator of output `number`, if
/// nothing else sees the accumulator.
static Operation *findCombiner(linalg::LinalgOp op, int64_t number) {
  BlockArgument total = op.getRegionOutputArgs()[number];
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(number).getDefiningOp();
  bool isTiny = isa<FloatType>(total.getType()) &&
                total.getType().getIntOrFloatBitWidth() < 16;
  return combiner && getKind(combiner) && !isTiny && combiner->hasOneUse() &&
                 total.hasOneUse() && *total.user_begin() == combiner
             ? combiner
             : nullptr;
}

/// The dimension of an operand that each loop runs along, or -1.
static SmallVector<int64_t> findDims(AffineMap map) {
  SmallVector<int64_t> dims(map.getNumDims(), -1);
  for (auto [dim, result] : llvm::enumerate(map.getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(result))
      dims[loop.getPosition()] = static_cast<int64_t>(dim);
  return dims;
}

/// Says why `op` does not work on rows, or gives nothing if it does.
static StringRef findObstacle(linalg::LinalgOp op) {
  unsigned loops = op.getNumLoops();
  bool reduces = op.getNumReductionLoops() != 0;
  if (!loops || !op.getNumDpsInits() || op.getStaticLoopRanges().back() == 1)
    return "it has no rows of several elements";
  if (llvm::is_contained(ArrayRef(op.getIteratorTypesArray()).drop_back(),
                         utils::IteratorType::reduction))
    return "it reduces another loop than its last";
  bool readsAll = false;
  for (OpOperand &operand : op->getOpOperands()) {
    bool isInput = op.isDpsInput(&operand);
    if (isInput && !isa<ShapedType>(operand.get().getType()))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (!isUsable(operand.get()))
      return "an operand is not a strided memref of numbers in global memory";
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return "an index is not that of one loop";
    SmallVector<int64_t> dims = findDims(map);
    auto type = cast<MemRefType>(operand.get().getType());
    if (dims.back() >= 0 && type.getStridesAndOffset().first[dims.back()] != 1)
      return "its last loop does not run along a stride of 1";
    readsAll |= !llvm::is_contained(dims, -1);
    if (isInput)
      continue;
    int64_t number = operand.getOperandNumber() - op.getNumDpsInputs();
    if (llvm::is_contained(ArrayRef(dims).drop_back(), -1) ||
        (dims.back() < 0 && !(reduces && findCombiner(op, number))))
      return "an output is neither a row nor a reduction of a known kind";
    for (OpOperand &other : op->getOpOperands())
      if (other.get() == operand.get() &&
          (op.getMatchingIndexingMap(&other) != map ||
           (dims.back() < 0 && &other != &operand)))
        return "it reads other elements of what it writes";
  }
  if (!readsAll)
    return "no operand has all its loops";
  WalkResult walked = op.getBlock()->walk([&](Operation *inner) {
    auto index = dyn_cast<linalg::IndexOp>(inner);
    return WalkResult(success(index ? index.getDim() + 1 == loops &&
                                          inner->getParentOp() == op
                                    : isMemoryEffectFree(inner)));
  });
  return walked.wasInterrupted()
             ? "its body touches memory, or needs the number of its row"
             : "";
}

/// A view with a dimension for each loop, whose size is 1 where `map` has none.
static Value alignWithLoops(ImplicitLocOpBuilder &builder, Value memref,
                            AffineMap map) {
  if (map.isIdentity())
    return memref;
  auto layout = memref::ExtractStridedMetadataOp::create(builder, memref);
  SmallVector<OpFoldResult> oldSizes = layout.getConstifiedMixedSizes();
  SmallVector<OpFoldResult> oldStrides = layout.getConstifiedMixedStrides();
  SmallVector<OpFoldResult> sizes, strides;
  for (int64_t dim : findDims(map)) {
    sizes.push_back(dim < 0 ? builder.getIndexAttr(1) : oldSizes[dim]);
    strides.push_back(dim < 0 ? builder.getIndexAttr(1) : oldStrides[dim]);
  }
  return memref::ReinterpretCastOp::create(
      builder, memref, layout.getConstifiedMixedOffset(), sizes, strides);
}

/// Builds the op, and leaves the builder in its region.
static RowsOp startRows(ImplicitLocOpBuilder &builder, ValueRange inputs,
                        ValueRange outputs) {
  auto rows =
      RowsOp::create(builder, inputs, outputs, Value(), Value(), IntegerAttr(),
                     IntegerAttr(), IntegerAttr(), UnitAttr(), MappingAttr());
  Block *body = builder.createBlock(&rows.getRegion());
  for (Value input : inputs)
    body->addArgument(getElementTypeOrSelf(input), builder.getLoc());
  return rows;
}

static void raise(linalg::LinalgOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  IRMapping mapping;
  SmallVector<Value> inputs, outputs, arguments;
  DenseSet<Operation *> combiners;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    Value argument = op.getMatchingBlockArgument(&operand);
    if (!isa<MemRefType>(operand.get().getType())) {
      mapping.map(argument, operand.get());
      continue;
    }
    Value view = alignWithLoops(builder, operand.get(), map);
    // An input that is not used may be all that has the length of the rows.
    if (op.isDpsInput(&operand) || !argument.use_empty()) {
      inputs.push_back(view);
      arguments.push_back(argument);
    }
    if (op.isDpsInput(&operand))
      continue;
    if (findDims(map).back() < 0)
      combiners.insert(findCombiner(op, llvm::size(outputs)));
    outputs.push_back(view);
  }

  RowsOp rows = startRows(builder, inputs, outputs);
  mapping.map(arguments, rows.getRegion().getArguments());
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
      mapping.map(index.getResult(),
                  RowPositionOp::create(builder).getResult());
      continue;
    }
    Operation *copy = builder.clone(inner, mapping);
    if (!combiners.contains(&inner))
      continue;
    OpBuilder before(copy);
    OpOperand &element = copy->getOpOperand(
        llvm::is_contained(op.getRegionOutputArgs(), inner.getOperand(0)));
    element.set(RowReduceOp::create(before, inner.getLoc(), *getKind(&inner),
                                    element.get()));
  }
  RowYieldOp::create(
      builder,
      llvm::map_to_vector(op.getBlock()->getTerminator()->getOperands(),
                          [&](Value v) { return mapping.lookupOrDefault(v); }));
}

static StringRef findObstacle(linalg::SoftmaxOp op) {
  for (Value operand : op->getOperands())
    if (!isUsable(operand) || !isa<FloatType>(getElementTypeOrSelf(operand)) ||
        !cast<MemRefType>(operand.getType()).isLastDimUnitStride())
      return "an operand is not a memref of floats whose last stride is 1";
  return static_cast<int64_t>(op.getDimension()) + 1 == op.getInputOperandRank()
             ? ""
             : "it reduces another dimension than its last";
}

static void raise(linalg::SoftmaxOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  RowsOp rows = startRows(builder, op.getInput(), op.getOutput());
  rows.setApproximate(true);
  auto convert = [&](Value value, Type type) {
    return convertScalarToDtype(builder, op.getLoc(), value, type,
                                /*isUnsignedCast=*/false);
  };
  Value value = rows.getRegion().getArgument(0);
  if (!value.getType().isF64())
    value = convert(value, builder.getF32Type());
  Value top = RowReduceOp::create(builder, Kind::MaxNumF, value);
  Value power =
      math::ExpOp::create(builder, arith::SubFOp::create(builder, value, top));
  Value total = RowReduceOp::create(builder, Kind::Add, power);
  RowYieldOp::create(builder,
                     convert(arith::DivFOp::create(builder, power, total),
                             getElementTypeOrSelf(op.getOutput())));
}

namespace {
struct LinalgToWarpPass
    : gmem::impl::ConvertLinalgToWarpPassBase<LinalgToWarpPass> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([](Operation *op) {
      // What is in these has been given its threads already.
      if (isa<gpu::GPUModuleOp, gpu::LaunchOp, scf::ParallelOp, scf::ForallOp>(
              op))
        return WalkResult::skip();
      return llvm::TypeSwitch<Operation *, WalkResult>(op)
          .Case<linalg::LinalgOp, linalg::SoftmaxOp>([](auto op) {
            if (StringRef obstacle = findObstacle(op); !obstacle.empty()) {
              remark::missed(op.getLoc(),
                             remark::RemarkOpts::name("Rows").category("warp"))
                  << remark::reason("{0}", obstacle);
              return WalkResult::skip();
            }
            raise(op);
            op.erase();
            return WalkResult::skip();
          })
          .Default(WalkResult::advance());
    });
  }
};
} // namespace
