//===- PlanRows.cpp - Decides which threads hold a row --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In a kernel, `warp.rows` gets a mapping, and the kernel the launch that goes
// with it. In host code the op becomes launches. If its length is not known,
// there is one for each range of lengths, and the host picks at run time:
//
//   warp.rows  =>  if length <= 2         gpu.launch { warp.rows staged }
//                  ...
//                  else if length <= 512  gpu.launch { warp.rows registers }
//                  ...
//
//===----------------------------------------------------------------------===//

#include "RowFunction.h"
#include "Steps.h"

#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Remarks.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPPLANROWSPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;
using gmem::Chip;
using gmem::Int;

Int warp::countParts(RowLaunchAttr launch, Int length) {
  if (launch.getParts() == launch.getCluster())
    return length.like(launch.getParts());
  return ((length + (launch.getSpan() - 1)) / launch.getSpan())
      .clamp(launch.getCluster(), launch.getParts());
}

Int warp::countBlocks(RowLaunchAttr launch, Int rows, Int length) {
  return (rows + (launch.getRows() - 1)) / launch.getRows() *
         countParts(launch, length);
}

static RowLaunchAttr getLaunch(MappingAttr mapping, const RowFunction &function,
                               const RowCosts &costs) {
  bool isSplit = mapping.getKind() == MappingKind::Split;
  unsigned blocks = mapping.getBlocks();
  unsigned partials = 0;
  for (ArrayRef<Operation *> level : function.levels)
    partials += isSplit ? level.size() * blocks : 0;
  return RowLaunchAttr::get(
      mapping.getContext(), mapping.getThreads(), isSplit ? 1 : blocks,
      mapping.getRows(), mapping.getLanes() * mapping.getItems(),
      blocks ? blocks : INT32_MAX, isSplit ? function.levels.size() + 1 : 1,
      partials * kPartialWords, getDynamicBytes(mapping, costs));
}

static void remarkOnMapping(Location loc, MappingAttr mapping,
                            const RowCosts &costs) {
  auto report =
      remark::passed(loc, remark::RemarkOpts::name("Rows").category("warp"));
  report << remark::metric("Mapping", stringifyEnum(mapping.getKind()))
         << remark::metric("Threads", mapping.getThreads())
         << remark::metric("Lanes", mapping.getLanes())
         << remark::metric("Items", mapping.getItems())
         << remark::metric("Rows", mapping.getRows())
         << remark::metric("Blocks", mapping.getBlocks())
         << remark::metric("Ahead", mapping.getAhead())
         << remark::metric("LiveBytes", costs.liveBytes);
  if (costs.bounds.maxLength != RowBounds::kAny)
    report << remark::metric("MaxLength", costs.bounds.maxLength);
}

/// The mapping that the op has, if it can serve, or else the cost model's.
static FailureOr<MappingAttr> findMapping(RowsOp op, const RowCosts &costs,
                                          const Chip &chip) {
  MappingAttr mapping = op.getMappingAttr();
  if (!mapping)
    return pickMapping(op.getContext(), costs, chip);
  if (StringRef problem = findProblem(mapping, costs, chip); !problem.empty())
    return op.emitOpError("cannot take this mapping, as ")
           << problem << "; remove it to have one picked";
  if (mapping.getKind() != MappingKind::Split && mapping.getBlocks() > 1 &&
      !chip.has(gmem::Feature::Cluster))
    return op.emitOpError("has a mapping with clusters, which ")
           << chip.getName() << " lacks; it needs "
           << Chip::firstWith(gmem::Feature::Cluster).getName();
  return mapping;
}

