//===- Pipelines.cpp - The order of the passes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Pipelines/Pipelines.h"

#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Target/Chip.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::gmem;

static bool isForEmulator(const PipelineOptions &options) {
  return options.format == "emulator";
}

static void addCleanup(OpPassManager &pm) {
  // Workaround (MLIR 22.1): this pattern gives a wrong value to an `scf.while`
  // that hands one result of an `scf.if` on twice. Clang and GCC name it
  // differently.
  const std::string wrong[] = {"(anonymous namespace)::WhileMoveIfDown",
                               "{anonymous}::WhileMoveIfDown"};
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Normal);
  pm.addPass(createCanonicalizerPass(config, wrong));
  pm.addPass(createCSEPass());
}

void gmem::buildPreparationPipeline(OpPassManager &pm,
                                    const PipelineOptions &options) {
  pm.addPass(warp::createWarpPlanRowsPass({options.chip}));
  pm.addPass(createGMemPreparePass({options.chip, options.features}));
}

void gmem::buildLegalizationPipeline(OpPassManager &pm,
                                     const PipelineOptions &options) {
  buildPreparationPipeline(pm, options);
  OpPassManager &device = pm.nest<gpu::GPUModuleOp>();
  device.addPass(warp::createWarpExpandRowsPass());
  device.addPass(createGMemResolveInlinePtxPass({isForEmulator(options)}));
  device.addPass(createGMemNarrowFloatsPass());
  device.addPass(createGMemDefineArithmeticPass());
  device.addPass(warp::createWarpSplitGroupsPass());
  device.addPass(createGMemPlaceAllocationsPass());
  if (options.raise) {
    device.addPass(createGMemRoundSharesPass());
    device.addPass(createGMemVersionStridesPass());
    device.addPass(createConvertVectorToGMemPass({/*mark=*/true}));
  }
  device.addPass(createGMemLowerVectorAccessesPass());
  device.addPass(createConvertGPUToWarpPass());
  device.addPass(warp::createWarpPrefetchAheadPass({options.raise}));
  if (options.raise) {
    device.addPass(createGMemAddFastPathsPass());
    device.addPass(createGMemReuseAccessesPass());
    device.addPass(createGMemMergeAccessesPass());
    device.addPass(createGMemHoistAccessesPass());
    device.addPass(createGMemHintLastUsePass());
  }
  device.addPass(createGMemUnrollLoadsPass());
  if (options.raise)
    device.addPass(createGMemBoundRegistersPass());
  if (isForEmulator(options))
    device.addPass(createGMemRecordRequestsPass());
  device.addPass(createGMemFoldViewsPass());
  addCleanup(device);
  device.addPass(createGMemInferAlignmentPass());
  device.addPass(createLowerAffinePass());
  if (isForEmulator(options))
    device.addPass(createGMemAddChecksPass({options.narrowIndex}));
  device.addPass(createGMemClusterLoadsPass());
  device.addPass(warp::createWarpPlanPass());
  device.addPass(warp::createWarpAllocatePass());
  device.addPass(warp::createWarpSynchronizePass());
  device.addPass(warp::createWarpExpandPass());
  if (options.raise)
    device.addPass(warp::createWarpRealignStoresPass());
  addCleanup(device);
  device.addPass(createGMemLegalizePass());
}

