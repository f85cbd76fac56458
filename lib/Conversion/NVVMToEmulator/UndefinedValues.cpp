//===- UndefinedValues.cpp - Values from absent lanes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A shuffle from a lane that has exited, does not exist or is not a member
// gives anything at all on a GPU. That is harmless while the value is thrown
// away, as a reduction with `valid` does:
//
//   lane           0     1     2     (3 has exited)
//   value          a     b     c
//   shuffle down   b     c     ?
//   select         a+b   b+c   c     the ? is not picked
//
// So this file adds *taint tracking*. Each value that may come from a shuffle
// gets a companion i32, its *taint*. That is zero if the value is defined, and
// otherwise names the shuffle and the absent lane. (EmulatorInterface.h calls
// it the origin.) The taint follows the value through arithmetic, selects,
// branches, calls and other shuffles.
//
// The emulator stops where a tainted value is stored, decides a branch, or goes
// to any other op with an effect.
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
class TaintTracker {
public:
  TaintTracker(EmulatorConverter &c, SymbolTable &symbols)
      : c(c), builder(c.builder), symbols(symbols) {}

  void run(LLVM::LLVMFuncOp function);

private:
  void findMayBeTainted(LLVM::LLVMFuncOp function);
  /// The taint of `value`, or zero if it cannot be tainted.
  Value getTaint(Value value) {
    Value taint = taints.lookup(value);
    return taint ? taint : c.i32(0);
  }
  /// The taint of one of `values` that is undefined, or null if none can be.
  Value merge(ValueRange values);
  Value onlyIf(Value condition, Value taint) {
    return LLVM::SelectOp::create(builder, condition, taint, c.i32(0));
  }
  void checkUse(Operation *op, Value taint);
  Value computeTaint(Operation *op);
  void visit(Operation *op);
  /// Whether `op` calls a function of the module, which is tracked as well.
  bool isTrackedCall(Operation *op);
  void pass(ValueRange values);
  void take(Value value, int64_t slot);

  EmulatorConverter &c;
  ImplicitLocOpBuilder &builder;
  SymbolTable &symbols;
  /// The values that may be undefined.
  DenseSet<Value> mayBeTainted;
  DenseMap<Value, Value> taints;
};
} // namespace

/// Whether an op only computes its results from its operands.
static bool onlyComputes(Operation *op) {
  if (hasStandIn(op))
    return true;
  return !op->hasTrait<OpTrait::IsTerminator>() && isMemoryEffectFree(op) &&
         isa<LLVM::LLVMDialect, GMemDialect>(op->getDialect());
}

/// Whether an op takes the `in_range` flag of a shuffle, which is defined.
static bool takesFlag(Operation *op) {
  auto part = dyn_cast<LLVM::ExtractValueOp>(op);
  return part && part.getContainer().getDefiningOp<NVVM::ShflOp>() &&
         part.getPosition()[0] == 1;
}

static bool isKernel(LLVM::LLVMFuncOp function) {
  return function->hasAttr(gpu::GPUDialect::getKernelFuncAttrName());
}

/// What a function returns. Several results come packed in a struct.
static SmallVector<Value> unpack(LLVM::ReturnOp op) {
  Value packed = op.getArg();
  auto type = dyn_cast<LLVM::LLVMStructType>(packed.getType());
  SmallVector<Value> fields(type ? type.getBody().size() : 1);
  for (LLVM::InsertValueOp insert;
       type && (insert = packed.getDefiningOp<LLVM::InsertValueOp>()) &&
       insert.getPosition().size() == 1;
       packed = insert.getContainer())
    if (Value &field = fields[insert.getPosition()[0]]; !field)
      field = insert.getValue();
  llvm::replace(fields, Value(), packed);
  return fields;
}