FailureOr<RowLaunchAttr> warp::planRowKernel(RowsOp op, const Chip &chip) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op->getParentOp());
  if (!kernel || !kernel.isKernel() || !op->getBlock()->isEntryBlock() ||
      !llvm::hasSingleElement(op->getBlock()->getOps<RowsOp>()))
    return op.emitOpError("decides how its kernel is launched; put it in host "
                          "code, or alone at the top level of a kernel");
  simplifyRows(op);
  RowFunction function(op, /*hasParts=*/true);
  RowCosts costs = function.getCosts();
  FailureOr<MappingAttr> mapping = findMapping(op, costs, chip);
  if (failed(mapping))
    return failure();
  if (!op.getMapping())
    remarkOnMapping(op.getLoc(), *mapping, costs);
  op.setMappingAttr(*mapping);

  RowLaunchAttr launch = getLaunch(*mapping, function, costs);
  auto along = [&](unsigned size) {
    return DenseI32ArrayAttr::get(op.getContext(),
                                  {static_cast<int32_t>(size), 1, 1});
  };
  auto differs = [&](DenseI32ArrayAttr stated, unsigned size) {
    return stated && stated != along(size);
  };
  if (differs(kernel.getKnownBlockSizeAttr(), launch.getThreads()) ||
      differs(kernel.getKnownClusterSizeAttr(), launch.getCluster()))
    return op.emitOpError("needs blocks of ")
           << launch.getThreads() << " threads in clusters of "
           << launch.getCluster()
           << ", but its kernel states other sizes; leave those out";
  kernel.setKnownBlockSizeAttr(along(launch.getThreads()));
  if (launch.getCluster() > 1)
    kernel.setKnownClusterSizeAttr(along(launch.getCluster()));
  kernel->setAttr(WarpDialect::kLaunchAttrName, launch);
  return launch;
}

namespace {
/// One of the kernels of a host's op.
struct Variant {
  RowCosts costs;
  MappingAttr mapping;
};
} // namespace

/// Cuts the op's lengths at each power of two, and its longest by their number
/// of rows. Neighbours that get one mapping are joined again.
static FailureOr<SmallVector<Variant>> findVariants(const RowFunction &function,
                                                    const Chip &chip) {
  const RowCosts whole = function.getCosts();
  SmallVector<RowBounds> parts{whole.bounds};
  while (!function.op.getMapping()) {
    RowBounds rest = parts.back();
    int64_t end = llvm::PowerOf2Ceil(std::max<int64_t>(rest.minLength, 2));
    if (rest.minLength > RowBounds::kLongestHeld) {
      parts.back().maxRows = std::min(rest.maxRows, RowBounds::kFewRows);
      if (rest.maxRows > RowBounds::kFewRows)
        parts.push_back(rest);
      break;
    }
    if (rest.maxLength <= std::max(end, 2 * rest.minLength))
      break;
    parts.back().maxLength = end;
    parts.push_back({end + 1, rest.maxLength, rest.maxRows});
  }

  SmallVector<Variant> variants;
  for (RowBounds bounds : parts) {
    RowCosts costs = whole;
    costs.bounds = bounds;
    costs.hasWorkspace = function.op.getMapping() || bounds.wantsWorkspace();
    FailureOr<MappingAttr> mapping = findMapping(function.op, costs, chip);
    if (failed(mapping))
      return failure();
    if (!variants.empty() && variants.back().mapping == *mapping)
      costs.bounds.minLength = variants.pop_back_val().costs.bounds.minLength;
    variants.push_back({costs, *mapping});
  }
  return variants;
}

