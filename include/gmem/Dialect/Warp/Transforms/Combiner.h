//===- Combiner.h - How two lanes' values combine -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_COMBINER_H
#define GMEM_DIALECT_WARP_TRANSFORMS_COMBINER_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Int.h"

namespace mlir::warp {

/// A reduction kind or, without one, a single-block region of two arguments.
struct Combiner {
  std::optional<Kind> kind;
  Region *region;

  Value apply(ImplicitLocOpBuilder &builder, Value earlier, Value later) const;

  /// Combines two values if `wanted`, and otherwise gives `otherwise`.
  gmem::Int applyIf(gmem::Int wanted, Value earlier, Value later,
                    gmem::Int otherwise) const;

  /// The kind's identity, as a scalar or vector `type`.
  Value getIdentity(ImplicitLocOpBuilder &builder, Type type) const;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_COMBINER_H