/// The values that stand for the results of a call, each with its position.
static SmallVector<std::pair<Value, int64_t>> unpack(LLVM::CallOp call) {
  if (!call.getResult())
    return {};
  if (!isa<LLVM::LLVMStructType>(call.getResult().getType()))
    return {{call.getResult(), 0}};
  SmallVector<std::pair<Value, int64_t>> fields;
  for (Operation *user : call->getUsers())
    if (auto field = dyn_cast<LLVM::ExtractValueOp>(user))
      fields.emplace_back(field, field.getPosition()[0]);
  return fields;
}

bool TaintTracker::isTrackedCall(Operation *op) {
  auto call = dyn_cast<LLVM::CallOp>(op);
  if (!call || !call.getCallee())
    return call != nullptr;
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(*call.getCallee());
  return callee && !callee.isExternal();
}

void TaintTracker::pass(ValueRange values) {
  for (auto [i, value] : llvm::enumerate(values))
    c.call("gmemEmuPassOrigin", {}, {c.i32(i), getTaint(value)});
}

void TaintTracker::take(Value value, int64_t slot) {
  taints[value] =
      c.call("gmemEmuTakeOrigin", builder.getI32Type(), c.i32(slot));
}

void TaintTracker::findMayBeTainted(LLVM::LLVMFuncOp function) {
  SmallVector<Value> pending;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (mayBeTainted.insert(value).second)
        pending.push_back(value);
  };
  // The shuffles of a tile are exempt, since the emulator has checked that all
  // its lanes are there.
  function.walk([&](NVVM::ShflOp op) {
    StringRef source = c.sites.getSourceName(op);
    if (source != warp::Load2DOp::getOperationName() &&
        source != warp::Store2DOp::getOperationName() &&
        source != warp::LoadOp::getOperationName() &&
        source != warp::StoreOp::getOperationName() &&
        source != warp::AtomicOp::getOperationName())
      add(op.getRes());
  });
  if (!isKernel(function))
    add(function.getArguments());
  function.walk([&](LLVM::CallOp call) {
    if (isTrackedCall(call))
      for (Value result : llvm::make_first_range(unpack(call)))
        add(result);
  });
  while (!pending.empty())
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (auto branch = dyn_cast<BranchOpInterface>(user)) {
        if (auto next =
                branch.getSuccessorBlockArgument(use.getOperandNumber()))
          add(*next);
      } else if ((onlyComputes(user) && !takesFlag(user)) ||
                 isa<NVVM::ShflOp, LdOp>(user)) {
        add(user->getResults());
      }
    }
}

Value TaintTracker::merge(ValueRange values) {
  llvm::SmallSetVector<Value, 4> distinct;
  for (Value value : values)
    if (Value taint = taints.lookup(value))
      distinct.insert(taint);
  Value merged;
  for (Value taint : distinct)
    merged = merged ? LLVM::UMaxOp::create(builder, merged, taint) : taint;
  return merged;
}

void TaintTracker::checkUse(Operation *op, Value taint) {
  if (taint)
    c.call("gmemEmuUse", {}, {c.i32(c.sites.add(op)), taint});
}

Value TaintTracker::computeTaint(Operation *op) {
  auto select = dyn_cast<LLVM::SelectOp>(op);
  if (select && select.getCondition().getType().isInteger(1)) {
    Value first = getTaint(select.getTrueValue());
    Value picked = LLVM::SelectOp::create(builder, select.getCondition(), first,
                                          getTaint(select.getFalseValue()));
    Value own = taints.lookup(select.getCondition());
    return own ? LLVM::UMaxOp::create(builder, own, picked) : picked;
  }
  Value merged = merge(op->getOperands());
  // `false and x` is false, and `true or x` is true, whatever x is.
  if (merged && isa<LLVM::AndOp, LLVM::OrOp>(op) &&
      op->getResult(0).getType().isInteger(1))
    for (Value operand : op->getOperands()) {
      if (taints.contains(operand))
        continue;
      return isa<LLVM::AndOp>(op)
                 ? onlyIf(operand, merged)
                 : LLVM::SelectOp::create(builder, operand, c.i32(0), merged);
    }
  return merged;
}