static void buildLaunch(const RowFunction &function, const Variant &variant,
                        Int rows, Int length) {
  ImplicitLocOpBuilder &builder = rows.getBuilder();
  RowLaunchAttr shape = getLaunch(variant.mapping, function, variant.costs);
  auto launchOnce = [&](Value workspace, Value phase) {
    Value one = rows.like(1);
    Value ones = shape.getCluster() > 1 ? one : Value();
    Value blocks = countBlocks(shape, rows, length);
    Value shared = shape.getShared()
                       ? Int::i32(builder, shape.getShared()).get()
                       : Value();
    auto launch = gpu::LaunchOp::create(
        builder, blocks, one, one, rows.like(shape.getThreads()).get(), one,
        one, shared, Type(), ValueRange(), TypeRange(), TypeRange(),
        ones ? rows.like(shape.getCluster()).get() : Value(), ones, ones);
    // Workaround (MLIR 22.1): the builder leaves out a cluster's arguments.
    while (launch.getBody().getNumArguments() <
           launch.getNumConfigRegionAttributes())
      launch.getBody().addArgument(builder.getIndexType(), launch.getLoc());
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&launch.getBody().front());
    auto op = cast<RowsOp>(builder.clone(*function.op));
    gpu::TerminatorOp::create(builder);
    auto limit = [](int64_t most) {
      return most == RowBounds::kAny ? std::nullopt
                                     : std::optional<uint64_t>(most);
    };
    op.setMappingAttr(variant.mapping);
    op.setMinLength(variant.costs.bounds.minLength);
    op.setMaxLength(limit(variant.costs.bounds.maxLength));
    op.setMaxRows(limit(variant.costs.bounds.maxRows));
    if (workspace) {
      op.getWorkspaceMutable().assign(workspace);
      op.getPhaseMutable().assign(phase);
    }
  };
  if (!shape.getWorkspace())
    return launchOnce({}, {});
  Value size = rows * shape.getWorkspace();
  Value workspace =
      gpu::AllocOp::create(
          builder, MemRefType::get(ShapedType::kDynamic, builder.getI32Type()),
          /*asyncToken=*/Type(), ValueRange(), size, ValueRange())
          .getMemref();
  scf::ForOp::create(builder, rows.like(0).get(),
                     rows.like(shape.getLaunches()).get(), rows.like(1).get(),
                     ValueRange(),
                     [&](OpBuilder &, Location, Value phase, ValueRange) {
                       launchOnce(workspace, phase);
                       scf::YieldOp::create(builder);
                     });
  gpu::DeallocOp::create(builder, /*asyncToken=*/Type(), ValueRange(),
                         workspace);
}

static LogicalResult planOnHost(RowsOp op, const Chip &chip) {
  if (op.getWorkspace())
    return op.emitOpError("allocates its own workspace in host code");
  simplifyRows(op);
  RowFunction function(op, /*hasParts=*/true);
  FailureOr<SmallVector<Variant>> variants = findVariants(function, chip);
  if (failed(variants))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Int rows = function.countRows(builder);
  Int length = function.getLength(builder);
  Int isLeft = rows > 0;
  for (const Variant &variant : *variants) {
    const RowBounds &bounds = variant.costs.bounds;
    remarkOnMapping(op.getLoc(), variant.mapping, variant.costs);
    Int serves = isLeft;
    if (&variant != &variants->back()) {
      serves = serves & (length <= bounds.maxLength) & (rows <= bounds.maxRows);
      isLeft = isLeft & ~serves;
    }
    gmem::buildIf(serves,
                  [&] { buildLaunch(function, variant, rows, length); });
  }
  op.erase();
  return success();
}

namespace {
struct PlanRowsPass : warp::impl::WarpPlanRowsPassBase<PlanRowsPass> {
  using Base::Base;

  LogicalResult plan(RowsOp op) {
    FailureOr<Chip> target = Chip::of(op, chip);
    if (failed(target))
      return failure();
    // This one's launch is made already, and is checked once it is a kernel.
    if (isa<gpu::LaunchOp>(op->getParentOp()) && op.getMapping())
      return success();
    if (op->getParentOfType<gpu::GPUModuleOp>() ||
        op->getParentOfType<gpu::LaunchOp>())
      return planRowKernel(op, *target);
    return planOnHost(op, *target);
  }

  void runOnOperation() override {
    SmallVector<RowsOp> ops;
    getOperation()->walk([&](RowsOp op) { ops.push_back(op); });
    for (RowsOp op : ops)
      if (failed(plan(op)))
        return signalPassFailure();
  }
};
} // namespace
