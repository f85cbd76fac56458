//===- KeepTargets.cpp - Runs a pipeline that leaves no new target --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Chip.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMKEEPTARGETSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

namespace {
struct KeepTargetsPass : gmem::impl::GMemKeepTargetsPassBase<KeepTargetsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    for (const OpPassManager &pipeline : pipelines)
      pipeline.getDependentDialects(registry);
  }

  void runOnOperation() override {
    llvm::SmallDenseSet<StringRef> targeted;
    getOperation().walk([&](gpu::GPUModuleOp module) {
      if (module.getTargetsAttr())
        targeted.insert(module.getName());
    });
    if (ptx)
      getOperation()->setAttr(gmem::Chip::kNewestPtxAttrName,
                              Builder(&getContext()).getI64IntegerAttr(ptx));
    for (OpPassManager &pipeline : pipelines) {
      if (pipeline.getOpAnchorName() != ModuleOp::getOperationName()) {
        emitError(getOperation().getLoc(),
                  "-gmem-keep-targets takes pipelines of the form "
                  "'builtin.module(...)'");
        return signalPassFailure();
      }
      if (failed(runPipeline(pipeline, getOperation())))
        return signalPassFailure();
    }
    getOperation()->removeAttr(gmem::Chip::kNewestPtxAttrName);
    getOperation().walk([&](gpu::GPUModuleOp module) {
      if (!targeted.contains(module.getName()))
        module.removeTargetsAttr();
    });
  }
};
} // namespace
