//===- Guard.h - Keeping the host alive -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CAPI_GUARD_H
#define GMEM_LIB_CAPI_GUARD_H

#include "gmem/Support/Fiber.h"
#include "gmem/Target/FatalErrors.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::gmem {

/// Runs `work`, which calls MLIR or LLVM, on a stack that is large enough
/// whatever the caller's is. Returns the message of a fatal error that cut it
/// short, in which case what it was working on must be leaked.
inline std::optional<std::string> runGuarded(function_ref<void()> work) {
  constexpr size_t kStackBytes = size_t{64} << 20;
  enableFatalErrorRecovery();
  std::optional<std::string> problem;
  std::unique_ptr<Fiber> fiber;
  fiber = Fiber::create(kStackBytes, [&] {
    problem = catchFatalError(work);
    fiber->suspend();
  });
  if (!fiber)
    return "there is no memory for the compiler's stack";
  fiber->resume();
  return problem;
}

} // namespace mlir::gmem

#endif // GMEM_LIB_CAPI_GUARD_H
