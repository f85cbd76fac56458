//===- Blocks.cpp - Orderings, clusters and copies ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

/// LLVM, NVVM and gmem each have their own enums, but much the same names.
static unsigned toFlags(StringRef order, StringRef scope) {
  return llvm::StringSwitch<unsigned>(order)
             .Case("not_atomic", 0)
             .Case("acquire", kAtomic | kAcquires)
             .Case("release", kAtomic | kReleases)
             .Cases({"acq_rel", "seq_cst"}, kAtomic | kAcquires | kReleases)
             .Default(kAtomic) |
         llvm::StringSwitch<unsigned>(scope)
             .Cases({"cta", "block", "singlethread"}, kBlockScope)
             .Case("cluster", kClusterScope)
             .Default(0);
}

unsigned gmem::getOrderFlags(Operation *op) {
  auto ofGMem = [](auto op, StringRef otherwise) {
    return toFlags(op.getOrder() ? stringifyEnum(*op.getOrder()) : otherwise,
                   stringifyEnum(op.getScope().value_or(Scope::GPU)));
  };
  auto ofLLVM = [](auto op, LLVM::AtomicOrdering order) {
    return toFlags(stringifyEnum(order), op.getSyncscope().value_or(""));
  };
  return llvm::TypeSwitch<Operation *, unsigned>(op)
      .Case<LdOp, StOp>([&](auto op) { return ofGMem(op, "not_atomic"); })
      .Case([&](AtomOp op) { return ofGMem(op, "relaxed"); })
      .Case([&](FenceOp op) { return ofGMem(op, "acq_rel"); })
      .Case<LLVM::LoadOp, LLVM::StoreOp>([&](auto op) {
        return ofLLVM(op, op.getOrdering()) | (op.getVolatile_() ? kAtomic : 0);
      })
      .Case<LLVM::AtomicRMWOp, LLVM::FenceOp>(
          [&](auto op) { return ofLLVM(op, op.getOrdering()); })
      .Case([&](LLVM::AtomicCmpXchgOp op) {
        return ofLLVM(op, op.getSuccessOrdering());
      })
      .Case([](NVVM::MembarOp op) {
        return toFlags("seq_cst", stringifyEnum(op.getScope()));
      })
      .Case(
          [](NVVM::FenceScClusterOp) { return toFlags("seq_cst", "cluster"); })
      .Default(0U);
}

bool EmulatorConverter::convertClusterOp(Operation *op) {
  if (!isa<NVVM::ClusterArriveOp, NVVM::ClusterArriveRelaxedOp,
           NVVM::ClusterWaitOp, NVVM::MapaOp, MailboxOp, SendOp, ReceiveOp>(op))
    return false;
  StringRef source = sites.getSourceName(op);
  Value site = i32(sites.add(op, source));
  if (auto map = dyn_cast<NVVM::MapaOp>(op))
    op->replaceAllUsesWith(LLVM::IntToPtrOp::create(
        builder, map.getType(),
        call("gmemEmuMapShared", builder.getI64Type(),
             {site, toAddress(map.getA()), map.getB()})));
  else if (auto box = dyn_cast<MailboxOp>(op))
    call("gmemEmuOpenMailbox", {}, {site, box.getBarrier(), box.getWords()});
  else if (auto send = dyn_cast<SendOp>(op))
    call("gmemEmuSend", {},
         {site, send.getWord(), send.getTarget(), send.getBlock(),
          send.getBarrier()});
  else if (auto receive = dyn_cast<ReceiveOp>(op))
    call("gmemEmuReceive", {}, {site, receive.getBarrier()});
  else if (isa<NVVM::ClusterWaitOp>(op))
    call("gmemEmuClusterWait", {}, {site, i32(!source.empty())});
  else
    call("gmemEmuClusterArrive", {},
         {site, i32(isa<NVVM::ClusterArriveOp>(op))});
  op->erase();
  return true;
}

bool EmulatorConverter::convertCopy(Operation *op) {
  auto getSite = [&] { return i32(sites.add(op, sites.getSourceName(op))); };
  if (auto copy = dyn_cast<NVVM::CpAsyncOp>(op)) {
    Value bytes = i32(copy.getSize());
    call("gmemEmuCopy", {},
         {getSite(), toAddress(copy.getDst()), toAddress(copy.getSrc()), bytes,
          copy.getCpSize() ? copy.getCpSize() : bytes, bytes, i64(0)});
  } else if (auto bulk = dyn_cast<BulkCopyOp>(op)) {
    call("gmemEmuCopy", {},
         {getSite(), bulk.getTarget(), bulk.getSource(), bulk.getBytes(),
          bulk.getBytes(), i32(16), bulk.getBarrier()});
  } else if (isa<NVVM::CpAsyncCommitGroupOp>(op)) {
    call("gmemEmuCommitCopies", {}, {});
  } else if (auto wait = dyn_cast<NVVM::CpAsyncWaitGroupOp>(op)) {
    call("gmemEmuWaitForCopies", {}, i32(wait.getN()));
  } else if (auto wait = dyn_cast<BulkWaitOp>(op)) {
    call("gmemEmuWaitForBulkCopy", {}, {getSite(), wait.getBarrier()});
  } else {
    return false;
  }
  op->erase();
  return true;
}
