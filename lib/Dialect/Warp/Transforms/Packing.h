//===- Packing.h - Values of any type as 32-bit words ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_PACKING_H
#define GMEM_DIALECT_WARP_TRANSFORMS_PACKING_H

#include "gmem/Support/Words.h"

namespace mlir::warp {

using gmem::Int;
using gmem::Words;

/// The bits of `value` in the fewest i32 words, with zeros after the last.
SmallVector<Int> packBits(ImplicitLocOpBuilder &builder, Value value);

/// The inverse of `packBits`.
Value unpackBits(ArrayRef<Int> words, Type type);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_PACKING_H
