//===- Passes.td - Conversion passes --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_PASSES_TD
#define GMEM_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertGPUToWarpPass : Pass<"convert-gpu-to-warp", "gpu::GPUModuleOp"> {
  let summary = "Raise gpu collectives to the warp dialect";
  let description = [{
    Raises `gpu.shuffle`, `rotate`, `subgroup_broadcast`, `subgroup_reduce` and
    the subgroup ids. `gpu.all_reduce` becomes a `warp.reduce` in each warp and
    one exchange through shared memory, for any block size.

    A reduction or broadcast is among the lanes that come to it. They are found
    by ballots at the branches, loops and calls round it, after `affine` ops,
    parallel loops and `cf` branches there have been rewritten to plain `scf`.
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect",
                           "LLVM::LLVMDialect", "memref::MemRefDialect",
                           "scf::SCFDialect", "ub::UBDialect",
                           "vector::VectorDialect", "warp::WarpDialect"];
}

def ConvertVectorToGMemPass
    : Pass<"convert-vector-to-gmem", "gpu::GPUModuleOp"> {
  let summary = "Raise upstream accesses to the gmem dialect";
  let description = [{
    Raises vector transfers, loads, stores, gathers and scatters, masked or not,
    `nontemporal` accesses and `memref.prefetch`. Prefix masks become `valid`
    and uniform ones `if`. Accesses of several dimensions are split into rows.
    Only memory that is traced to a kernel argument or to the global address
    space is raised.
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect"];
}

def ConvertGMemToNVVMPass : Pass<"convert-gmem-to-nvvm"> {
  let summary = "Convert one-instruction gmem ops to inline PTX";
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def ConvertWarpToNVVMPass : Pass<"convert-warp-to-nvvm"> {
  let summary = "Convert one-instruction warp ops to NVVM";
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def ConvertKernelsToLLVMPass
    : Pass<"gmem-convert-kernels-to-llvm", "gpu::GPUModuleOp"> {
  let summary = "Convert the rest of each kernel to LLVM and NVVM";
  let description = [{
    Runs upstream's conversions, with native `max` and `min` instructions and
    approximate math where fast-math flags allow it, and marks device functions
    convergent. An op that is left over is an error at its source line.
  }];
  let options = [
    Option<"barePointers", "bare-pointers", "bool", "false",
           "Pass each memref argument of a kernel as one pointer">
  ];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect",
                           "memref::MemRefDialect", "NVVM::NVVMDialect",
                           "ub::UBDialect", "vector::VectorDialect"];
}

def GMemRecordRequestsPass : Pass<"gmem-record-requests", "gpu::GPUModuleOp"> {
  let summary = "Record what each access asks for, for the emulator";
  let description = [{
    Puts a `gmem.request` before each `gmem` and `warp` access and marks the
    access's location, which every instruction made from it inherits.
  }];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "memref::MemRefDialect", "vector::VectorDialect"];
}

def GMemAddChecksPass : Pass<"gmem-add-checks", "gpu::GPUModuleOp"> {
  let summary = "Make the emulator check upstream's bounds and promises";
  let description = [{
    Puts a `gmem.expect` before each upstream load, store and atomic, for each of
    its indices, and one at each promise that the compiler relies on:
    `memref.assume_alignment`, `upper_bound`, `llvm.align` and `gmem.multiple_of`.

    ```mlir
    %inside = arith.cmpi ult, %i, %size : i64
    gmem.expect %inside, "'memref.load' goes outside its memref: ..." (%i, %size)
    %v = memref.load %x[%position] : memref<?xf32>
    ```
  }];
  let options = [
    Option<"narrowIndex", "index32", "bool", "false",
           "Also check that the kernel's arguments fit in 32 bits">
  ];
  let dependentDialects = ["arith::ArithDialect", "gmem::GMemDialect",
                           "LLVM::LLVMDialect", "memref::MemRefDialect"];
}

def ConvertToEmulatorPass : Pass<"gmem-convert-to-emulator", "gpu::GPUModuleOp"> {
  let summary = "Convert one-instruction gmem ops and NVVM to emulator calls";
  let description = [{
    Leaves an LLVM module that compiles for the host. An op or a libdevice
    function that the emulator lacks is refused by name.
  }];
  let dependentDialects = ["LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

#endif // GMEM_CONVERSION_PASSES_TD
