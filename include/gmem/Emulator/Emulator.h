//===- Emulator.h - Running kernels on the host ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_EMULATOR_H
#define GMEM_EMULATOR_EMULATOR_H

#include "gmem/Emulator/Memory.h"
#include "gmem/Target/Launch.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace mlir {
class ExecutionEngine;
class Operation;

namespace gmem::emulator {

class Report;
struct Code;

/// An op of the source.
struct Site {
  /// `file:line:column`.
  std::string location;
  /// For a `gmem.expect`, its message.
  std::string opName;
};

/// A launch that is under way. Its program and memory must outlive it.
class Execution {
public:
  ~Execution();

  /// Runs for a moment, and says whether the kernel has ended. A fault is the
  /// error, after which it must not be advanced again.
  llvm::Expected<bool> advance();
  /// The volatile, ordered and atomic accesses so far.
  uint64_t getNumPolls() const;
  /// Its own report, if it has one.
  std::string getReport() const;

private:
  friend class Program;
  struct State;
  Execution();
  std::unique_ptr<State> state;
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

  /// The same, but nothing runs until the result is advanced. The arguments are
  /// copied. With `hasOwnReport` it does not count for the program's report.
  llvm::Expected<std::unique_ptr<Execution>>
  start(llvm::StringRef kernel, const Launch &shape, void **arguments,
        Memory &memory, bool hasOwnReport = false);
  /// The size of each parameter of a kernel.
  llvm::Expected<llvm::ArrayRef<uint64_t>>
  getParameterBytes(llvm::StringRef kernel) const;

  /// Clears the report, and says whether later launches count for it.
  void setReporting(bool isOn);
  /// A table of the instructions and sectors of each access that has run.
  std::string getReport() const;

private:
  struct Kernel;
  Program();
  llvm::Error readGlobals(Operation *module);
  llvm::Error readKernels(Operation *module);
  llvm::Expected<const Kernel &> find(llvm::StringRef name) const;
  /// Says why a GPU would refuse this launch, or run it wrongly.
  std::optional<std::string> findProblem(const Kernel &kernel,
                                         const Launch &shape) const;

  std::unique_ptr<ExecutionEngine> engine;
  std::unique_ptr<Code> code;
  std::unique_ptr<Report> report;
  llvm::StringMap<std::unique_ptr<Kernel>> kernels;
};

/// The `mgpu*` functions over one emulated device. They end the process at a
/// fault, and print each module's report as it is unloaded if `printsReports`.
llvm::StringMap<void *> getRuntimeSymbols(bool printsReports);

} // namespace gmem::emulator
} // namespace mlir

#endif // GMEM_EMULATOR_EMULATOR_H
