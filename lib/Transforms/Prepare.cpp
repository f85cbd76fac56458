//===- Prepare.cpp - Outlining, inlining and the chip ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass brings any input into the form that the later passes expect. All
// device code is in a `gpu.module` that names its chip, and calls are inlined
// where they can be:
//
//   func.func @f {                   func.func @f { gpu.launch_func @f_kernel }
//     gpu.launch { call @g }   =>    gpu.module [the chip] {
//   }                                  gpu.func @f_kernel { the body of @g }
//                                    }
//
// It then refuses `gmem` and `warp` ops that stand outside device code, or
// whose memory is known not to be global.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Limits.h"
#include "gmem/Target/Nesting.h"
#include "gmem/Target/Tuning.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMPREPAREPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static bool isOurs(Operation *op) {
  return isa_and_present<GMemDialect, warp::WarpDialect>(op->getDialect());
}

/// Upstream's outliner gives all kernels of a host function the same name, so
/// they could not share a PTX file. This names them apart, and the first keeps
/// upstream's name.
static void nameLaunches(ModuleOp module) {
  llvm::StringSet<> taken;
  module.walk([&](gpu::GPUFuncOp kernel) { taken.insert(kernel.getName()); });
  module.walk([&](gpu::LaunchOp launch) {
    auto host = launch->getParentOfType<FunctionOpInterface>();
    if (launch.getFunction() || !host)
      return;
    std::string stem = toPtxName(host.getName()) + "_kernel";
    std::string name = stem;
    for (unsigned i = 0; !taken.insert(name).second; ++i)
      name = (stem + "_" + Twine(i)).str();
    launch.setFunction(name);
  });
}

/// The outliner copies the functions that a kernel calls and leaves the
/// originals, which the host cannot compile if they hold device ops.
static void eraseOutlinedHelpers(ModuleOp module) {
  llvm::StringSet<> copied;
  for (auto device : module.getOps<gpu::GPUModuleOp>())
    for (auto function : device.getOps<func::FuncOp>())
      copied.insert(function.getName());
  auto mayNeedDevice = [](Operation *op) {
    return WalkResult(failure(
        isOurs(op) || isa<func::CallOp>(op) ||
        isa_and_present<gpu::GPUDialect, NVVM::NVVMDialect>(op->getDialect())));
  };
  // Helpers may call each other, so keep those that the rest can reach.
  DenseMap<StringRef, Operation *> unreached;
  SmallVector<Operation *> reached;
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (function && copied.contains(function.getName()) &&
        function.walk(mayNeedDevice).wasInterrupted())
      unreached[function.getName()] = function;
    else if (!op.hasTrait<OpTrait::SymbolTable>())
      reached.push_back(&op);
  }
  while (!reached.empty() && !unreached.empty()) {
    auto uses = SymbolTable::getSymbolUses(reached.pop_back_val());
    if (!uses)
      return;
    for (const SymbolTable::SymbolUse &use : *uses) {
      StringRef name = use.getSymbolRef().getRootReference();
      if (Operation *helper = unreached.lookup(name)) {
        unreached.erase(name);
        reached.push_back(helper);
      }
    }
  }
  for (Operation *helper : llvm::make_second_range(unreached))
    helper->erase();
}

/// The outliner tells a kernel the constant sizes of its grid and its block,
/// but not of its cluster. `launch` must be the kernel's only one.
static void noteClusterSize(gpu::LaunchFuncOp launch) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      launch, launch.getKernel());
  if (!kernel || !launch.hasClusterSize())
    return;
  SmallVector<int32_t> sizes;
  for (Value size : {launch.getClusterSizeX(), launch.getClusterSizeY(),
                     launch.getClusterSizeZ()})
    sizes.push_back(std::clamp<int64_t>(getConstantIntValue(size).value_or(0),
                                        0, INT32_MAX));
  if (!llvm::is_contained(sizes, 0))
    kernel.setKnownClusterSize(sizes);
}

/// Lets the inliner erase the functions that it has copied into their callers,
/// and says whether there are any calls.
static bool hideCallees(gpu::GPUModuleOp module) {
  SymbolTable symbols(module);
  bool hasCalls = false;
  module.walk([&](CallOpInterface op) {
    hasCalls = true;
    if (auto call = dyn_cast<func::CallOp>(*op))
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee()))
        callee.setPrivate();
  });
  return hasCalls;
}

/// Workaround (MLIR 22.1): the inliner leaves each call that stands directly in
/// a `gpu.func`, as the `gpu` dialect does not say that its regions may be
/// inlined into. This inlines those calls, once the inliner has done the rest.
static void inlineIntoKernels(gpu::GPUModuleOp module) {
  struct IntoAnyRegion : InlinerInterface {
    using InlinerInterface::InlinerInterface;
    using InlinerInterface::isLegalToInline;
    bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override {
      return true;
    }
  } interface(module.getContext());
  SymbolTable symbols(module);
  llvm::SetVector<func::FuncOp> inlined;
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    for (func::CallOp call : llvm::to_vector(kernel.getOps<func::CallOp>())) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee ||
          failed(inlineCall(interface, InlinerConfig().getCloneCallback(), call,
                            callee, &callee.getBody())))
        continue;
      call.erase();
      inlined.insert(callee);
    }
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (func::FuncOp callee : inlined)
    if (users.useEmpty(callee))
      callee.erase();
}

