//===- ControlFlow.cpp - Loops, calls and the stack -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file adds the calls by which the emulator watches loops and the stack.
//
// ptxas sizes a kernel's stack exactly, unless a function is recursive or a
// buffer's size is known only at run time. Those take from a small stack that
// the driver provides, and a thread that overruns it writes over other memory.
// So the emulator counts what each such call and buffer takes:
//
//   %before = gmemEmuGrowStack(the estimated bytes of the frame)
//   llvm.call @f
//   gmemEmuRestoreStack(%before)
//
// Each backward branch calls `gmemEmuTick`, so that an endless loop can be
// interrupted.
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Analysis/Liveness.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::gmem;

static uint64_t getBytes(const DataLayout &layout, Type type) {
  return isa<IntegerType, FloatType, VectorType, LLVM::LLVMPointerType,
             LLVM::LLVMArrayType, LLVM::LLVMStructType>(type)
             ? layout.getTypeSize(type).getFixedValue()
             : 0;
}

/// The size of a buffer that is part of its function's frame, or nothing for
/// one that is allocated at run time.
static std::optional<uint64_t> getFixedBytes(const DataLayout &layout,
                                             LLVM::AllocaOp op) {
  APInt count;
  if (!op->getBlock()->isEntryBlock() ||
      !matchPattern(op.getArraySize(), m_ConstantInt(&count)))
    return std::nullopt;
  return count.getZExtValue() * getBytes(layout, op.getElemType());
}

static uint64_t sumFixedBytes(const DataLayout &layout, Operation *root) {
  uint64_t bytes = 0;
  root->walk([&](LLVM::AllocaOp op) {
    bytes += getFixedBytes(layout, op).value_or(0);
  });
  return bytes;
}

/// Whether LLVM makes a loop of a function's call of itself: nothing follows
/// the call but one sum or product, and the return.
static bool isTailCall(LLVM::CallOp call, LLVM::LLVMFuncOp caller) {
  constexpr unsigned kMostOps = 16;
  if (call.getCallee() != caller.getName())
    return false;
  bool hasAccumulated = false;
  Operation *op = call->getNextNode();
  for (unsigned i = 0; i < kMostOps && !isa<LLVM::ReturnOp>(op); ++i) {
    if (auto branch = dyn_cast<LLVM::BrOp>(op))
      op = &branch.getDest()->front();
    else if (isa<LLVM::ConstantOp>(op) ||
             (isa<LLVM::AddOp, LLVM::MulOp, LLVM::AndOp, LLVM::OrOp,
                  LLVM::XOrOp>(op) &&
              !std::exchange(hasAccumulated, true)))
      op = op->getNextNode();
    else
      return false;
  }
  return isa<LLVM::ReturnOp>(op);
}

/// About what a recursive call takes of a GPU's stack: the return address, the
/// caller's buffers, and the values that it needs afterwards.
static uint64_t estimateFrame(const DataLayout &layout, LLVM::CallOp call,
                              const Liveness &liveness) {
  constexpr uint64_t kReturnAddressBytes = 8;
  auto caller = call->getParentOfType<LLVM::LLVMFuncOp>();
  uint64_t bytes = sumFixedBytes(layout, caller);
  if (!bytes && isTailCall(call, caller))
    return 0;
  for (Value value :
       liveness.getLiveness(call->getBlock())->currentlyLiveValues(call))
    if (value.getDefiningOp() != call && !liveness.isDeadAfter(value, call) &&
        !matchPattern(value, m_Constant()))
      bytes += llvm::alignTo(getBytes(layout, value.getType()), 4);
  return llvm::alignTo(bytes + kReturnAddressBytes, 8);
}

static Value growStack(EmulatorConverter &c, Operation *op, Value bytes) {
  return c.call("gmemEmuGrowStack", c.builder.getI64Type(),
                {c.i32(c.sites.add(op)), bytes});
}

