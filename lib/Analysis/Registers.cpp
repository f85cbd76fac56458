//===- Registers.cpp - The registers that a kernel needs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The threads of a multiprocessor share its registers. So the more that each
// takes, the fewer run at once, and the fewer loads are in flight. On sm_90, in
// blocks of 256 threads:
//
//   registers a thread     32     40     48     64     80    128
//   resident blocks         8      6      5      4      3      2
//
// An optimization is free if it stays on the kernel's step of this staircase.
// To know the step, the estimate adds up the values that are live at each op.
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Registers.h"

#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::gmem;

static constexpr unsigned kRegisterBits = 32;

/// Narrow values share registers, so they are counted in bits.
static unsigned countBits(Type type) {
  // A view is an address, and predicates have registers of their own.
  constexpr unsigned kAddressBits = 64;
  Type element = isa<VectorType>(type) ? getElementTypeOrSelf(type) : type;
  if (element.isInteger(1))
    return 0;
  return countElements(type) * (element.isIntOrIndexOrFloat()
                                    ? getElementBits(element)
                                    : kAddressBits);
}

/// Whether the elements of `op` may lie across registers.
static bool mayShift(AccessOpInterface op) {
  return op.getElementBytes() < 4 && op.getLength() > 1 &&
         getKnownAddress(op).getAlignment() < 4;
}

unsigned gmem::countLoadRegisters(AccessOpInterface load) {
  // Bytes before the first whole word and after the last come on their own.
  unsigned ends = load.getElementBytes() == 1 ? 3 : 1;
  return llvm::divideCeil(countBits(load.getValueType()), kRegisterBits) +
         (mayShift(load) ? ends : 0);
}

/// Whether `value` is two constants past another, as the counters of an
/// unrolled loop are. It is computed again where it is needed.
static bool isLaterCounter(Value value) {
  auto any = matchers::m_Any();
  return matchPattern(
      value, m_Op<arith::AddIOp>(m_Op<arith::AddIOp>(any, m_Constant()),
                                 m_Constant()));
}

/// A load fills whole registers, however narrow its elements are.
static unsigned countResultBits(OpResult result) {
  if (isLaterCounter(result))
    return 0;
  if (auto access = dyn_cast<AccessOpInterface>(result.getOwner()))
    return kRegisterBits * countLoadRegisters(access);
  unsigned bits = countBits(result.getType());
  return isPure(result.getOwner()) ? bits : llvm::alignTo(bits, kRegisterBits);
}

/// What `op` needs for a moment, beside its operands and results.
static unsigned countTemporaries(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  if (!access)
    return 0;
  bool isRagged = access.getValid() || access.getMask();
  // A misaligned store takes a neighbour's last words, and its address.
  unsigned shifts = access.isRead() ? 4 : 10;
  return 2 + (isRagged ? 2 : 0) + (mayShift(access) ? shifts : 0);
}

/// Whether all threads of a block get the same result from `op`, if they give
/// it the same operands. Such values have uniform registers of their own.
static bool staysUniform(Operation *op) {
  return isMemoryEffectFree(op) && !op->getNumRegions() &&
         !isa<gpu::ThreadIdOp, gpu::GlobalIdOp, gpu::LaneIdOp>(op);
}

void RegisterEstimate::number(Operation *op) {
  unsigned start = inUse.size();
  inUse.push_back(kBase + countTemporaries(op));
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      number(&inner);
  // A loop keeps the address of each memref that it uses.
  if (isa<LoopLikeOpInterface>(op) &&
      !op->getParentOfType<LoopLikeOpInterface>()) {
    llvm::SetVector<Value> outer;
    getUsedValuesDefinedAbove(op->getRegions(), outer);
    unsigned addresses = llvm::count_if(outer, [](Value value) {
      return isa<BlockArgument>(value) && isa<MemRefType>(value.getType());
    });
    for (unsigned &step : llvm::drop_begin(inUse, start))
      step += 2 * addresses;
  }
  spans[op] = {start, inUse.size() - 1};
}