/// The compiler cannot tell which PTX version hand-written NVVM needs, so a
/// module that has any gets a recent one.
static void allowForeignInstructions(gpu::GPUModuleOp module,
                                     const Chip &chip) {
  WalkResult foreign = module.walk([](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    return WalkResult(failure(dialect == "nvvm" || dialect == "nvgpu" ||
                              isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp,
                                  gpu::SubgroupMmaComputeOp>(op)));
  });
  if (foreign.wasInterrupted())
    requirePtxVersion(module, chip, Chip::kRecentPtx);
}

/// Refuses the clusters and the asynchronous copies that a chip lacks, for
/// which LLVM would have no instruction.
static LogicalResult checkFeatures(Operation *op) {
  if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
      launch && launch.hasClusterSize())
    if (auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
            op, launch.getKernel()))
      return requireFeature(kernel, Feature::Cluster);
  if (!op->getParentOfType<gpu::GPUModuleOp>())
    return success();
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  if (auto sizes = kernel ? kernel.getKnownClusterSizeAttr() : nullptr;
      sizes &&
      Chip::countThreads(sizes).value_or(INT64_MAX) > Chip::kMaxClusterBlocks)
    return emitError(op->getLoc(), "a cluster of (")
           << sizes.asArrayRef() << ") blocks; it must have from 1 to "
           << Chip::kMaxClusterBlocks;
  StringRef name = op->getName().getStringRef();
  if ((kernel && kernel.getKnownClusterSize()) || isa<NVVM::MapaOp>(op) ||
      name.starts_with("gpu.cluster_") || name.starts_with("nvvm.cluster."))
    return requireFeature(op, Feature::Cluster);
  if (isa<NVVM::CpAsyncOp>(op) || name == "nvgpu.device_async_copy")
    return requireFeature(op, Feature::AsyncCopy);
  return success();
}

static WalkResult checkPlace(Operation *op) {
  if (failed(checkFeatures(op)))
    return WalkResult::interrupt();
  if (!isOurs(op))
    return WalkResult::advance();
  if (!op->getParentOfType<gpu::GPUModuleOp>() ||
      !op->getParentOfType<FunctionOpInterface>())
    return op->emitOpError(
        "runs only on a GPU; put it in a gpu.launch, or in a "
        "function of a gpu.module");
  auto access = dyn_cast<AccessOpInterface>(op);
  if (!access || isShared(access) ||
      getMemoryOrigin(access.getBase()) != MemoryOrigin::Other)
    return WalkResult::advance();
  if (access.isUpdate())
    return op->emitOpError(
        "needs global memory, or a memref whose type says that it is shared; "
        "use 'memref.atomic_rmw' on others");
  return op->emitOpError("needs global memory, but the memref is shared or "
                         "private; use memref or vector ops there");
}

namespace {
struct PreparePass : gmem::impl::GMemPreparePassBase<PreparePass> {
  using Base::Base;

  LogicalResult setTarget(gpu::GPUModuleOp module) {
    FailureOr<Chip> target = Chip::of(module, chip);
    if (failed(target))
      return failure();
    setChip(module, *target);
    allowForeignInstructions(module, *target);
    unsigned ptx = 0;
    if (!features.empty() &&
        StringRef(features).split("+ptx").second.consumeInteger(10, ptx))
      return emitError(module.getLoc(), "the features '")
             << features << "' name no PTX version; write one as +ptx80";
    requirePtxVersion(module, *target, ptx);
    // This refuses a version that does not exist.
    return Chip::of(module);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkNesting(module)))
      return signalPassFailure();
    if (llvm::Error error = gmem::Tuning::fromEnvironment().takeError()) {
      emitError(module.getLoc(), llvm::toString(std::move(error)));
      return signalPassFailure();
    }
    nameLaunches(module);
    OpPassManager outline(ModuleOp::getOperationName());
    outline.addPass(createGpuLaunchSinkIndexComputationsPass());
    outline.addPass(createGpuKernelOutliningPass());
    bool hasLaunches =
        module.walk([](gpu::LaunchOp) { return WalkResult::interrupt(); })
            .wasInterrupted();
    DenseSet<Attribute> given;
    module.walk(
        [&](gpu::LaunchFuncOp launch) { given.insert(launch.getKernel()); });
    if (hasLaunches && failed(runPipeline(outline, module)))
      return signalPassFailure();
    module.walk([&](gpu::LaunchFuncOp launch) {
      if (!given.contains(launch.getKernel()))
        noteClusterSize(launch);
    });
    eraseOutlinedHelpers(module);

    // Nothing is simplified yet: the emulator must see accesses as written.
    OpPassManager inliner(gpu::GPUModuleOp::getOperationName());
    inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    SmallVector<gpu::GPUModuleOp> devices;
    module.walk([&](gpu::GPUModuleOp device) { devices.push_back(device); });
    for (gpu::GPUModuleOp device : devices) {
      if (hideCallees(device)) {
        if (failed(runPipeline(inliner, device)))
          return signalPassFailure();
        inlineIntoKernels(device);
      }
      if (failed(setTarget(device)))
        return signalPassFailure();
    }
    // Inlining nests a function's regions inside its callers'.
    if (failed(checkNesting(module)) ||
        module.walk<WalkOrder::PreOrder>(checkPlace).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
