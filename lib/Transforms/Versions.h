//===- Versions.h - A second copy of a stretch of code --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TRANSFORMS_VERSIONS_H
#define GMEM_LIB_TRANSFORMS_VERSIONS_H

#include "gmem/Support/Int.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::gmem {

/// Whether threads may run different copies of `op`. They may not if it makes
/// them meet, or if the compiler cannot tell what it does.
bool canDuplicate(Operation *op);

/// Whether `op` only computes, and may run where it would not have.
bool isSpeculatableLeaf(Operation *op);

/// Ops that follow each other in a block.
using Segment = SmallVector<Operation *>;

/// The ops from `first` to `last`. What later ops need of them, and needs no
/// load, is moved before them, so that it stays in sight of the analyses.
Segment isolateSegment(Operation *first, Operation *last);

/// Runs `segment` only unless `condition` holds, and otherwise what `buildCopy`
/// builds. That must map the results of the segment's ops. The builder of
/// `condition` stands before the segment.
void addVersion(const Segment &segment, Int condition,
                function_ref<void(IRMapping &)> buildCopy);

/// Upstream ends a mapped `scf.forall` with a barrier. At the end of a kernel
/// it orders nothing, and only keeps fast warps waiting for a slow one.
void dropLastBarrier(Operation *function);

/// Merges and erases the arithmetic that copying has left in `function`.
void tidyCopies(Operation *function);

} // namespace mlir::gmem

#endif // GMEM_LIB_TRANSFORMS_VERSIONS_H
