//===- Emit.h - From converted kernels to PTX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_EMIT_H
#define GMEM_TARGET_EMIT_H

#include "gmem/Target/Toolkit.h"

namespace mlir::gmem {

enum class OutputFormat : uint8_t { LLVM, PTX, Cubin, Emulator };

/// The format of a name, or an error at `loc`.
FailureOr<OutputFormat> parseFormat(StringRef name, Location loc);

/// On a kernel, asks that it be made fit to start while the launch before it is
/// still ending.
constexpr StringLiteral kStartsEarlyAttrName = "gmem.starts_early";

struct Output {
  std::string bytes;
  /// Filled in for a cubin.
  std::vector<KernelResources> kernels;
  /// The kernels that wait for the launch before them, and so may start early.
  std::vector<std::string> earlyKernels = {};
};

/// Links `gpuModules`, which hold only LLVM and NVVM ops, with each other and
/// with libdevice, and optimizes and compiles them. There must be at least one.
/// For the emulator there must be just one, converted for it.
FailureOr<Output> emit(ArrayRef<Operation *> gpuModules, OutputFormat format,
                       StringRef ptxasOptions = {});

} // namespace mlir::gmem

#endif // GMEM_TARGET_EMIT_H
