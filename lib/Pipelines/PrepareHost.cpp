//===- PrepareHost.cpp - Host code that upstream cannot lower -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Pipelines/Pipelines.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMPREPAREHOSTPASS
#include "gmem/Pipelines/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;

static void giveStream(gpu::AsyncOpInterface op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type token = builder.getType<gpu::AsyncTokenType>();
  op.addAsyncDependency(
      gpu::WaitOp::create(builder, token, op.getAsyncDependencies())
          .getAsyncToken());

  SmallVector<Type> types(op->getResultTypes());
  types.push_back(token);
  Operation *async = builder.insert(Operation::create(
      op.getLoc(), op->getName(), types, op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage()));
  gpu::WaitOp::create(builder, Type(), async->getResults().back());
  op->replaceAllUsesWith(async->getResults().drop_back());
  op.erase();
}

namespace {
struct PrepareHostPass : gmem::impl::GMemPrepareHostPassBase<PrepareHostPass> {
  void runOnOperation() override {
    getOperation().walk([](gpu::AsyncOpInterface op) {
      auto alloc = dyn_cast<gpu::AllocOp>(*op);
      if (isa<gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::MemsetOp>(
              *op) &&
          !op.getAsyncToken() && op.getAsyncDependencies().empty() &&
          !(alloc && alloc.getHostShared()))
        giveStream(op);
    });

    // The host's type converter knows no named address spaces.
    AttrTypeReplacer replacer;
    replacer.addReplacement([](gpu::AddressSpaceAttr space) -> Attribute {
      if (space.getValue() != gpu::AddressSpace::Global)
        return space;
      return IntegerAttr::get(IntegerType::get(space.getContext(), 64), 1);
    });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
  }
};
} // namespace
