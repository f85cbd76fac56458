//===- Driver.h - The CUDA driver, opened at run time ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_RUNTIME_CUDA_DRIVER_H
#define GMEM_RUNTIME_CUDA_DRIVER_H

// This and the `mgpu*` functions use neither LLVM nor the toolkit's headers, so
// that their library loads into any program on any machine.

#include "gmem/Target/Launch.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace mlir::gmem::cuda {

/// A `CUresult`, which is zero for success.
using Result = int;
/// A context, module, function, stream or event.
using Handle = void *;

constexpr unsigned kEventWithoutTiming = 2;

struct LaunchConfig;

// X(name without "cu", suffix of the symbol, parameters...)
#define GMEM_DRIVER_FUNCTIONS(X)                                               \
  X(Init, "", unsigned)                                                        \
  X(DriverGetVersion, "", int *)                                               \
  X(GetErrorName, "", Result, const char **)                                   \
  X(GetErrorString, "", Result, const char **)                                 \
  X(DeviceGet, "", int *, int)                                                 \
  X(DeviceGetAttribute, "", int *, int, int)                                   \
  X(DeviceGetName, "", char *, int, int)                                       \
  X(DevicePrimaryCtxRetain, "", Handle *, int)                                 \
  X(CtxGetCurrent, "", Handle *)                                               \
  X(CtxPushCurrent, "_v2", Handle)                                             \
  X(CtxPopCurrent, "_v2", Handle *)                                            \
  X(CtxSynchronize, "")                                                        \
  X(ModuleLoadDataEx, "", Handle *, const void *, unsigned, int *, void **)    \
  X(ModuleUnload, "", Handle)                                                  \
  X(ModuleGetFunction, "", Handle *, Handle, const char *)                     \
  X(FuncGetAttribute, "", int *, int, Handle)                                  \
  X(FuncSetAttribute, "", Handle, int, int)                                    \
  X(PointerGetAttribute, "", void *, int, uint64_t)                            \
  X(LaunchKernelEx, "", const LaunchConfig *, Handle, void **, void **)        \
  X(StreamCreate, "", Handle *, unsigned)                                      \
  X(StreamDestroy, "_v2", Handle)                                              \
  X(StreamSynchronize, "", Handle)                                             \
  X(StreamWaitEvent, "", Handle, Handle, unsigned)                             \
  X(EventCreate, "", Handle *, unsigned)                                       \
  X(EventDestroy, "_v2", Handle)                                               \
  X(EventSynchronize, "", Handle)                                              \
  X(EventRecord, "", Handle, Handle)                                           \
  X(EventElapsedTime, "", float *, Handle, Handle)                             \
  X(MemAlloc, "_v2", void **, size_t)                                          \
  X(MemAllocManaged, "", void **, size_t, unsigned)                            \
  X(MemFree, "_v2", void *)                                                    \
  X(MemcpyAsync, "", void *, const void *, size_t, Handle)                     \
  X(MemsetD16Async, "", void *, uint16_t, size_t, Handle)                      \
  X(MemsetD32Async, "", void *, uint32_t, size_t, Handle)                      \
  X(MemHostRegister, "_v2", void *, size_t, unsigned)                          \
  X(MemHostUnregister, "", void *)

// Those that gmem does without where the driver lacks them.
#define GMEM_OPTIONAL_DRIVER_FUNCTIONS(X)                                      \
  X(FuncGetParamInfo, "", Handle, size_t, size_t *, size_t *)                  \
  X(StreamIsCapturing, "", Handle, int *)                                      \
  X(TensorMapEncodeTiled, "", void *, int, unsigned, void *, const uint64_t *, \
    const uint64_t *, const uint32_t *, const uint32_t *, int, int, int, int)  \
  X(ThreadExchangeStreamCaptureMode, "", int *)

struct Driver {
  /// Opens and initializes the driver on first use.
  static const Driver &get();

  /// The device that the driver has for a host address, or else -1. If the
  /// process has not started the driver, it has none, and is left unstarted.
  static int findOwner(uint64_t address);

  /// Why there is no usable GPU. If empty, the functions may be called.
  std::string problem;
  /// The latest PTX version that it compiles, as 10 × major + minor.
  unsigned ptxVersion = 0;
  /// Whether it is new enough for what ptxas 13 assembles.
  bool loadsCubins = false;

#define GMEM_DECLARE(name, suffix, ...)                                        \
  Result (*cu##name)(__VA_ARGS__) = nullptr;
  GMEM_DRIVER_FUNCTIONS(GMEM_DECLARE)
  GMEM_OPTIONAL_DRIVER_FUNCTIONS(GMEM_DECLARE)
#undef GMEM_DECLARE

  /// The name and the meaning of an error.
  std::string describe(Result result) const;

  /// The primary context of a device, which is the one that frameworks use.
  Result getContext(int ordinal, Handle &context) const;

  /// A device's name, and its chip as in "sm_90".
  Result identify(int ordinal, std::string &name, std::string &chip) const;

  /// Loads a cubin or PTX text, and adds to `log` the driver's complaints, and
  /// which driver would have none.
  Result loadModule(const void *image, Handle &module, std::string &log) const;

  /// Finds a kernel, and the size of cluster that it was compiled for.
  Result findKernel(Handle module, const char *name, Handle &function,
                    Launch::Extent &cluster) const;

  /// Asks for the driver's consent if a cluster of `size`, if any, needs it.
  Result allowCluster(Handle function, const Launch::Extent *size) const;

  /// Whether a stream of the current context is being captured.
  bool isCapturing(Handle stream) const;

  /// Launches, with as much dynamic shared memory as is asked for. A kernel
  /// that `startsEarly` must itself wait for the launch before it.
  Result launch(Handle function, const Launch &shape,
                const Launch::Extent *cluster, Handle stream, void **arguments,
                bool startsEarly = false) const;
};

/// The `mgpu*` functions, by name. They end the process at an error.
std::map<std::string, void *> getRuntimeSymbols();

} // namespace mlir::gmem::cuda

#endif // GMEM_RUNTIME_CUDA_DRIVER_H
