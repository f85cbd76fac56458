//===- Released.cpp - The C++ interface of the first release --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A program written against a release keeps working. This one includes each
// header by the name that it had, and calls what has since moved.
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Compiler.h"
#include "gmem-c/Dialects.h"
#include "gmem-c/Runtime.h"
#include "gmem/Analysis/AlignmentAnalysis.h"
#include "gmem/Analysis/Congruence.h"
#include "gmem/Analysis/MemoryOrigin.h"
#include "gmem/Conversion/Passes.h"
#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/IR/DialectSupport.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Dialect/GMem/Transforms/Greedy.h"
#include "gmem/Dialect/GMem/Transforms/Int.h"
#include "gmem/Dialect/GMem/Transforms/Passes.h"
#include "gmem/Dialect/GMem/Transforms/Words.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadBlock.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "gmem/Pipelines/Pipelines.h"
#include "gmem/Pipelines/Registration.h"
#include "gmem/Runtime/CUDA/Driver.h"
#include "gmem/Runtime/Emulator/Emulator.h"
#include "gmem/Runtime/Emulator/Interface.h"
#include "gmem/Runtime/Emulator/Memory.h"
#include "gmem/Runtime/Jit.h"
#include "gmem/Runtime/Launch.h"
#include "gmem/Target/Chip.h"
#include "gmem/Target/Emit.h"
#include "gmem/Target/FatalErrors.h"
#include "gmem/Target/Limits.h"
#include "gmem/Target/Toolkit.h"
#include "gmem/Tools/Tools.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {
struct Released : testing::Test {
  void SetUp() override {
    DialectRegistry registry;
    gmem::registerPipelineDependencies(registry);
    context.appendDialectRegistry(registry);
    module = parseSourceString<ModuleOp>(R"(gpu.module @m {
      gpu.func @k(%x: memref<?xi8>, %i: index) kernel {
        %t = warp.load blocked %x[%i] : memref<?xi8>, vector<7xi8>
        warp.store striped %t, %x[%i] : memref<?xi8>, vector<7xi8>
        gpu.return
      }
    })",
                                         &context);
    ASSERT_TRUE(module);
  }

  template <typename Op>
  Op find() {
    Op found;
    module->walk([&](Op op) { found = op; });
    return found;
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(Released, TilesArePlannedWithoutAPass) {
  auto load = find<warp::LoadOp>();
  warp::TilePlan plan = warp::TilePlan::get(load, 0);
  EXPECT_EQ(load.getLayout(), warp::Layout::Blocked);
  EXPECT_EQ(plan.strategy, warp::Strategy::Shuffle);
  EXPECT_EQ(plan.getChunkBytes(), 8U);
  EXPECT_FALSE(
      plan.hasSameMovers(warp::TilePlan::get(find<warp::StoreOp>(), 0)));
  EXPECT_EQ(gmem::getKnownAddress(load).modulus, 1U);

  context.loadDialect<memref::MemRefDialect>();
  ImplicitLocOpBuilder builder(load.getLoc(), load);
  EXPECT_EQ(gmem::AddressBuilder(builder).getRuns(load).size(), 1U);
}

TEST_F(Released, ExpandRunsAlone) {
  PassManager passes(&context);
  passes.addPass(gmem::createGMemPreparePass({"sm_80"}));
  passes.addPass(warp::createWarpExpandPass());
  ASSERT_TRUE(succeeded(passes.run(*module)));
  EXPECT_FALSE(find<warp::LoadOp>());
  EXPECT_TRUE(find<gmem::LoadOp>());
}

TEST_F(Released, LowerOpsIsAPass) {
  PassManager passes(&context);
  passes.addPass(gmem::createGMemLowerOpsPass({"sm_80", /*raise=*/false}));
  ASSERT_TRUE(succeeded(passes.run(*module)));
  EXPECT_TRUE(find<LLVM::InlineAsmOp>());
  EXPECT_FALSE(find<gpu::GPUModuleOp>().getTargetsAttr());
}

TEST_F(Released, PipelinePassesAreRegistered) {
  gmem::registerGMemPipelinePasses();
  OpPassManager passes(ModuleOp::getOperationName());
  EXPECT_TRUE(succeeded(parsePassPipeline(
      "gmem-prepare,gmem-lower-ops,gpu.module(gmem-lower-upstream,"
      "gmem-lower-control-flow),gmem-module-to-binary,gmem-prepare-host",
      passes)));
}
