//===- Loops.cpp - Loops that test at their end ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/Loops.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Support/Assert.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::gmem;

scf::WhileOp gmem::buildDoWhile(ImplicitLocOpBuilder &builder, ValueRange inits,
                                function_ref<Turn(ValueRange)> buildTurn) {
  auto loop = scf::WhileOp::create(builder, inits.getTypes(), inits,
                                   /*beforeBuilder=*/nullptr,
                                   /*afterBuilder=*/nullptr);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getAfterBody());
  scf::YieldOp::create(builder, loop.getAfterArguments());
  builder.setInsertionPointToStart(loop.getBeforeBody());
  Turn turn = buildTurn(loop.getBeforeArguments());
  scf::ConditionOp::create(builder, turn.goesOn.get(),
                           llvm::to_vector_of<Value>(turn.next));
  return loop;
}

Block *gmem::getRotatableBody(Operation *loop) {
  if (llvm::any_of(loop->getDiscardableAttrs(), [](NamedAttribute attr) {
        return attr.getName() != GMemDialect::kTurnsAttrName;
      }))
    return nullptr;
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    return counted.getUnsignedCmp() ? nullptr : counted.getBody();
  auto open = dyn_cast<scf::WhileOp>(loop);
  return open && llvm::hasSingleElement(*open.getAfterBody()) &&
                 llvm::equal(open.getYieldOp().getOperands(),
                             open.getAfterArguments())
             ? open.getBeforeBody()
             : nullptr;
}

bool gmem::isSlowArithmetic(Operation *op) {
  return isa<arith::DivFOp>(op) ||
         (isa_and_present<math::MathDialect>(op->getDialect()) &&
          !isa<math::AbsFOp, math::FmaOp>(op));
}

void gmem::expectAdvance(Int counter, Int next, bool isUnsigned) {
  ImplicitLocOpBuilder &builder = counter.getBuilder();
  Value advances = arith::CmpIOp::create(builder,
                                         isUnsigned ? arith::CmpIPredicate::ugt
                                                    : arith::CmpIPredicate::sgt,
                                         next.get(), counter.get());
  ExpectOp::create(builder, advances,
                   "the loop's step is not positive, or overflows its counter",
                   ValueRange());
}

scf::WhileOp gmem::rotateLoop(Operation *op) {
  GMEM_ASSERT(getRotatableBody(op), "the loop cannot be rotated");
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return cast<scf::WhileOp>(op);
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Int end(builder, loop.getUpperBound());
  auto moveBody = [&](ValueRange arguments) {
    Int counter(builder, arguments.front());
    Turn turn{{counter + Int(builder, loop.getStep())}, {}};
    expectAdvance(counter, turn.next[0]);
    turn.goesOn = turn.next[0] < end;
    Block *body = builder.getBlock();
    IRRewriter(builder).inlineBlockBefore(loop.getBody(), body, body->end(),
                                          arguments);
    llvm::append_range(turn.next, toInts(builder, body->back().getOperands()));
    body->back().erase();
    return turn;
  };

  SmallVector<Value> inits{loop.getLowerBound()};
  llvm::append_range(inits, loop.getInitArgs());
  Int enters = Int(builder, loop.getLowerBound()) < end;
  // The loop is needed even if it is known never to run.
  if (enters.isFalse())
    enters = {builder, arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                             inits[0], end.get())};
  scf::WhileOp rotated;
  SmallVector<Int> results = buildIf(
      enters,
      [&] {
        rotated = buildDoWhile(builder, inits, moveBody);
        return toInts(builder, rotated.getResults().drop_front());
      },
      [&] { return toInts(builder, loop.getInitArgs()); });
  loop->replaceAllUsesWith(llvm::to_vector_of<Value>(results));
  loop.erase();
  return rotated;
}
