//===- Limits.h - What device code may hold -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_LIMITS_H
#define GMEM_TARGET_LIMITS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace mlir::gmem {

/// The most elements in any vector of a kernel. Each takes instructions of its
/// own, so a larger one would exhaust the compiler's time or stack.
constexpr int64_t kMaxVectorElements = 16384;

/// Calls `check` on the type of each value under `root`, until it fails.
LogicalResult checkTypes(Operation *root,
                         function_ref<LogicalResult(Type, Location)> check);

/// Refuses a vector under `root` that is too large to unroll.
LogicalResult checkVectorSizes(Operation *root);

/// `name` if PTX allows it, and otherwise one like it that PTX does.
std::string toPtxName(StringRef name);

} // namespace mlir::gmem

#endif // GMEM_TARGET_LIMITS_H