void gmem::buildDevicePipeline(OpPassManager &pm,
                               const PipelineOptions &options) {
  buildLegalizationPipeline(pm, options);
  OpPassManager &device = pm.nest<gpu::GPUModuleOp>();
  device.addPass(createCSEPass());
  device.addPass(createGMemLowerUpstreamPass());
  device.addPass(createConvertNVGPUToNVVMPass());
  device.addPass(createLowerAffinePass());
  if (options.narrowIndex)
    device.addPass(createGMemNarrowIndexPass());
  device.addPass(createGMemLowerControlFlowPass());
  device.addPass(createConvertWarpToNVVMPass());
  if (!isForEmulator(options))
    device.addPass(createConvertGMemToNVVMPass());
  device.addPass(createConvertKernelsToLLVMPass({options.barePointers}));
  if (!isForEmulator(options))
    device.addPass(createConvertNVVMToLLVMPass());
  device.addPass(createReconcileUnrealizedCastsPass());
  if (isForEmulator(options))
    device.addPass(createConvertToEmulatorPass({options.checkRaces}));
  else if (options.lineInfo)
    pm.addPass(LLVM::createDIScopeForLLVMFuncOpPass(
        {LLVM::DIEmissionKind::DebugDirectivesOnly}));
}

void gmem::buildLowerToNVVMPipeline(OpPassManager &pm,
                                    const PipelineOptions &options) {
  buildDevicePipeline(pm, options);
  pm.addPass(
      createGMemModuleToBinaryPass({options.format, options.ptxasOptions}));
  pm.addPass(createGMemInlineAsyncPass());
  pm.addPass(createConvertNVGPUToNVVMPass());
  pm.addPass(createGMemPrepareHostPass());
  pm.addPass(createConvertVectorToSCFPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(arith::createArithExpandOpsPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertVectorToLLVMPass());
  // In upstream's pipeline too, functions keep their descriptors.
  if (options.hostBarePointers)
    pm.addPass(createConvertFuncToLLVMPass());
  GpuToLLVMConversionPassOptions host;
  host.hostBarePtrCallConv = options.hostBarePointers;
  host.kernelBarePtrCallConv = options.barePointers;
  pm.addPass(createGpuToLLVMConversionPass(host));
  pm.addPass(createReconcileUnrealizedCastsPass());
}

std::unique_ptr<Pass>
gmem::createGMemLowerOpsPass(const GMemLowerOpsPassOptions &given) {
  OpPassManager pm(ModuleOp::getOperationName());
  PipelineOptions options;
  options.chip = given.chip;
  options.raise = given.raise;
  buildLegalizationPipeline(pm, options);
  OpPassManager &device = pm.nest<gpu::GPUModuleOp>();
  device.addPass(createGMemLowerUpstreamPass());
  device.addPass(createConvertWarpToNVVMPass());
  device.addPass(createConvertGMemToNVVMPass());
  return createGMemKeepTargetsPass({{std::move(pm)}, given.ptx});
}

llvm::Error gmem::fitToDevice(PipelineOptions &options, StringRef chip,
                              unsigned ptxVersion, bool loadsCubins) {
  unsigned sm = 0;
  (void)llvm::to_integer(chip.drop_until(llvm::isDigit), sm);
  std::optional<Chip> best = Chip::findPortable(sm, ptxVersion);
  if (!best)
    return llvm::createStringError("the GPU is " + chip + ", but gmem needs " +
                                   Chip::getAll().front().getName() +
                                   " or later");
  if (options.chip.empty())
    options.chip = best->getName();
  // The driver compiles PTX for a later chip; a cubin runs only on its own.
  bool isOwn = StringRef(options.chip).rtrim("af") == chip;
  options.format = isOwn && loadsCubins ? "cubin" : "ptx";
  return llvm::Error::success();
}

FailureOr<Output> gmem::emitKernels(ModuleOp module, OutputFormat format,
                                    StringRef only, StringRef ptxasOptions) {
  SmallVector<Operation *> sources;
  module.walk([&](gpu::GPUModuleOp source) {
    if (only.empty() || source.getName() == only)
      sources.push_back(source);
  });
  if (!sources.empty())
    return emit(sources, format, ptxasOptions);
  if (!only.empty())
    return emitError(module.getLoc(), "there is no gpu.module named '")
           << only << "'";
  return emitError(module.getLoc(), "there is no kernel to compile; the input "
                                    "needs a gpu.module or a gpu.launch");
}
