//===- ModuleToBinary.cpp - Compiling each gpu.module in place ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Chip.h"
#include "gmem/Target/Emit.h"
#include "gmem/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Threading.h"

namespace mlir::gmem {
#define GEN_PASS_DEF_GMEMMODULETOBINARYPASS
#include "gmem/Transforms/Passes.h.inc"
} // namespace mlir::gmem

using namespace mlir;
using namespace mlir::gmem;

namespace {
struct ModuleToBinaryPass
    : gmem::impl::GMemModuleToBinaryPassBase<ModuleToBinaryPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OutputFormat> kind = parseFormat(format, getOperation().getLoc());
    if (kind == OutputFormat::LLVM)
      emitError(getOperation().getLoc(), "a gpu.binary cannot hold LLVM IR");
    if (failed(kind) || kind == OutputFormat::LLVM)
      return signalPassFailure();
    SmallVector<std::pair<gpu::GPUModuleOp, std::string>> modules;
    getOperation().walk(
        [&](gpu::GPUModuleOp module) { modules.emplace_back(module, ""); });
    if (failed(
            failableParallelForEach(&getContext(), modules, [&](auto &entry) {
              FailureOr<Chip> chip = Chip::of(entry.first);
              if (failed(chip))
                return failure();
              setChip(entry.first, *chip);
              FailureOr<Output> output =
                  emit(entry.first.getOperation(), *kind, ptxasOptions);
              if (succeeded(output))
                entry.second = std::move(output->bytes);
              return LogicalResult(output);
            })))
      return signalPassFailure();

    for (auto &[module, bytes] : modules) {
      OpBuilder builder(module);
      Attribute object = gpu::ObjectAttr::get(
          module.getTargetsAttr()[0],
          format == "ptx" ? gpu::CompilationTarget::Assembly
                          : gpu::CompilationTarget::Binary,
          builder.getStringAttr(bytes),
          builder.getDictionaryAttr({{"O", builder.getI32IntegerAttr(3)}}));
      gpu::BinaryOp::create(builder, module.getLoc(), module.getName(),
                            module.getOffloadingHandlerAttr(), object);
      module.erase();
    }
  }
};
} // namespace
