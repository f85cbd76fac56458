//===- NarrowFloats.cpp - f64 that f32 can stand in for -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Python's floats are f64, which most GPUs compute slowly. In a kernel that
// asks for it, this pass does f64 arithmetic in f32 where that changes the
// results only slightly.
//
// A *web* is a set of f64 values that must all have one type, because ops or
// the edges of branches and loops connect them. A web becomes f32 as a whole or
// not at all. It does if it takes in a conversion from an integer or a narrower
// float, and has no op that could make a small error large:
//
//   sitofp --> mulf --> addf --> truncf     narrowed
//   sitofp --> mulf --> fptosi              kept: the integer could change
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/Continuity.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMNARROWFLOATSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

static bool isWide(Value value) { return getElementTypeOrSelf(value).isF64(); }

static Type getNarrowType(Value value) {
  Type single = Float32Type::get(value.getContext());
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(single) : single;
}

static bool isConversion(Operation *op) {
  return isa_and_present<arith::ExtFOp, arith::SIToFPOp, arith::UIToFPOp>(op);
}

/// Whether a comparison only picks one of its own operands, as `max` does.
static bool onlyPicks(Operation *op) {
  return isa<arith::CmpFOp>(op) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           return isa<arith::SelectOp>(user) &&
                  llvm::all_of(user->getOperands().drop_front(), [&](Value v) {
                    return llvm::is_contained(op->getOperands(), v);
                  });
         });
}

/// Whether a small error in an op's operands makes only a small one after it.
static bool isContinuous(Operation *op) {
  return gmem::isContinuousArithmetic(op) || isConversion(op) ||
         onlyPicks(op) ||
         isa<vector::BroadcastOp, vector::ExtractOp, vector::InsertOp,
             vector::ShuffleOp, vector::FromElementsOp, warp::ShuffleOp,
             warp::ReduceOp, warp::ScanOp, warp::ExchangeOp, gpu::AllReduceOp>(
             op);
}

/// Whether `value` is a constant that would overflow or underflow in f32.
static bool isOutOfRange(Value value) {
  if (auto splat = value.getDefiningOp<vector::BroadcastOp>())
    value = splat.getSource();
  APFloat number(0.0);
  bool losesBits = false;
  return matchPattern(value, m_ConstantFloat(&number)) &&
         number.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven,
                        &losesBits) &
             (APFloat::opOverflow | APFloat::opUnderflow);
}

namespace {
class Narrower {
public:
  void run(gpu::GPUFuncOp kernel);

private:
  void visit(Operation *op);
  /// Notes that `use` must have the type of `member`.
  void connect(OpOperand &use, Value member);
  void narrowInput(OpOperand &use);

  /// The values that depend on nothing but constants and scalar arguments.
  DenseSet<Value> fixed;
  llvm::EquivalenceClasses<Value> webs;
  /// Members of webs that must stay f64, and those that a conversion gives.
  SmallVector<Value> exact, converted;
  /// Each use of a fixed value by a web, and a member of that web.
  SmallVector<std::pair<OpOperand *, Value>> inputs;
};
} // namespace

void Narrower::connect(OpOperand &use, Value member) {
  webs.insert(member);
  if (!fixed.contains(use.get()))
    webs.unionSets(use.get(), member);
  else if (isOutOfRange(use.get()))
    exact.push_back(member);
  else
    inputs.emplace_back(&use, member);
}

void Narrower::visit(Operation *op) {
  if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op)) {
    RegionBranchSuccessorMapping flows;
    cast<RegionBranchOpInterface>(op).getSuccessorOperandInputMapping(flows);
    for (auto &[use, receivers] : flows)
      for (Value receiver : llvm::make_filter_range(receivers, isWide)) {
        connect(*use, receiver);
        webs.unionSets(receiver, receivers.front());
      }
    return;
  }
  if (op->hasTrait<OpTrait::IsTerminator>() &&
      isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op->getParentOp()))
    return;
  if (isPure(op) && !op->getNumRegions() &&
      isa<arith::ArithDialect, math::MathDialect, vector::VectorDialect,
          ub::UBDialect>(op->getDialect()) &&
      llvm::all_of(op->getOperands(),
                   [&](Value operand) { return fixed.contains(operand); })) {
    fixed.insert_range(op->getResults());
    return;
  }

  SmallVector<Value> members(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(members, block.getArguments());
  llvm::copy_if(op->getOperands(), std::back_inserter(members),
                [&](Value operand) { return !fixed.contains(operand); });
  llvm::erase_if(members, [](Value value) { return !isWide(value); });
  if (members.empty())
    return;
  for (Value member : members)
    webs.unionSets(member, members.front());
  for (OpOperand &use : op->getOpOperands())
    if (isWide(use.get()))
      connect(use, members.front());
  if (!isContinuous(op) || llvm::any_of(op->getRegions(), [](Region &region) {
        return !region.empty();
      }))
    exact.push_back(members.front());
  if (isConversion(op))
    converted.push_back(members.front());
}

/// Gives `use` an f32, without going through f64 where that can be helped.
void Narrower::narrowInput(OpOperand &use) {
  Operation *source = use.get().getDefiningOp();
  OpBuilder builder(use.getOwner());
  Type type = getNarrowType(use.get());
  if (!isConversion(source) &&
      !isa_and_present<vector::BroadcastOp, ub::PoisonOp>(source))
    return use.set(arith::TruncFOp::create(builder, use.getOwner()->getLoc(),
                                           type, use.get()));
  if (source->getNumOperands() && source->getOperand(0).getType() == type)
    return use.set(source->getOperand(0));
  Operation *copy = builder.clone(*source);
  copy->getResult(0).setType(type);
  use.set(copy->getResult(0));
  if (isa<vector::BroadcastOp>(copy))
    narrowInput(copy->getOpOperand(0));
}

void Narrower::run(gpu::GPUFuncOp kernel) {
  for (BlockArgument argument : kernel.getArguments())
    if (argument.getType().isIntOrIndexOrFloat())
      fixed.insert(argument);
  // A comparison whose result is not used must not hold a web back.
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<arith::ArithDialect>(op->getDialect()) && op->use_empty())
      op->erase();
  });
  kernel.getBody().walk([&](Operation *op) { visit(op); });
  // A web that only counts in steps of 0.1, say, has no conversion and stays.
  for (auto [use, member] : inputs)
    if (isConversion(use->get().getDefiningOp()))
      converted.push_back(member);

  DenseSet<Value> leaders;
  for (Value member : converted)
    leaders.insert(webs.getLeaderValue(member));
  for (Value member : exact)
    leaders.erase(webs.getLeaderValue(member));
  for (auto [use, member] : inputs)
    if (leaders.contains(webs.getLeaderValue(member)) && isWide(use->get()))
      narrowInput(*use);
  for (Value leader : leaders)
    for (Value member : webs.members(leader))
      member.setType(getNarrowType(member));
  kernel.walk([](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
}

namespace {
struct NarrowFloatsPass
    : gmem::impl::GMemNarrowFloatsPassBase<NarrowFloatsPass> {
  void runOnOperation() override {
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>())
      if (kernel->removeAttr(gmem::GMemDialect::kNarrowFloatsAttrName))
        Narrower().run(kernel);
  }
};
} // namespace
