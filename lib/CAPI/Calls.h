//===- Calls.h - Calling the driver for the C API -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_CAPI_CALLS_H
#define GMEM_LIB_CAPI_CALLS_H

#include "gmem/Runtime/CUDA/Driver.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace mlir::gmem::capi {

using cuda::Driver;
using cuda::Handle;
using cuda::Result;

inline thread_local std::string lastError;
inline thread_local std::string lastAnswer;

inline bool fail(std::string message) {
  lastError = std::move(message);
  return false;
}

inline bool check(Result result, const llvm::Twine &what) {
  return !result ||
         fail(what.str() + " failed with " + Driver::get().describe(result));
}

inline bool check(llvm::Error error) {
  return !error || fail(llvm::toString(std::move(error)));
}

inline bool isGiven(const void *pointer, const char *what) {
  return pointer || fail(std::string(what) + " is null");
}

inline bool hasDriver() {
  const std::string &problem = Driver::get().problem;
  return problem.empty() || fail("no usable GPU: " + problem);
}

inline bool openDevice(int device, Handle &context) {
  return hasDriver() && check(Driver::get().getContext(device, context),
                              "opening GPU " + llvm::Twine(device));
}

/// Runs `work` with `context` current, and leaves the caller's as it was.
template <typename Work>
Result inContext(Handle context, Work work) {
  const Driver &driver = Driver::get();
  if (Handle current = nullptr;
      !driver.cuCtxGetCurrent(&current) && current == context)
    return work(driver);
  if (Result result = driver.cuCtxPushCurrent(context))
    return result;
  Result result = work(driver);
  driver.cuCtxPopCurrent(&context);
  return result;
}

/// The same in a device's primary context. `what` names the work in an error.
template <typename Work>
bool onDevice(int device, const char *what, Work work) {
  Handle context = nullptr;
  return openDevice(device, context) && check(inContext(context, work), what);
}

} // namespace mlir::gmem::capi

#endif // GMEM_LIB_CAPI_CALLS_H
