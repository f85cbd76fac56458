//===- gmem-runner.cpp - Runs the @main of a file -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Tools/Tools.h"
#include "mlir/IR/DialectRegistry.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  return mlir::gmem::runnerMain(argc, argv, registry);
}
