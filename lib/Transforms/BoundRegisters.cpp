//===- BoundRegisters.cpp - Launch bounds for raised kernels --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Left alone, ptxas takes more registers than a kernel needs, so as to schedule
// it better. The copies that raising makes give it more reason to. A *launch
// bound* tells it what those registers cost:
//
//   the block's size   bound           so that
//   is unknown         maxntid 1024    every block that could be launched still
//   can is known           minctasm        a kernel with barriers, which has
//   few loads
//                                      in flight, keeps all the threads that
//                                      fit
//
//===----------------------------------------------------------------------===//

#include "Contains.h"
#include "gmem/Analysis/Registers.h"
#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/CallInterfaces.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMBOUNDREGISTERSPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;
using NVVM::NVVMDialect;

static void bound(gpu::GPUFuncOp kernel, unsigned estimate, const Chip &chip) {
  // The estimate may be off by this much before ptxas has to spill.
  constexpr unsigned kMargin = 8;
  constexpr unsigned kFullOccupancy = 32;
  if (!contains(kernel,
                [](Operation *op) {
                  return op->hasAttr(GMemDialect::kRaisedAttrName);
                }) ||
      contains(kernel, llvm::IsaPred<CallOpInterface>) ||
      llvm::any_of(kernel->getDialectAttrs(), [](NamedAttribute attribute) {
        return isa_and_present<NVVMDialect>(attribute.getNameDialect());
      }))
    return;

  Builder builder(kernel);
  std::optional<int64_t> threads = getKnownBlockThreads(kernel);
  if (!threads) {
    if (estimate + kMargin <= RegisterBudget(kernel, chip).getLimit())
      kernel->setAttr(NVVMDialect::getMaxntidAttrName(),
                      builder.getDenseI32ArrayAttr({Chip::kMaxThreads, 1, 1}));
    return;
  }
  // The estimate cannot see into a math function.
  if (estimate >= kFullOccupancy ||
      !contains(kernel, llvm::IsaPred<gpu::BarrierOp>) ||
      contains(kernel, [](Operation *op) {
        return op->getName().getDialectNamespace() == "math";
      }))
    return;
  unsigned blocks = chip.countResidentBlocks(
      *threads, kFullOccupancy, SharedMemoryUse(kernel).totalBytes.value_or(0));
  if (blocks > 1)
    kernel->setAttr(NVVMDialect::getMinctasmAttrName(),
                    builder.getI32IntegerAttr(static_cast<int>(blocks)));
}

namespace {
struct BoundRegistersPass
    : gmem::impl::GMemBoundRegistersPassBase<BoundRegistersPass> {
  void runOnOperation() override {
    FailureOr<Chip> chip = Chip::of(getOperation());
    if (failed(chip))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>()) {
      if (!kernel.isKernel())
        continue;
      unsigned estimate = RegisterEstimate(kernel).getPeak(kernel);
      remark::analysis(
          kernel.getLoc(),
          remark::RemarkOpts::name("Estimate").category("registers"))
          << remark::metric("Registers", estimate);
      bound(kernel, estimate, *chip);
    }
  }
};
} // namespace
