//===- Runtime.h - Launching kernels from C -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_C_RUNTIME_H
#define GMEM_C_RUNTIME_H

// Every function is safe to call from several threads, and none exits the
// process. One that fails returns null or false, and sets the thread's error.

#include "gmem-c/Compiler.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GMemKernel GMemKernel;

/// The device that runs kernels of `format=emulator` on the CPU.
#define GMEM_EMULATOR (-1)

/// Why the calling thread's last failed call failed.
GMEM_EXPORT const char *gmemGetLastError(void);

/// The chip of a GPU, as in "sm_90". It lives until the thread's next call.
GMEM_EXPORT const char *gmemGetDeviceChip(int device);

/// The GPU whose memory holds `address`, or -1 with an error.
GMEM_EXPORT int gmemGetPointerDevice(uint64_t address);

/// Makes later work on stream `waiter` wait for the work so far on `producer`.
GMEM_EXPORT bool gmemOrderStreams(int device, uint64_t producer,
                                  uint64_t waiter);

/// Loads one kernel of an output of `gmemCompile` into a device's primary
/// context.
GMEM_EXPORT GMemKernel *gmemKernelLoad(const char *image, size_t size,
                                       const char *name, int device);
GMEM_EXPORT void gmemKernelUnload(GMemKernel *kernel);

/// A launch, followed in memory by each of the kernel's parameters in the low
/// bytes of a `uint64_t`. None may be missing, or be wider than that.
typedef struct {
  int64_t grid[3], block[3], dynamicSharedBytes;
  /// A `CUstream`. The emulator ignores it.
  uint64_t stream;
  uint64_t numParameters;
} GMemLaunch;

/// Queues a launch on a GPU.
GMEM_EXPORT bool gmemLaunch(GMemKernel *kernel, const GMemLaunch *launch);

/// Host memory that an emulated kernel may touch.
typedef struct {
  uint64_t address, size;
} GMemRegion;

/// Runs a launch on the emulator. If `report` is not null it receives the
/// coalescing report, which lives until the thread's next call.
GMEM_EXPORT bool gmemEmulate(GMemKernel *kernel, const GMemLaunch *launch,
                             const GMemRegion *regions, size_t numRegions,
                             const char **report);

#ifdef __cplusplus
}
#endif

#endif // GMEM_C_RUNTIME_H
