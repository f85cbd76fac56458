//===- InferAlignment.cpp - Record proven addresses -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/AlignmentAnalysis.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Analysis/DataFlow/Utils.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMINFERALIGNMENTPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct InferAlignmentPass
    : gmem::impl::GMemInferAlignmentPassBase<InferAlignmentPass> {
  void runOnOperation() override {
    DataFlowSolver solver;
    dataflow::loadBaselineAnalyses(solver);
    solver.load<AlignmentAnalysis>();
    if (failed(solver.initializeAndRun(getOperation())))
      return signalPassFailure();
    getOperation()->walk([&](AccessOpInterface op) {
      Congruence proven = getProvenAddress(solver, op);
      if (proven.modulus > getKnownAddress(op).modulus)
        op.setProvenAttr(
            CongruenceAttr::get(&getContext(), proven.residue, proven.modulus));
    });
  }
};
} // namespace