static void moveTo(EmulatorConverter &c, Operation *op) {
  c.builder.setInsertionPoint(op);
  c.builder.setLoc(op->getLoc());
}

static void watchCalls(EmulatorConverter &c, gpu::GPUModuleOp module) {
  SmallVector<std::pair<LLVM::CallOp, uint64_t>> frames;
  const CallGraph graph(module);
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    DenseSet<Operation *> members;
    for (const CallGraphNode *node : *group)
      if (!node->isExternal())
        members.insert(node->getCallableRegion()->getParentOp());
    for (const CallGraphNode *node : *group) {
      if (node->isExternal())
        continue;
      Operation *caller = node->getCallableRegion()->getParentOp();
      std::optional<Liveness> liveness;
      caller->walk([&](LLVM::CallOp call) {
        auto callee =
            c.symbols.lookup<LLVM::LLVMFuncOp>(call.getCallee().value_or(""));
        if (callee && callee.isExternal())
          return;
        bool recurses = members.contains(callee);
        if (recurses && !liveness)
          liveness.emplace(caller);
        frames.emplace_back(
            call, recurses ? estimateFrame(c.layout, call, *liveness) : 0);
      });
    }
  }
  for (auto [call, bytes] : frames) {
    moveTo(c, call);
    Value taken = growStack(c, call, c.i64(static_cast<int64_t>(bytes)));
    c.builder.setInsertionPointAfter(call);
    c.call("gmemEmuRestoreStack", {}, taken);
  }
}

static void watchBuffers(EmulatorConverter &c, gpu::GPUModuleOp module) {
  Type i64 = c.builder.getI64Type();
  module.walk([&](LLVM::AllocaOp op) {
    if (getFixedBytes(c.layout, op))
      return;
    moveTo(c, op);
    Value count = op.getArraySize();
    if (count.getType() != i64)
      count = LLVM::ZExtOp::create(c.builder, i64, count);
    Value each =
        c.i64(static_cast<int64_t>(getBytes(c.layout, op.getElemType())));
    growStack(c, op, LLVM::MulOp::create(c.builder, count, each));
  });
  module.walk([&](LLVM::StackSaveOp op) {
    moveTo(c, op);
    Value taken = growStack(c, op, c.i64(0));
    for (Operation *restore : op->getUsers()) {
      if (!isa<LLVM::StackRestoreOp>(restore))
        continue;
      moveTo(c, restore);
      c.call("gmemEmuRestoreStack", {}, taken);
    }
  });
}

/// Every loop has a branch to a block that does not come later.
static void watchLoops(EmulatorConverter &c, LLVM::LLVMFuncOp function) {
  DenseSet<Block *> earlier;
  for (Block &block : function.getBody()) {
    earlier.insert(&block);
    if (llvm::none_of(block.getSuccessors(),
                      [&](Block *next) { return earlier.contains(next); }))
      continue;
    moveTo(c, block.getTerminator());
    c.call("gmemEmuTick", {}, {});
  }
}

/// Unoptimized code for the host may give every value a place on the stack.
static uint64_t boundHostFrames(const DataLayout &layout, Operation *module) {
  constexpr uint64_t kBytesPerValue = 32;
  uint64_t bytes = sumFixedBytes(layout, module);
  module->walk([&](Block *block) {
    auto add = [&](TypeRange types) {
      for (Type type : types)
        bytes += kBytesPerValue + 4 * getBytes(layout, type);
    };
    add(block->getArgumentTypes());
    for (Operation &op : *block)
      add(op.getResultTypes());
  });
  return bytes;
}

void EmulatorConverter::watchControlFlow(gpu::GPUModuleOp module) {
  module->setAttr(emulator::kFramesAttrName,
                  builder.getI64IntegerAttr(
                      static_cast<int64_t>(boundHostFrames(layout, module))));
  watchCalls(*this, module);
  watchBuffers(*this, module);
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    watchLoops(*this, function);
}