RegisterEstimate::RegisterEstimate(FunctionOpInterface function) {
  number(function);
  // How the count changes from each step to the next.
  std::vector<int> changes(inUse.size() + 1);
  auto addLifetime = [&](Value value, unsigned start, unsigned bits) {
    unsigned end = start;
    for (Operation *user : value.getUsers()) {
      // A value from before a loop is needed again in the next turn.
      unsigned last = spans[user].first;
      for (Operation *outer = user->getParentOp();
           outer != value.getParentRegion()->getParentOp();
           outer = outer->getParentOp())
        if (isa<LoopLikeOpInterface>(outer))
          last = spans[outer].second + 1;
      end = std::max(end, last);
    }
    changes[start] += static_cast<int>(bits);
    changes[end] -= static_cast<int>(bits);
  };

  DenseSet<Value> uniform(llvm::from_range, function.getArguments());
  function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (staysUniform(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
          return uniform.contains(operand);
        }))
      return uniform.insert_range(op->getResults());
    for (OpResult result : op->getResults())
      addLifetime(result, spans[op].second, countResultBits(result));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          if (!block.empty())
            addLifetime(argument, spans[&block.front()].first - 1,
                        countBits(argument.getType()));
  });
  int live = 0;
  for (auto [step, change] : llvm::zip(inUse, changes)) {
    live += change;
    step += llvm::divideCeil(live, kRegisterBits);
  }
}

unsigned RegisterEstimate::getPeak(Operation *op) const {
  auto [first, last] = spans.at(op);
  return *llvm::max_element(ArrayRef(inUse).slice(first, last - first + 1));
}

std::optional<int64_t> gmem::getKnownBlockThreads(Operation *op) {
  while (op && !isa<FunctionOpInterface>(op))
    op = op->getParentOp();
  if (!op)
    return std::nullopt;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  DenseI32ArrayAttr sizes = kernel ? kernel.getKnownBlockSizeAttr() : nullptr;
  if (!sizes)
    sizes = op->getAttrOfType<DenseI32ArrayAttr>(
        gpu::GPUDialect::KnownBlockSizeAttrHelper::getNameStr());
  return sizes ? Chip::countThreads(sizes) : std::nullopt;
}

RegisterBudget::RegisterBudget(FunctionOpInterface function, const Chip &chip)
    : chip(chip), threads(getKnownBlockThreads(function)),
      sharedBytes(SharedMemoryUse(function).totalBytes.value_or(0)) {
  // A GPU of this size is taken to share the grid.
  constexpr double kMultiprocessors = 128;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  if (!kernel || !kernel.getKnownGridSize())
    return;
  double blocks = 1;
  for (int32_t size : kernel.getKnownGridSizeAttr().asArrayRef())
    blocks *= size;
  mostBlocks = static_cast<unsigned>(
      std::clamp<double>(std::ceil(blocks / kMultiprocessors), 1, UINT_MAX));
}

unsigned RegisterBudget::getLimit() const {
  // A block of unknown size may be the largest.
  unsigned most = Chip::kRegisters /
                  llvm::PowerOf2Ceil(threads.value_or(Chip::kMaxThreads));
  return std::min(most, Chip::kMaxThreadRegisters);
}

unsigned RegisterBudget::getFree(unsigned used) const {
  auto count = [&](unsigned registers) {
    return std::min(mostBlocks,
                    chip.countResidentBlocks(threads.value_or(kUsualThreads),
                                             registers, sharedBytes));
  };
  unsigned most = llvm::alignTo(used, Chip::kRegisterGranule);
  while (most < getLimit() &&
         count(most + Chip::kRegisterGranule) == count(used))
    most += Chip::kRegisterGranule;
  return std::min(most, std::max(used, getLimit()));
}
