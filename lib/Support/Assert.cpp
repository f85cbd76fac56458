//===- Assert.cpp - Checks of invariants ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Assert.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

void mlir::gmem::failAssertion(const char *message, const char *function) {
  llvm::reportFatalInternalError(llvm::Twine("a bug in gmem's ") + function +
                                 ": " + message);
}
