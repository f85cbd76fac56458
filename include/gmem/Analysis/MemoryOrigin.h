//===- MemoryOrigin.h - Where a memref's memory lies ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_MEMORYORIGIN_H
#define GMEM_ANALYSIS_MEMORYORIGIN_H

#include "mlir/IR/Value.h"

namespace mlir::gmem {

enum class MemoryOrigin : uint8_t {
  /// A kernel argument, or in the global address space.
  Global,
  /// Shared, private or constant memory.
  Other,
  Unknown,
};

/// Traces a memref or pointer through views, casts, selects and control flow.
/// It is Other if any source is, and Global only if all are.
MemoryOrigin getMemoryOrigin(Value memory);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_MEMORYORIGIN_H
