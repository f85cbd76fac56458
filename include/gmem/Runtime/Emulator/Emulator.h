//===- Emulator.h - Running kernels on the host ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_RUNTIME_EMULATOR_EMULATOR_H
#define GMEM_RUNTIME_EMULATOR_EMULATOR_H

#include "gmem/Runtime/Emulator/Memory.h"
#include "gmem/Runtime/Launch.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace mlir {
class ExecutionEngine;
class MLIRContext;

namespace gmem::emulator {

class Report;

/// An op of the source.
struct Site {
  /// `file:line:column`.
  std::string location;
  std::string opName;
};

/// The kernels of one `gpu.module`, compiled for the host.
class Program {
public:
  /// `image` is an object of `-gmem-module-to-binary=format=emulator`.
  static llvm::Expected<std::unique_ptr<Program>> load(llvm::StringRef image);
  ~Program();

  /// Runs a kernel to its end or to its first fault, which is the error.
  /// `arguments` holds a pointer to each of its arguments.
  llvm::Error launch(llvm::StringRef kernel, const Launch &shape,
                     void **arguments, Memory &memory);

  /// Clears the report, and says whether later launches count for it.
  void setReporting(bool isOn);
  /// A table of the instructions and sectors of each access that has run.
  std::string getReport() const;

private:
  Program();

  std::unique_ptr<MLIRContext> context;
  std::unique_ptr<ExecutionEngine> engine;
  std::unique_ptr<Report> report;
  std::vector<Site> sites;
  uint64_t staticSharedBytes = 0;
  /// The module's own variables and constants.
  Memory globals;
};

/// The `mgpu*` functions over one emulated device. They end the process at a
/// fault, and print each module's report as it is unloaded if `printsReports`.
llvm::StringMap<void *> getRuntimeSymbols(bool printsReports);

} // namespace gmem::emulator
} // namespace mlir

#endif // GMEM_RUNTIME_EMULATOR_EMULATOR_H
