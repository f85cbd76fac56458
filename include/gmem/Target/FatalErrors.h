//===- FatalErrors.h - Surviving LLVM's fatal errors ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_FATALERRORS_H
#define GMEM_TARGET_FATALERRORS_H

#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>

namespace mlir::gmem {

/// Installs LLVM's process-wide fatal-error handler, so that `catchFatalError`
/// works. A program that has a handler of its own should not call this.
void enableFatalErrorRecovery();

/// Runs `work`, and returns the message of a fatal error that cut it short. Its
/// frames are then not unwound, so what it was working on must be leaked.
std::optional<std::string> catchFatalError(function_ref<void()> work);

} // namespace mlir::gmem

#endif // GMEM_TARGET_FATALERRORS_H
