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

/// The options of `gmemCompile` whose output runs on a GPU, as in "chip=sm_90
/// format=cubin". The format is PTX for a driver before CUDA 13, and for a chip
/// that is newer than gmem. `chip`, unless it is null, replaces the device's.
/// The text lives until the thread's next call.
GMEM_EXPORT const char *gmemGetDeviceOptions(int device, const char *chip);
/// The GPU whose memory holds `address`, or -1 with an error.
GMEM_EXPORT int gmemGetPointerDevice(uint64_t address);
/// The GPU that allocated or registered `address`, as it does for pinned and
/// managed memory, or else -1. This neither starts the driver nor sets an
/// error.
GMEM_EXPORT int gmemGetHostPointerDevice(uint64_t address);

/// Whether work on `stream` goes into a CUDA graph instead of running.
GMEM_EXPORT bool gmemIsCapturing(int device, uint64_t stream);

/// Makes later work on stream `waiter` wait for the work so far on `producer`.
GMEM_EXPORT bool gmemOrderStreams(int device, uint64_t producer,
                                  uint64_t waiter);

/// Returns once the work so far on `stream` is done.
GMEM_EXPORT bool gmemWaitForStream(int device, uint64_t stream);

/// Memory on a GPU. The address is zero after an error.
GMEM_EXPORT uint64_t gmemAllocate(int device, size_t size);
GMEM_EXPORT void gmemFree(int device, uint64_t address);
/// Queues a copy between two ranges that the GPU can reach.
GMEM_EXPORT bool gmemCopy(int device, uint64_t stream, uint64_t target,
                          uint64_t source, size_t size);

/// The moment at which a GPU comes to a point in a stream.
typedef struct GMemEvent GMemEvent;
GMEM_EXPORT GMemEvent *gmemEventRecord(int device, uint64_t stream);
/// Waits for `end`, and gives the time since `start`, or -1 with an error.
GMEM_EXPORT double gmemEventGetSeconds(int device, GMemEvent *start,
                                       GMemEvent *end);
GMEM_EXPORT void gmemEventDestroy(int device, GMemEvent *event);

/// Loads one kernel of an output of `gmemCompile` into a device's primary
/// context.
GMEM_EXPORT GMemKernel *gmemKernelLoad(const char *image, size_t size,
                                       const char *name, int device);
/// Lets a kernel's launches start while the one before is still ending, where
/// the driver can. `gmemKernelCanStartEarly` must hold for it.
GMEM_EXPORT void gmemKernelStartEarly(GMemKernel *kernel);
/// Frees a kernel. Its code stays on the GPU if a launch of it was captured, as
/// the CUDA graph may still run.
GMEM_EXPORT void gmemKernelUnload(GMemKernel *kernel);

/// A launch, followed in memory by each of the kernel's parameters in the low
/// bytes of a `uint64_t`. It fails if one is missing, or is wider than that.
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

/// The same in steps, between which the caller may give up, as on Ctrl-C.
typedef struct GMemEmulation GMemEmulation;
// NOLINTNEXTLINE(performance-enum-size): C has no base types for an enum.
typedef enum { GMEM_FAILED = -1, GMEM_RUNNING, GMEM_FINISHED } GMemProgress;

/// Nothing runs yet. The kernel and the regions' memory must outlive the
/// result.
GMEM_EXPORT GMemEmulation *gmemEmulationStart(GMemKernel *kernel,
                                              const GMemLaunch *launch,
                                              const GMemRegion *regions,
                                              size_t numRegions, bool reports);
/// Runs for about 20 ms at most. One thread at a time may call it.
GMEM_EXPORT GMemProgress gmemEmulationAdvance(GMemEmulation *emulation);
/// The coalescing report, which lives until the thread's next call.
GMEM_EXPORT const char *gmemEmulationGetReport(const GMemEmulation *emulation);
GMEM_EXPORT void gmemEmulationDestroy(GMemEmulation *emulation);

#ifdef __cplusplus
}
#endif

#endif // GMEM_C_RUNTIME_H
