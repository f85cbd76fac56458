//===- Atomics.cpp - Raising upstream's atomics ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `memref.atomic_rmw` updates one element. A run of them on neighbouring
// elements, whose results are not used, becomes one `gmem.atomic` of a vector:
//
//   atomic_rmw addf %a, %y[%i]
//   atomic_rmw addf %b, %y[%i + 1]     =>     gmem.atomic add (%a, %b), %y[%i]
//
//===----------------------------------------------------------------------===//

#include "Atomics.h"

#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Analysis/Positions.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::gmem;

using Run = SmallVector<memref::AtomicRMWOp>;

static AtomicKind convertKind(arith::AtomicRMWKind kind) {
  StringRef name = stringifyEnum(kind);
  // The two differ only in the letters that name a type.
  for (const std::string &own : {name.str(), (name + "i").str()})
    if (std::optional<AtomicKind> same = symbolizeAtomicKind(own))
      return *same;
  return *symbolizeAtomicKind(name.drop_back());
}

static bool canRaise(memref::AtomicRMWOp op) {
  MemRefType type = op.getMemRefType();
  unsigned bytes = getElementBytes(type.getElementType());
  return bytes > unsigned{isa<FloatType>(type.getElementType())} &&
         type.isStrided() &&
         (getSpace(type) == Space::Shared ||
          getMemoryOrigin(op.getMemref()) == MemoryOrigin::Global);
}

/// Whether `next` updates the element after that of `last`, in the same way.
static bool follows(memref::AtomicRMWOp next, memref::AtomicRMWOp last,
                    PositionAnalysis &positions) {
  if (!last->use_empty() || !next->use_empty() ||
      next.getKind() != last.getKind() ||
      next.getMemref() != last.getMemref() || next.getIndices().empty() ||
      !next.getMemRefType().isLastDimUnitStride() ||
      !llvm::equal(next.getIndices().drop_back(),
                   last.getIndices().drop_back()))
    return false;
  Position from = positions.locate(last.getMemref(), last.getIndices());
  Position to = positions.locate(next.getMemref(), next.getIndices());
  return from.family == to.family && to.offset == from.offset + 1;
}

static void raise(const Run &run) {
  memref::AtomicRMWOp first = run.front();
  ImplicitLocOpBuilder builder(first.getLoc(), run.back());
  Value value = first.getValue();
  if (run.size() > 1)
    value = vector::FromElementsOp::create(
        builder, VectorType::get(std::size(run), value.getType()),
        llvm::map_to_vector(run, [](memref::AtomicRMWOp op) -> Value {
          return op.getValue();
        }));
  first.getResult().replaceAllUsesWith(
      AtomicOp::create(builder, convertKind(first.getKind()), value,
                       first.getMemref(), first.getIndices()));
  for (Operation *op : run)
    op->erase();
}

void gmem::raiseAtomics(Operation *function) {
  PositionAnalysis positions;
  SmallVector<Run> runs;
  function->walk([&](Block *block) {
    bool isOpen = false;
    for (Operation &op : *block) {
      auto atomic = dyn_cast<memref::AtomicRMWOp>(op);
      if (!atomic || !canRaise(atomic)) {
        isOpen &= isMemoryEffectFree(&op);
        continue;
      }
      if (!isOpen || runs.back().size() == kMaxElements ||
          !follows(atomic, runs.back().back(), positions))
        runs.emplace_back();
      runs.back().push_back(atomic);
      isOpen = true;
    }
  });
  for (const Run &run : runs)
    raise(run);
}
