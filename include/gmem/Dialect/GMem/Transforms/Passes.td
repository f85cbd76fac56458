//===- Passes.td - Passes of the gmem dialect -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD
#define GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def GMemFoldViewsPass : Pass<"gmem-fold-views"> {
  let summary = "Fold memref views into the accesses that use them";
  let description = [{
    Makes `gmem` and `warp` accesses address the source of a `memref.subview`,
    `expand_shape` or `cast`. Other views would need a division, and stay.
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

def GMemInferAlignmentPass : Pass<"gmem-infer-alignment"> {
  let summary = "Record what can be proven of each access's address";
  let description = [{
    Sets `proven` on each access whose address is known better than by its
    element type. The analysis follows known bits through arithmetic, loops,
    ids, views, `memref.assume_alignment` and argument attributes.
  }];
}

def GMemUnrollLoadsPass : Pass<"gmem-unroll-loads"> {
  let summary = "Unroll small loops that only load and compute";
  let description = [{
    LLVM unrolls no loop that has run-time tests of addresses in it, so each turn
    would wait for its own load. This unrolls such a loop up to four times.
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

def GMemClusterLoadsPass : Pass<"gmem-cluster-loads"> {
  let summary = "Issue independent loads before the first is waited for";
  let description = [{
    Moves the arithmetic on a loaded value below the loads that follow it, up to
    128 bytes a thread. They are then in flight together, and share their
    run-time tests. Nothing moves past a store or a volatile or ordered access.
  }];
}

def GMemLegalizePass : Pass<"gmem-legalize"> {
  let summary = "Turn each gmem access into one-instruction ops";
  let description = [{
    Splits accesses into `gmem.ld`, `gmem.st` and `gmem.pf` for the chip of the
    enclosing `gpu.module`, and adds the run-time tests of address and count.
    Hints that the chip lacks are dropped with a warning.
  }];
  let dependentDialects = ["arith::ArithDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect"];
}

def GMemNarrowIndexPass : Pass<"gmem-narrow-index"> {
  let summary = "Do index arithmetic in 32 bits";
  let description = [{
    Rewrites `arith` ops and `scf.for` loops on `index` to work on i32. The
    caller promises that every such value fits in a signed 32-bit integer. The
    calling convention and the layout of memory stay as they are. So does a
    function with a memref whose static shape is too large for 32 bits.
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_PASSES_TD
