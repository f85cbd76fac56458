//===- SingleElements.cpp - Rows of one element ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A reduction of one element is that element, so with such rows any function is
// elementwise. If they lie end to end, they are taken as one long row, and so
// are the scalars that each of them has:
//
//   ins(?x1, 1)  outs(?x1, ?)     becomes     ins(?, 1)  outs(?, ?)
//
//===----------------------------------------------------------------------===//

#include "RowKernel.h"

using namespace mlir;
using namespace mlir::warp;

bool RowKernel::canJoinSingles() const {
  return costs.bounds.minLength == 1 && costs.bounds.maxLength == 1 &&
         mapping.getKind() == MappingKind::Staged &&
         function.op.getRank() > 1 &&
         llvm::all_of(llvm::seq(function.memrefs.size()), [&](size_t i) {
           return function.isPerRow(i) || function.isCommon(i);
         });
}

/// What a row op gives in a row of one element.
static Value evaluate(ImplicitLocOpBuilder &builder, Operation *op) {
  if (isa<RowPositionOp>(op))
    return arith::ConstantIndexOp::create(builder, 0);
  Int element(builder, op->getOperand(0));
  if (auto pick = dyn_cast<RowElementOp>(op))
    return (Int(builder, pick.getPosition()) == 0)
        .select(element, element.like(0));
  // A sum starts from its identity, which may change the sign of a zero.
  Combiner combiner = getCombiner(op);
  return combiner.kind == Kind::Add
             ? combiner.apply(builder,
                              combiner.getIdentity(builder, element.getType()),
                              element)
             : element.get();
}

void RowKernel::buildSingles() {
  SmallVector<Value> views;
  for (size_t i = 0; i < function.memrefs.size(); ++i)
    views.push_back(
        viewFlat(i, function.isPerRow(i) ? numRows : numRows.like(1)));
  size_t numInputs = function.body.getNumArguments();
  auto joined = RowsOp::create(builder, ArrayRef(views).take_front(numInputs),
                               ArrayRef(views).drop_front(numInputs), Value(),
                               Value(), IntegerAttr(), IntegerAttr(),
                               IntegerAttr(), UnitAttr(), mapping);
  IRMapping copies;
  function.op.getRegion().cloneInto(&joined.getRegion(), copies);
  for (Operation &op : llvm::make_early_inc_range(joined.getRegion().front()))
    if (isRowOp(&op)) {
      ImplicitLocOpBuilder inside(op.getLoc(), &op);
      op.getResult(0).replaceAllUsesWith(evaluate(inside, &op));
      op.erase();
    }
  RowKernel(joined, launch, builder)
      .buildFlat(numRows.like(mapping.getRows()), mapping.getRows());
  joined.erase();
}
