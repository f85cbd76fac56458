//===- Pipelines.h - The order of the passes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_PIPELINES_PIPELINES_H
#define GMEM_PIPELINES_PIPELINES_H

#include "gmem/Target/Emit.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"
#include "llvm/Support/Error.h"

namespace mlir::gmem {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "gmem/Pipelines/Passes.h.inc"

struct PipelineOptions {
  /// Empty for the chip that the module names, or else sm_90.
  std::string chip;
  /// What a `gpu.binary` holds: "cubin", "ptx" or "emulator".
  std::string format = "cubin";
  /// Passes each memref argument of a kernel as one pointer.
  bool barePointers = false;
  /// Does index arithmetic in 32 bits, which the caller promises is enough.
  bool narrowIndex = false;
  /// Puts source lines into the PTX.
  bool lineInfo = false;
  /// Raises upstream's vector accesses to `gmem`.
  bool raise = true;
};

/// Reads options written as for `-gmem-lower-to-nvvm-pipeline`.
FailureOr<PipelineOptions> parsePipelineOptions(StringRef text,
                                                raw_ostream &errors);

/// Sets the format of `options`, and its chip if that is empty, so that the
/// result runs on a device of `chip`. The device's driver compiles PTX up to
/// `ptxVersion`, and may or may not load cubins.
llvm::Error fitToDevice(PipelineOptions &options, StringRef chip,
                        unsigned ptxVersion, bool loadsCubins);

/// The format of a name, or an error at `loc`.
FailureOr<OutputFormat> parseFormat(StringRef name, Location loc);

/// Adds the passes that leave only one-instruction `gmem` and `warp` ops.
void buildLegalizationPipeline(OpPassManager &pm,
                               const PipelineOptions &options);

/// Adds those and the passes that convert each `gpu.module` to LLVM and NVVM.
void buildDevicePipeline(OpPassManager &pm, const PipelineOptions &options);

/// Adds `-gmem-lower-to-nvvm-pipeline`: kernels become `gpu.binary` ops, and
/// host code becomes LLVM that calls the `mgpu*` functions.
void buildLowerToNVVMPipeline(OpPassManager &pm,
                              const PipelineOptions &options);

/// Compiles the kernels of `module`, which the device pipeline has converted.
/// `only`, if not empty, names the one `gpu.module` to compile.
FailureOr<Output> emitKernels(ModuleOp module, OutputFormat format,
                              StringRef only = {});

} // namespace mlir::gmem

#endif // GMEM_PIPELINES_PIPELINES_H
