//===- Steps.h - The four steps from tiles to instructions ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Plan, allocate and synchronize each write their decisions into the IR, and
// expand carries them out. A step keeps the decisions that it finds, so expand
// can run the other three on a function that has not been through them.
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_STEPS_H
#define GMEM_DIALECT_WARP_TRANSFORMS_STEPS_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::warp {

/// Turns a kernel's `warp.rows` into accesses, staged copies and collectives.
LogicalResult expandRows(FunctionOpInterface function);

/// Leaves of what blocks and clusters do only their 1-D tiles and exchanges.
LogicalResult splitGroups(FunctionOpInterface function,
                          SymbolTableCollection &symbols);

void planTiles(FunctionOpInterface function);
LogicalResult allocateSharedMemory(FunctionOpInterface function,
                                   SymbolTableCollection &symbols);
void synchronize(FunctionOpInterface function);

/// The functions under `root` beside which shared memory can be declared.
SmallVector<FunctionOpInterface> getFunctions(Operation *root);

bool isKernel(Operation *op);

/// Whether `op` runs at most once, and before all ops that follow it in the
/// text of its kernel.
bool runsInOrder(Operation *op);

/// The shared memory that a planned op needs for each group of threads.
unsigned getScratchBytes(TileOpInterface op);

/// The op at which the threads of a tile pass elements to each other: the
/// `warp.finish_load` of a load that has one, and otherwise the op itself.
Operation *getExchangePoint(TileOpInterface op);

/// Whether two ops are planned stores that one test of their addresses serves,
/// if the second follows the first at once. Either may be null.
bool sharesTest(Operation *first, Operation *second);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_STEPS_H
