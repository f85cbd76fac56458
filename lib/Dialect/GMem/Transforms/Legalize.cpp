//===- Legalize.cpp - One instruction for each op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This pass turns each load, store, gather, scatter and prefetch into ops that
// are one PTX instruction each. It goes through a block in order, and collects
// neighbouring accesses that may be reordered into a *group*: plain loads, or
// stores that provably do not overlap. A group is emitted where its last member
// stood, so that its members can share tests of their addresses.
//
//   %a = gmem.load %p[%i]           } one group
//   %b = gmem.load %p[%i + 4]       }
//   %c = arith.addf %a, %b          uses the group, and so ends it
//   gmem.store %c, %q[%i]           the next group
//
// A group then goes through three steps:
//
//   AccessLowering.cpp    cuts each op into ranges of consecutive bytes
//   Dispatch.cpp          chooses the widths, by tests at run time if needed
//   GuardedRange.cpp      emits the instructions of a range
//
//===----------------------------------------------------------------------===//

#include "AccessLowering.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <deque>

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMLEGALIZEPASS
#include "gmem/Dialect/GMem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

static bool isAccess(Operation *op) {
  return isa<LoadOp, StoreOp, GatherOp, ScatterOp, PrefetchOp, AtomicOp,
             CompareExchangeOp>(op);
}

namespace {
/// Legalizes the accesses of one block. Neighbours that can be reordered form a
/// group, which is emitted at its last member and shares run-time tests.
class BlockLegalizer {
public:
  BlockLegalizer(Block &block, const Chip &chip)
      : block(block), chip(chip), builder(block.getParentOp()->getLoc(),
                                          block.getParentOp()->getContext()),
        addresses(builder) {}

  LogicalResult run();

private:
  struct Member {
    AccessOpInterface op;
    SmallVector<Address> runs;
  };

  bool usesGroup(Operation &op) const;
  bool canJoin(const Member &next) const;
  void flush();

  Block &block;
  const Chip &chip;
  ImplicitLocOpBuilder builder;
  AddressBuilder addresses;
  SmallVector<Member> group;
};
} // namespace

bool BlockLegalizer::usesGroup(Operation &op) const {
  return llvm::any_of(op.getOperands(), [&](Value operand) {
    return llvm::any_of(group, [&](const Member &member) {
      return operand.getDefiningOp() == member.op;
    });
  });
}

bool BlockLegalizer::canJoin(const Member &next) const {
  // Bounds the registers that delayed stores keep alive.
  constexpr size_t kMaxMembers = 32;
  auto commutes = [&](const Member &member) {
    AccessOpInterface a = member.op;
    AccessOpInterface b = next.op;
    if (cast<HintedOpInterface>(*a).getHints().order ||
        cast<HintedOpInterface>(*b).getHints().order)
      return false;
    if (isa<LoadOp, GatherOp>(*a) && isa<LoadOp, GatherOp>(*b))
      return true;
    if (!isa<StoreOp>(*a) || !isa<StoreOp>(*b))
      return false;
    Address first = member.runs[0];
    Address second = next.runs[0];
    return first.base.get() == second.base.get() &&
           (first.offset + a.getLength() * a.getElementBytes() <=
                second.offset ||
            second.offset + b.getLength() * b.getElementBytes() <=
                first.offset);
  };
  return group.size() < kMaxMembers && llvm::all_of(group, commutes);
}

void BlockLegalizer::flush() {
  if (group.empty())
    return;
  builder.setInsertionPointAfter(group.back().op);
  std::deque<AccessLowering> lowerings;
  SmallVector<GuardedRange *> ranges;
  for (Member &member : group) {
    builder.setLoc(member.op.getLoc());
    lowerings
        .emplace_back(builder, member.op, member.runs, chip.getMaxAccessBytes())
        .getRanges(ranges);
  }
  emitRanges(ranges, chip.getMaxAccessBytes());
  for (AccessLowering &lowering : lowerings)
    lowering.finish();
  group.clear();
}

LogicalResult BlockLegalizer::run() {
  Operation *parent = block.getParentOp();
  if (DataLayout::closest(parent).getTypeSize(builder.getIndexType()) != 8)
    return emitError(parent->getLoc(),
                     "gmem needs a data layout with a 64-bit index; for 32-bit "
                     "arithmetic use the option index32");
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (usesGroup(*op))
      flush();
    if (!isAccess(op)) {
      if (!canLoadsOvertake(op))
        flush();
      continue;
    }

    auto access = cast<AccessOpInterface>(op);
    if (access.isUpdate())
      flush();
    else if (failed(fitHintsToChip(access, chip)))
      return failure();
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    Member member{access, addresses.getRuns(access)};
    if (access.isUpdate()) {
      if (failed(lowerUpdate(builder, access, member.runs[0], chip)))
        return failure();
      continue;
    }
    if (auto prefetch = dyn_cast<PrefetchOp>(op)) {
      emitPrefetch(builder, prefetch, member.runs);
      op->erase();
      continue;
    }
    if (!canJoin(member))
      flush();
    group.push_back(std::move(member));
  }
  flush();
  return success();
}

namespace {
struct LegalizePass : gmem::impl::GMemLegalizePassBase<LegalizePass> {
  void runOnOperation() override {
    remarkOnWidths(getOperation());
    // Outer blocks come first, so no address is built from a load that is
    // replaced later.
    llvm::SetVector<Block *> blocks;
    getOperation()->walk<WalkOrder::PreOrder>([&](Block *block) {
      if (llvm::any_of(llvm::make_pointer_range(*block), isAccess))
        blocks.insert(block);
    });
    for (Block *block : blocks) {
      FailureOr<Chip> chip = Chip::of(block->getParentOp());
      if (failed(chip) || failed(BlockLegalizer(*block, *chip).run()))
        return signalPassFailure();
    }

    // Where the chip has no policies, their users were dropped with a warning.
    getOperation()->walk([&](PolicyOp op) {
      FailureOr<Chip> chip = Chip::of(op);
      if (failed(chip))
        return signalPassFailure();
      if (chip->has(Feature::L2Policy))
        return;
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      op.replaceAllUsesWith(Int::constant(builder, op.getType(), 0).get());
      op.erase();
    });
  }
};
} // namespace
