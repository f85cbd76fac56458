//===- TinyCompiler.cpp - Builds a kernel and prints its PTX --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Pipelines/Registration.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

/// Each thread loads what there is of four elements, and stores their sums over
/// the warp.
static void buildKernel(ImplicitLocOpBuilder &builder) {
  auto array = MemRefType::get(ShapedType::kDynamic, builder.getF32Type());
  Type index = builder.getIndexType();
  builder.setInsertionPointToStart(
      gpu::GPUModuleOp::create(builder, "kernels").getBody());
  auto kernel = gpu::GPUFuncOp::create(
      builder, "sums", builder.getFunctionType({array, index, index}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  builder.setInsertionPointToStart(&kernel.front());

  Value data = kernel.getArgument(0);
  Value position = kernel.getArgument(1);
  gmem::Guards guards;
  guards.valid = kernel.getArgument(2);
  Value loaded =
      gmem::LoadOp::create(builder, VectorType::get(4, builder.getF32Type()),
                           data, position, guards);
  Value sums =
      warp::ReduceOp::create(builder, loaded, Value(), Value(), Value(),
                             builder.getAttr<warp::KindAttr>(warp::Kind::Add));
  gmem::StoreOp::create(builder, sums, data, position, guards);
  gpu::ReturnOp::create(builder);
}

int main() {
  DialectRegistry registry;
  gmem::registerPipelineDependencies(registry);
  MLIRContext context(registry);
  context.loadDialect<gpu::GPUDialect, warp::WarpDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(module->getLoc(), module->getBody());
  buildKernel(builder);

  PassManager passes(&context);
  gmem::PipelineOptions options;
  options.chip = "sm_80";
  gmem::buildDevicePipeline(passes, options);
  if (failed(passes.run(*module)))
    return 1;
  FailureOr<gmem::Output> ptx =
      gmem::emitKernels(*module, gmem::OutputFormat::PTX);
  if (failed(ptx))
    return 1;
  llvm::outs() << ptx->bytes;
  return 0;
}
