//===- Compiler.h - Compiling text from C ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_C_COMPILER_H
#define GMEM_C_COMPILER_H

// Every function is safe to call from several threads, and none exits the
// process. Strings that a result gives live as long as the result does. A null
// result counts as one that failed.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GMEM_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GMemResult GMemResult;

/// What a kernel takes of a multiprocessor. Only a cubin has these figures.
typedef struct {
  unsigned registers, sharedBytes, spillStoreBytes, spillLoadBytes;
} GMemResources;

/// The fields of `#warp.row_launch`, which say how to launch the kernel of a
/// `warp.rows`.
typedef struct {
  unsigned threads, cluster, rows, span, parts, launches, workspace, shared;
} GMemRowLaunch;

/// What a `warp.rows` should promise. `INT64_MAX` sets no limit.
typedef struct {
  int64_t minLength, maxLength, maxRows;
  bool wantsWorkspace;
} GMemRowBounds;

GMEM_EXPORT const char *gmemGetVersion(void);

/// The bounds to compile a `warp.rows` for, so that it serves these sizes well.
/// All sizes together give 40 different answers.
GMEM_EXPORT GMemRowBounds gmemGetRowBounds(int64_t rows, int64_t length);

/// The path of the ptxas in use, or null. It lives until the thread's next
/// call.
GMEM_EXPORT const char *gmemFindPtxas(void);

/// Compiles MLIR text or bytecode, and never returns null. `name` is the file
/// name in diagnostics. `options` are those of `-gmem-lower-to-nvvm-pipeline`,
/// as in "chip=sm_90 format=ptx index32"; `format` may also be `llvm` or
/// `emulator`. Either string may be null.
GMEM_EXPORT GMemResult *gmemCompile(const char *source, size_t size,
                                    const char *name, const char *options);
GMEM_EXPORT void gmemResultDestroy(GMemResult *result);

GMEM_EXPORT bool gmemResultSucceeded(const GMemResult *result);

/// All errors and warnings, as the tools print them.
GMEM_EXPORT const char *gmemResultGetDiagnostics(const GMemResult *result);

/// The compiled kernels. A zero byte, which `size` does not count, follows.
GMEM_EXPORT const char *gmemResultGetOutput(const GMemResult *result,
                                            size_t *size);

GMEM_EXPORT size_t gmemResultGetNumKernels(const GMemResult *result);

// These give null or zeros for a position that is out of range.

GMEM_EXPORT const char *gmemKernelGetName(const GMemResult *result,
                                          size_t kernel);
GMEM_EXPORT GMemResources gmemKernelGetResources(const GMemResult *result,
                                                 size_t kernel);

/// The text of the kernel's `#warp.mapping`, and its launch. They are empty and
/// zeros if it has no `warp.rows`.
GMEM_EXPORT const char *gmemKernelGetRowMapping(const GMemResult *result,
                                                size_t kernel);
GMEM_EXPORT GMemRowLaunch gmemKernelGetRowLaunch(const GMemResult *result,
                                                 size_t kernel);

/// Whether the kernel touches no memory until the launch before it in its
/// stream has ended, as one with `warp.rows` does from sm_90 on. It may then be
/// given to `gmemKernelStartEarly`.
GMEM_EXPORT bool gmemKernelCanStartEarly(const GMemResult *result,
                                         size_t kernel);

/// The type of an argument in the source, such as "memref<?xf32>".
GMEM_EXPORT const char *gmemKernelGetArgumentType(const GMemResult *result,
                                                  size_t kernel,
                                                  size_t argument);

/// The type of a parameter of the compiled kernel, such as "!llvm.ptr" or
/// "i64". A memref is two pointers, its offset, its sizes and its strides.
GMEM_EXPORT const char *gmemKernelGetParameterType(const GMemResult *result,
                                                   size_t kernel,
                                                   size_t parameter);

#ifdef __cplusplus
}
#endif

#endif // GMEM_C_COMPILER_H