void TaintTracker::visit(Operation *op) {
  builder.setInsertionPoint(op);
  builder.setLoc(op->getLoc());
  bool needsTaint =
      op->getNumResults() && mayBeTainted.contains(op->getResult(0));
  auto setTaint = [&](Value taint) {
    for (Value result : op->getResults())
      if (taint)
        taints[result] = taint;
  };
  // A predicated instruction uses its other operands only if it is on.
  auto checkPredicated = [&](Value condition, ValueRange operands) {
    Value taint = merge(operands);
    checkUse(op, taint && condition ? onlyIf(condition, taint) : taint);
    checkUse(op, taints.lookup(condition));
  };

  if (auto shuffle = dyn_cast<NVVM::ShflOp>(op)) {
    checkUse(op, merge({shuffle.getThreadMask(), shuffle.getOffset()}));
    if (Value sent = taints.lookup(shuffle.getVal()))
      c.call("gmemEmuSendOrigin", {}, sent);
    builder.setInsertionPointAfter(op);
    if (needsTaint)
      setTaint(c.call("gmemEmuReceiveOrigin", builder.getI32Type(), {}));
  } else if (auto load = dyn_cast<LdOp>(op)) {
    checkPredicated(load.getCondition(), load.getAddress());
    if (Value fill = merge(load.getFill()))
      setTaint(
          LLVM::SelectOp::create(builder, load.getCondition(), c.i32(0), fill));
  } else if (auto store = dyn_cast<StOp>(op)) {
    checkPredicated(store.getCondition(), op->getOperands());
  } else if (auto atom = dyn_cast<AtomOp>(op)) {
    checkPredicated(atom.getCondition(), op->getOperands());
  } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    if (op->getNumSuccessors() > 1)
      checkUse(op, taints.lookup(op->getOperand(0)));
    for (auto [i, next] : llvm::enumerate(op->getSuccessors())) {
      SuccessorOperands passed = branch.getSuccessorOperands(i);
      SmallVector<Value> more;
      for (unsigned j = 0; j < passed.size(); ++j)
        if (mayBeTainted.contains(next->getArgument(j)))
          more.push_back(getTaint(passed[j]));
      passed.append(more);
    }
  } else if (isTrackedCall(op)) {
    auto call = cast<LLVM::CallOp>(op);
    pass(call.getArgOperands());
    builder.setInsertionPointAfter(op);
    for (auto [result, slot] : unpack(call))
      take(result, slot);
  } else if (auto end = dyn_cast<LLVM::ReturnOp>(op); end && end.getArg()) {
    pass(unpack(end));
  } else if (onlyComputes(op)) {
    if (needsTaint)
      setTaint(computeTaint(op));
  } else if (!isa<RequestOp, ExpectOp, PfOp>(op)) {
    checkUse(op, merge(op->getOperands()));
  }
}

void TaintTracker::run(LLVM::LLVMFuncOp function) {
  findMayBeTainted(function);
  SmallVector<Operation *> ops;
  for (Block *block : getBlocksSortedByDominance(function.getBody()))
    llvm::append_range(ops, llvm::make_pointer_range(*block));
  builder.setInsertionPointToStart(&function.front());
  builder.setLoc(function.getLoc());
  for (Block &block : function.getBody())
    for (BlockArgument argument : llvm::to_vector(block.getArguments())) {
      if (!mayBeTainted.contains(argument))
        continue;
      if (block.isEntryBlock())
        take(argument, argument.getArgNumber());
      else
        taints[argument] =
            block.addArgument(builder.getI32Type(), argument.getLoc());
    }
  for (Operation *op : ops)
    visit(op);
}

void EmulatorConverter::trackUndefinedValues(gpu::GPUModuleOp module) {
  if (!module.walk([](NVVM::ShflOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  SymbolTable symbols(module);
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
    if (!function.isExternal())
      TaintTracker(*this, symbols).run(function);
}
