//===- Jit.h - Running LLVM-dialect modules on the host -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_HOST_JIT_H
#define GMEM_TARGET_HOST_JIT_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"

namespace mlir::gmem {

/// Compiles `module`, which may call `symbols` and the functions of the
/// process. Its constructors have not run yet.
llvm::Expected<std::unique_ptr<ExecutionEngine>>
compileForHost(Operation *module, const llvm::StringMap<void *> &symbols);

/// What `vector.print` and `memref.copy` call, `printMemref*` and `rtclock`.
llvm::StringMap<void *> getHostSupportSymbols();

} // namespace mlir::gmem

#endif // GMEM_TARGET_HOST_JIT_H
