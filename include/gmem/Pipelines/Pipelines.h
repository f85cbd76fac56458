//===- Pipelines.h - The order of the passes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_PIPELINES_PIPELINES_H
#define GMEM_PIPELINES_PIPELINES_H

#include "gmem/Target/Emit.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"
#include "llvm/Support/Error.h"

namespace mlir::gmem {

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
  /// The target's features, as in "+ptx80". The PTX version may end up later.
  std::string features = {};
  /// Further arguments for ptxas, as a shell would split them.
  std::string ptxasOptions = {};
  /// As upstream's `host-bare-ptr-calling-convention`.
  bool hostBarePointers = false;
  /// Makes the emulator stop at a data race.
  bool checkRaces = true;
};

/// Reads options written as for `-gmem-lower-to-nvvm-pipeline`.
FailureOr<PipelineOptions> parsePipelineOptions(StringRef text,
                                                raw_ostream &errors);

/// Sets the format of `options`, and its chip if that is empty, so that the
/// result runs on a device of `chip`. The device's driver compiles PTX up to
/// `ptxVersion`, and may or may not load cubins.
llvm::Error fitToDevice(PipelineOptions &options, StringRef chip,
                        unsigned ptxVersion, bool loadsCubins);

/// Adds the passes after which every kernel is a `gpu.func` with its chip.
void buildPreparationPipeline(OpPassManager &pm,
                              const PipelineOptions &options);

/// Adds those and the passes that leave only one-instruction `gmem` and `warp`
/// ops.
void buildLegalizationPipeline(OpPassManager &pm,
                               const PipelineOptions &options);

/// Adds those and the passes that convert each `gpu.module` to LLVM and NVVM.
void buildDevicePipeline(OpPassManager &pm, const PipelineOptions &options);

/// Adds `-gmem-lower-to-nvvm-pipeline`: kernels become `gpu.binary` ops, and
/// host code becomes LLVM that calls the `mgpu*` functions.
void buildLowerToNVVMPipeline(OpPassManager &pm,
                              const PipelineOptions &options);

struct GMemLowerOpsPassOptions {
  std::string chip;
  bool raise = true;
  /// The PTX version that the next pipeline writes, as 10 × major + minor.
  unsigned ptx = 80;
};

/// `-gmem-lower-ops` as one pass: it lowers `gmem` and `warp` ops, and those
/// that are raised to them, and leaves the rest to upstream's NVVM pipeline.
std::unique_ptr<Pass>
createGMemLowerOpsPass(const GMemLowerOpsPassOptions &options = {});

/// Make `-gmem-lower-ops` available by name: alone, or with the passes of
/// `gmem/Transforms/Passes.h`.
void registerGMemLowerOpsPass();
void registerGMemPipelinePasses();

/// Compiles the kernels of `module`, which the device pipeline has converted.
/// `only`, if not empty, names the one `gpu.module` to compile.
FailureOr<Output> emitKernels(ModuleOp module, OutputFormat format,
                              StringRef only = {}, StringRef ptxasOptions = "");

} // namespace mlir::gmem

#endif // GMEM_PIPELINES_PIPELINES_H
