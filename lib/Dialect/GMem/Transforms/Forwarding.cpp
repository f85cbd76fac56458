//===- Forwarding.cpp - A load of what was just stored --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forwarding.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Words.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::gmem;

Value gmem::buildForwarded(ImplicitLocOpBuilder &builder, Operation *load,
                           Value stored) {
  auto op = dyn_cast<LoadOp>(load);
  if (!op || !(op.getCondition() || op.getValid() || op.getMask()))
    return stored;
  Value fill = op.getFill();
  if (!fill)
    fill =
        arith::ConstantOp::create(builder, builder.getZeroAttr(op.getType()));
  SmallVector<Int> items = getElements(builder, stored);
  SmallVector<Int> fills = getElements(builder, fill);
  SmallVector<Int> mask(items.size(), Int::i1(builder, true));
  if (op.getMask())
    mask = getElements(builder, op.getMask());
  for (auto [i, item, isOn] : llvm::enumerate(items, mask)) {
    if (op.getCondition())
      isOn = isOn & Int(builder, op.getCondition());
    if (op.getValid())
      isOn = isOn & (Int(builder, op.getValid()) > static_cast<int64_t>(i));
    item = isOn.select(item, fills[i]);
  }
  return fromElements(builder, op.getType(), items);
}
