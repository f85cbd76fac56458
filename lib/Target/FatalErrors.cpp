//===- FatalErrors.cpp - Surviving LLVM's fatal errors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// LLVM's back end reports some bad input, such as an intrinsic that the chip
// lacks, only by a fatal error. llvm::CrashRecoveryContext would also take over
// the process's signal handlers, which a library must not do.

#include "gmem/Target/FatalErrors.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <csetjmp>
#include <mutex>

using namespace mlir;

static thread_local std::jmp_buf *landing = nullptr;
static thread_local std::string message;

void gmem::enableFatalErrorRecovery() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
      message = reason;
      if (landing)
        std::longjmp(*landing, 1);
      llvm::errs() << "LLVM ERROR: " << reason << "\n";
    });
  });
}

std::optional<std::string> gmem::catchFatalError(function_ref<void()> work) {
  std::jmp_buf here;
  std::jmp_buf *const outer = landing;
  if (setjmp(here)) {
    landing = outer;
    return message;
  }
  landing = &here;
  work();
  landing = outer;
  return std::nullopt;
}
