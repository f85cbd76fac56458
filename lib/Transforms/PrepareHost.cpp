//===- PrepareHost.cpp - Host code that upstream cannot lower -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream lowers `gpu.alloc`, `dealloc`, `memcpy` and `memset` to calls of the
// runtime only in their asynchronous form. So each synchronous one gets a
// stream of its own, and a wait:
//
//   gpu.memcpy %a, %b    =>    %s = gpu.wait async
//                              %t = gpu.memcpy async [%s] %a, %b
//                              gpu.wait [%t]
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/MemorySpace.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMPREPAREHOSTPASS
#include "gmem/Transforms/Passes.h.inc"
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

/// Upstream lowers only the plain form of an allocation that the host shares.
static void dropStream(gpu::AllocOp op) {
  if (!op.getHostShared() || !op.getAsyncToken())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto plain = gpu::AllocOp::create(
      builder, op.getType(), /*asyncToken=*/Type(), ValueRange(),
      op.getDynamicSizes(), op.getSymbolOperands(), /*hostShared=*/true);
  auto wait = gpu::WaitOp::create(builder, op.getAsyncToken().getType(),
                                  op.getAsyncDependencies());
  op->replaceAllUsesWith(ValueRange{plain.getMemref(), wait.getAsyncToken()});
  op.erase();
}

namespace {
struct PrepareHostPass : gmem::impl::GMemPrepareHostPassBase<PrepareHostPass> {
  void runOnOperation() override {
    getOperation().walk(dropStream);
    getOperation().walk([](gpu::AsyncOpInterface op) {
      auto alloc = dyn_cast<gpu::AllocOp>(*op);
      if (isa<gpu::AllocOp, gpu::DeallocOp, gpu::MemcpyOp, gpu::MemsetOp>(
              *op) &&
          !op.getAsyncToken() && op.getAsyncDependencies().empty() &&
          !(alloc && alloc.getHostShared()))
        giveStream(op);
    });

    // The host's type converter knows no named address spaces, and no TMA
    // descriptors, whose own ops have been converted by now.
    AttrTypeReplacer replacer;
    replacer.addReplacement([](nvgpu::TensorMapDescriptorType type) -> Type {
      return LLVM::LLVMPointerType::get(type.getContext());
    });
    replacer.addReplacement([](gpu::AddressSpaceAttr space) -> Attribute {
      if (space.getValue() == gpu::AddressSpace::Private)
        return space;
      // Outlining leaves a kernel's shared buffers in the host's module too.
      bool isGlobal = space.getValue() == gpu::AddressSpace::Global;
      return IntegerAttr::get(IntegerType::get(space.getContext(), 64),
                              static_cast<int64_t>(isGlobal
                                                       ? gmem::Space::Global
                                                       : gmem::Space::Shared));
    });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
  }
};
} // namespace
