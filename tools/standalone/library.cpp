//===- library.cpp - The tools' entry points in libgmem.so ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem-c/Compiler.h"
#include "gmem/Tools/Tools.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Transforms/Passes.h"

extern "C" GMEM_EXPORT int gmemOptMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerTransformsPasses();
  return mlir::gmem::optMain(argc, argv, registry);
}

extern "C" GMEM_EXPORT int gmemRunnerMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  return mlir::gmem::runnerMain(argc, argv, registry);
}
