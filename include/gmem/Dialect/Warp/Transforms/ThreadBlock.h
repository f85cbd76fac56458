//===- ThreadBlock.h - A block's threads and shared memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_THREADBLOCK_H
#define GMEM_DIALECT_WARP_TRANSFORMS_THREADBLOCK_H

#include "gmem/Support/Int.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::warp {

/// The number of threads in a block of the kernel at or round `op`, if known.
std::optional<int64_t> getKnownBlockThreads(Operation *op);

/// The number of threads in the block, as an i32.
gmem::Int buildBlockThreads(ImplicitLocOpBuilder &builder);

/// The thread's lane in the hardware warp, as an i32.
gmem::Int buildLaneId(ImplicitLocOpBuilder &builder);

/// The linear index of the thread in its block, as an i32.
gmem::Int buildThreadIndex(ImplicitLocOpBuilder &builder);

/// Declares `size` elements of shared memory beside `function`, 16-byte aligned
/// and named after it and `purpose`.
memref::GlobalOp declareSharedBuffer(Operation *function, StringRef purpose,
                                     int64_t size, Type elementType);

/// The same for a buffer of any `type`. `symbols` is the table of the
/// function's module.
memref::GlobalOp declareSharedBuffer(Operation *function, StringRef purpose,
                                     MemRefType type, uint64_t alignment,
                                     SymbolTable &symbols);

/// The type of `size` elements in shared memory.
MemRefType getSharedType(int64_t size, Type elementType);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_THREADBLOCK_H
