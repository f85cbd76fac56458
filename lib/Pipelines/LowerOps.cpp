//===- LowerOps.cpp - Preparing for upstream's NVVM pipeline --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Conversion/Passes.h"
#include "gmem/Pipelines/Pipelines.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLOWEROPSPASS
#include "gmem/Pipelines/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct LowerOpsPass : gmem::impl::GMemLowerOpsPassBase<LowerOpsPass> {
  using Base::Base;

  OpPassManager getPipeline() const {
    OpPassManager pm(ModuleOp::getOperationName());
    PipelineOptions options;
    options.chip = chip;
    options.raise = raise;
    buildLegalizationPipeline(pm, options);
    OpPassManager &device = pm.nest<gpu::GPUModuleOp>();
    device.addPass(createGMemLowerUpstreamPass());
    device.addPass(createConvertWarpToNVVMPass());
    device.addPass(createConvertGMemToNVVMPass());
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    getPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    // Upstream's pipeline adds a target, and would compile for ours as well.
    llvm::SmallDenseSet<StringRef> targeted;
    getOperation().walk([&](gpu::GPUModuleOp module) {
      if (module.getTargetsAttr())
        targeted.insert(module.getName());
    });
    OpPassManager pm = getPipeline();
    if (failed(runPipeline(pm, getOperation())))
      return signalPassFailure();
    getOperation().walk([&](gpu::GPUModuleOp module) {
      if (!targeted.contains(module.getName()))
        module.removeTargetsAttr();
    });
  }
};
} // namespace
