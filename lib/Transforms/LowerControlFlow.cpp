//===- LowerControlFlow.cpp - scf to cf, in linear time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLOWERCONTROLFLOWPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

/// A remainder mostly has one turn, which ptxas would make wait for the tests
/// of an unrolled loop.
static void keepRolled(scf::ForOp loop) {
  if (!loop->removeAttr(gmem::GMemDialect::kRemainderAttrName))
    return;
  Builder builder(loop);
  auto unroll = builder.getAttr<LLVM::LoopUnrollAttr>(
      /*disable=*/builder.getBoolAttr(true), nullptr, nullptr, nullptr, nullptr,
      nullptr, nullptr);
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(loop.getContext(), {}, {}, {},
                                              unroll, {}, {}, {}, {}, {}, {},
                                              {}, {}, {}, {}, {}));
}

namespace {
struct LowerControlFlowPass
    : gmem::impl::GMemLowerControlFlowPassBase<LowerControlFlowPass> {
  void runOnOperation() override {
    getOperation().walk(keepRolled);
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    PatternApplicator applicator(frozen);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());

    // The patterns need regions of one block, so each round lowers only the
    // outermost ops.
    for (bool changed = true; changed;) {
      SmallVector<Operation *> outermost;
      getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (!isa_and_present<scf::SCFDialect>(op->getDialect()))
          return WalkResult::advance();
        outermost.push_back(op);
        return WalkResult::skip();
      });
      changed = false;
      for (Operation *op : llvm::reverse(outermost))
        changed |= succeeded(applicator.matchAndRewrite(op, rewriter));
    }
  }
};
} // namespace
