//===- UnstoredWork.cpp - Lanes that store nothing ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block that shares a row keeps its idle warps up to the last barrier. After
// that they would still compute on their fills, and a division of zero even
// takes the slow path. So they go round what they would not store:
//
//   %r = arith.divf %a, %b             scf.if (%n > 0) {
//   gmem.store %r ... valid %n    =>     %r = arith.divf %a, %b
//                                        gmem.store %r ... valid %n
//                                      }
//
//===----------------------------------------------------------------------===//

#include "UnstoredWork.h"

#include "Versions.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/Loops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::gmem;

/// The store, and then the ops before it that serve only its value.
static llvm::SetVector<Operation *> findOwnWork(StoreOp store) {
  // Keeps the search linear.
  constexpr unsigned kMaxDistance = 256;
  llvm::SetVector<Operation *> work;
  work.insert(store);
  Operation *op = store->getPrevNode();
  for (unsigned i = 0; op && i < kMaxDistance; ++i, op = op->getPrevNode())
    if (isSpeculatableLeaf(op) && !op->use_empty() &&
        op != store.getValid().getDefiningOp() &&
        llvm::all_of(op->getUsers(),
                     [&](Operation *user) { return work.contains(user); }))
      work.insert(op);
  return work;
}

void gmem::skipUnstoredWork(Operation *function) {
  function->walk([](StoreOp store) {
    // A loop has ended by the time that its count runs out.
    if (!store->hasAttr(GMemDialect::kRaisedAttrName) || !store.getValid() ||
        isa<LoopLikeOpInterface>(store->getParentOp()))
      return;
    llvm::SetVector<Operation *> work = findOwnWork(store);
    if (llvm::none_of(work, isSlowArithmetic))
      return;
    ImplicitLocOpBuilder builder(store.getLoc(), store);
    auto branch = scf::IfOp::create(
        builder, (Int(builder, store.getValid()) > 0).get(), false);
    for (Operation *op : llvm::reverse(work))
      op->moveBefore(branch.thenYield());
  });
}
