//===- Assert.h - Checks of invariants --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_ASSERT_H
#define GMEM_SUPPORT_ASSERT_H

namespace mlir::gmem {

/// Reports a broken invariant as an LLVM fatal error.
[[noreturn]] void failAssertion(const char *message, const char *function);

} // namespace mlir::gmem

/// Checks what a caller must ensure. Bad input gets a diagnostic instead.
///
/// Unlike `assert`, it is on in every build, since a kernel that is compiled
/// wrongly is worse than none. The tools and the C API turn its failure into
/// an error, so it does not end a host's process.
#define GMEM_ASSERT(condition, message)                                        \
  ((condition) ? void() : ::mlir::gmem::failAssertion(message, __func__))

#endif // GMEM_SUPPORT_ASSERT_H
