//===- Transpose.cpp - Transposes a 2-D tile ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"
#include "SplitGroups.h"
#include "Steps.h"

#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/TransposePlan.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace mlir::warp;

static Value build(const GroupSplitter::Transpose &transpose,
                   const TransposePlan &plan, const ThreadBlock &block,
                   Value buffer) {
  TransposeOp op = transpose.op;
  ImplicitLocOpBuilder &builder = block.builder;
  Type element = op.getType().getElementType();
  SmallVector<Int> items = gmem::getElements(builder, op.getValue());
  auto write = [&] {
    for (unsigned item = 0; item < items.size(); item += plan.writeRun) {
      Int position = transpose.from.getPosition(block.rank, item);
      Int start = plan.locate(position / plan.columns, position % plan.columns);
      for (unsigned done = 0; done < plan.writeRun; done += plan.piece)
        writeShared(
            buffer, start + done,
            gmem::fromElements(builder, VectorType::get(plan.piece, element),
                               ArrayRef(items).slice(item + done, plan.piece)),
            plan.piece * plan.elementBytes);
    }
  };
  auto read = [&] {
    for (unsigned item = 0; item < items.size(); item += plan.readRun) {
      Int position = transpose.to.getPosition(block.rank, item);
      Int start = plan.locate(position % plan.rows, position / plan.rows);
      for (unsigned done = 0; done < plan.readRun; ++done)
        items[item + done] = {
            builder, readShared(buffer, start + done * plan.pitch, element, 1)};
    }
    return gmem::fromElements(builder, op.getType(), items);
  };
  return block.exchange(write, read);
}

// The transposes of a function take turns at one buffer.
void GroupSplitter::split(ArrayRef<Transpose> transposes) {
  SmallVector<TransposePlan> plans;
  unsigned bytes = 0;
  for (auto [op, from, to] : transposes) {
    const TransposePlan &plan = plans.emplace_back(TransposePlan::get(
        op.getShape()[0], op.getShape()[1],
        gmem::getElementBytes(op.getType().getElementType()), from, to));
    bytes = std::max(bytes, plan.getSize() * plan.elementBytes);
    remark::passed(op.getLoc(),
                   remark::RemarkOpts::name("Transpose").category("warp"))
        << remark::metric("Pitch", plan.pitch)
        << remark::metric("Skew", plan.skew) << remark::metric("Gap", plan.gap)
        << remark::metric("Piece", plan.piece);
  }
  auto atStart =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Value all = declare(atStart, "transposed", bytes, atStart.getI8Type());

  for (auto [i, transpose, plan] : llvm::enumerate(transposes, plans)) {
    TransposeOp op = transpose.op;
    ImplicitLocOpBuilder builder = getBuilder(op);
    ThreadBlock block(builder);
    Value buffer = memref::ViewOp::create(
        builder, getSharedType(plan.getSize(), op.getType().getElementType()),
        all, block.rank.like(0).toIndex().get(), ValueRange());
    if (transposes.size() > 1 && (i || !runsInOrder(op)))
      block.sync();
    op.replaceAllUsesWith(build(transpose, plan, block, buffer));
    if (transposes.size() == 1)
      protectReads(builder, op);
    op.erase();
  }
}
