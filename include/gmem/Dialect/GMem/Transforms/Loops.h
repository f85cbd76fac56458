//===- Loops.h - Loops that test at their end -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A *do-while loop* is an `scf.while` that does all its work in its first
// region, and whose second only hands the values back. Its body runs at least
// once, so what it does in every turn may be done before it with no further
// test.
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_LOOPS_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_LOOPS_H

#include "gmem/Support/Int.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::gmem {

/// One turn of a loop: its values for the next, and whether there is a next.
struct Turn {
  SmallVector<Int> next;
  Int goesOn;
};

/// Builds a do-while loop whose values start as `inits`.
scf::WhileOp buildDoWhile(ImplicitLocOpBuilder &builder, ValueRange inits,
                          function_ref<Turn(ValueRange)> buildTurn);

/// The body of a do-while loop or of an `scf.for` that may become one, or else
/// null. A loop with attributes of its own is left as it is.
Block *getRotatableBody(Operation *loop);

/// Makes such a loop a do-while loop. The ops of its body are moved, so
/// pointers to them stay valid.
scf::WhileOp rotateLoop(Operation *loop);

/// Whether `op` takes many instructions, as a division or a math function does.
bool isSlowArithmetic(Operation *op);

/// Stops the emulator unless a loop's counter grows from `counter` to `next`.
void expectAdvance(Int counter, Int next, bool isUnsigned = false);

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_LOOPS_H
