//===- InlineAsync.cpp - The host's tasks, in order -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A task of the `async` dialect can wait only for those that were made before
// it. So each may run at once, where it is made. A value is then always ready,
// and a token or a group says nothing:
//
//   %token, %later = async.execute { ...; async.yield %x }     ...
//   %y = async.await %later                               =>   %y is %x
//
// This needs no threads, coroutines or runtime library, and so works on the
// emulator, in gmem-runner and in any other host.
//
//===----------------------------------------------------------------------===//

#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMINLINEASYNCPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

/// Rewrites `op`, whose types have been replaced already. So it does not
/// verify, and only its raw operands and results can be read.
static void rewrite(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  SmallVector<Value> values;
  auto addDone = [&] {
    values.push_back(
        arith::ConstantIntOp::create(rewriter, op->getLoc(), 1, /*width=*/1));
  };
  if (isa<async::ExecuteOp>(op)) {
    Block &body = op->getRegion(0).front();
    Operation *end = body.getTerminator();
    addDone();
    rewriter.inlineBlockBefore(
        &body, op, op->getOperands().take_back(body.getNumArguments()));
    llvm::append_range(values, end->getOperands());
    end->erase();
  } else if (auto function = dyn_cast<async::FuncOp>(op)) {
    auto plain = func::FuncOp::create(
        rewriter, op->getLoc(), function.getName(), function.getFunctionType());
    plain.setVisibility(function.getVisibility());
    plain.getBody().takeBody(function.getBody());
  } else if (auto call = dyn_cast<async::CallOp>(op)) {
    values = func::CallOp::create(rewriter, op->getLoc(), call.getCallee(),
                                  op->getResultTypes(), op->getOperands())
                 .getResults();
  } else if (isa<async::ReturnOp>(op)) {
    // A function's first result may be a token, which has no operand.
    SmallVector<Value> results = op->getOperands();
    if (op->getParentOfType<FunctionOpInterface>().getNumResults() >
        results.size()) {
      addDone();
      results.insert(results.begin(), values.pop_back_val());
    }
    func::ReturnOp::create(rewriter, op->getLoc(), results);
  } else if (isa<async::CreateGroupOp>(op)) {
    addDone();
  } else if (isa<async::AwaitOp>(op) && op->getNumResults()) {
    values.push_back(op->getOperand(0));
  }
  if (!op->use_empty())
    op->replaceAllUsesWith(values);
  op->erase();
}

static LogicalResult check(Operation *op) {
  if (isa<async::AddToGroupOp>(op) && !op->use_empty())
    return op->emitOpError("gives a rank, which tasks that run in order lack; "
                           "lower it with -async-to-async-runtime and "
                           "-convert-async-to-llvm first");
  if (!isa<async::AddToGroupOp, async::AwaitAllOp, async::AwaitOp,
           async::CallOp, async::CreateGroupOp, async::ExecuteOp, async::FuncOp,
           async::ReturnOp>(op))
    return op->emitOpError("needs upstream's async runtime; lower it with "
                           "-convert-async-to-llvm first");
  return success();
}

namespace {
struct InlineAsyncPass : gmem::impl::GMemInlineAsyncPassBase<InlineAsyncPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa_and_present<async::AsyncDialect>(op->getDialect()) &&
          !isa<async::YieldOp>(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    if (llvm::any_of(ops, [](Operation *op) { return failed(check(op)); }))
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](Type type) -> Type {
      while (auto later = dyn_cast<async::ValueType>(type))
        type = later.getValueType();
      return isa<async::TokenType, async::GroupType>(type)
                 ? rewriter.getI1Type()
                 : type;
    });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
    for (Operation *op : ops)
      rewrite(rewriter, op);
  }
};
} // namespace
