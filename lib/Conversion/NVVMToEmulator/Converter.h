//===- Converter.h - Rewriting ops into emulator calls --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_CONVERSION_NVVMTOEMULATOR_CONVERTER_H
#define GMEM_CONVERSION_NVVMTOEMULATOR_CONVERTER_H

#include "Sites.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace mlir::gmem {

/// The state that the conversions of one module share.
struct EmulatorConverter {
  explicit EmulatorConverter(Operation *module)
      : builder(module->getLoc(), module->getContext()), sites(module),
        symbols(module), layout(DataLayout::closest(module)) {}

  /// Each of these converts `op` if it is of its kind, and says whether it was.
  bool convertMemoryOp(Operation *op);
  bool convertCollective(Operation *op);
  bool convertArithmetic(Operation *op);
  bool convertClusterOp(Operation *op);
  bool convertCopy(Operation *op);

  /// Stops a thread that uses what it read from a lane that takes no part.
  void trackUndefinedValues(gpu::GPUModuleOp module);
  /// Lets loops be interrupted, and holds calls to the size of the stack.
  void watchControlFlow(gpu::GPUModuleOp module);

  /// Stops at the line of `op` unless `condition` holds.
  void expect(Operation *op, Value condition, const Twine &message,
              ValueRange values = {});
  /// What PTX's `max` or `min` gives, which puts -0 below +0.
  Value buildExtremum(bool isMax, Value a, Value b);

  /// Calls a function of EmulatorInterface.h. `result` is null if it returns
  /// nothing.
  Value call(StringRef name, Type result, ValueRange arguments);

  Value i32(int64_t value) {
    return LLVM::ConstantOp::create(builder, builder.getI32Type(), value);
  }

  Value i64(int64_t value) {
    return LLVM::ConstantOp::create(builder, builder.getI64Type(), value);
  }
  Value toAddress(Value pointer) {
    return LLVM::PtrToIntOp::create(builder, builder.getI64Type(), pointer);
  }

  /// At least `bytes` of the current function's stack, shared by all its ops.
  Value getTemporary(uint64_t bytes);

  ImplicitLocOpBuilder builder;
  SiteTable sites;
  SymbolTable symbols;
  DataLayout layout;
  DenseMap<Operation *, LLVM::AllocaOp> temporaries;
  int numInstructions = 0;
  bool hasReadOnlyLoads = false;
};

/// The `AccessFlags` for the ordering and the scope of an access or a fence.
unsigned getOrderFlags(Operation *op);

/// Whether `op` calls a function or an intrinsic that the host computes.
bool hasStandIn(Operation *op);

} // namespace mlir::gmem

#endif // GMEM_CONVERSION_NVVMTOEMULATOR_CONVERTER_H
