//===- UnstoredWork.h - Lanes that store nothing --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_UNSTOREDWORK_H
#define GMEM_LIB_TRANSFORMS_UNSTOREDWORK_H

#include "mlir/IR/Operation.h"

namespace mlir::gmem {

/// Puts each raised store with a count under a branch, together with the slow
/// arithmetic that only it needs.
void skipUnstoredWork(Operation *function);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_UNSTOREDWORK_H
