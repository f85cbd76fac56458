//===- Passes.td - Passes at the ends of the pipeline ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_PIPELINES_PASSES_TD
#define GMEM_PIPELINES_PASSES_TD

include "mlir/Pass/PassBase.td"

def GMemPreparePass : Pass<"gmem-prepare", "ModuleOp"> {
  let summary = "Outline kernels, inline device functions and set the chip";
  let description = [{
    Outlines each `gpu.launch` with its constants sunk in, inlines calls in
    device code, and gives each `gpu.module` an `#nvvm.target`, from which later
    passes read the chip. Refuses `gmem` and `warp` ops outside device code, and
    accesses to memory that is not global.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip; by default that of the module's target, or sm_90">
  ];
  let dependentDialects = ["cf::ControlFlowDialect", "DLTIDialect",
                           "gpu::GPUDialect", "NVVM::NVVMDialect"];
}

def GMemLowerOpsPass : Pass<"gmem-lower-ops", "ModuleOp"> {
  let summary = "Raise and lower for upstream's NVVM pipeline";
  let description = [{
    Runs every stage up to inline PTX and NVVM on `gmem` and `warp` ops, and on
    those that are raised to them, and leaves the rest of each kernel to
    `-gpu-lower-to-nvvm-pipeline` or another. That pipeline must name the same
    chip, and a PTX version that has the hints in use.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "",
           "The chip; by default that of the module's target, or sm_90">,
    Option<"raise", "raise", "bool", "true", "Raise upstream's accesses">
  ];
}

def GMemLowerUpstreamPass : Pass<"gmem-lower-upstream", "gpu::GPUModuleOp"> {
  let summary = "Reduce upstream ops to those that convert to LLVM directly";
  let description = [{
    Unrolls and lowers the vector, arith and math ops that have no direct
    conversion. Accesses that remain are lowered as by
    `-gmem-lower-vector-accesses`. A float's conversion to an integer becomes
    `gmem.cvt`, which saturates.
  }];
  let dependentDialects = ["affine::AffineDialect", "arith::ArithDialect",
                           "gmem::GMemDialect", "LLVM::LLVMDialect",
                           "math::MathDialect", "memref::MemRefDialect",
                           "scf::SCFDialect",
                           "ub::UBDialect", "vector::VectorDialect"];
}

def GMemLowerControlFlowPass
    : Pass<"gmem-lower-control-flow", "gpu::GPUModuleOp"> {
  let summary = "Convert scf to cf, from the last op of a block to the first";
  let description = [{
    Does what `-convert-scf-to-cf` does. That pass moves the rest of a block for
    each branch in it, so its time grows with the square of their number.
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect"];
}

def GMemPrepareHostPass : Pass<"gmem-prepare-host", "ModuleOp"> {
  let summary = "Give plain host-side gpu ops a stream";
  let description = [{
    Upstream lowers only the async forms of `gpu.alloc`, `dealloc`, `memcpy` and
    `memset`. This wraps each plain one in a stream of its own and waits for it.
  }];
  let dependentDialects = ["gpu::GPUDialect"];
}

def GMemModuleToBinaryPass : Pass<"gmem-module-to-binary", "ModuleOp"> {
  let summary = "Replace each gpu.module by its compiled form";
  let options = [
    Option<"format", "format", "std::string", "\"cubin\"",
           "ptx, cubin, or emulator for a module converted to emulator calls">
  ];
  let dependentDialects = ["NVVM::NVVMDialect"];
}

#endif // GMEM_PIPELINES_PASSES_TD
