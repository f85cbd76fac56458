//===- Forwarding.h - A load of what was just stored ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_FORWARDING_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_FORWARDING_H

#include "mlir/IR/Builders.h"

namespace mlir::gmem {

/// Builds what `load` gives after a store of `stored` to the same elements,
/// under the same guards: those elements, and its fill for the rest.
Value buildForwarded(ImplicitLocOpBuilder &builder, Operation *load,
                     Value stored);

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_FORWARDING_H
