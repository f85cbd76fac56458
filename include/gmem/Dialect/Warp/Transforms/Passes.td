//===- Passes.td - Passes of the warp dialect -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD
#define GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def WarpExpandPass : Pass<"warp-expand"> {
  let summary = "Expand tiles and collectives";
  let description = [{
    Picks a strategy for each tile, provides the shared memory that it needs,
    and leaves only `gmem` accesses, arithmetic, and `warp` ops that are one
    instruction each: 32-bit shuffles, votes, ballots, matches, `warp.redux` and
    `warp.sync`, all with explicit member masks.
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "gpu::GPUDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect",
                           "scf::SCFDialect", "vector::VectorDialect"];
}

#endif // GMEM_DIALECT_WARP_TRANSFORMS_PASSES_TD
