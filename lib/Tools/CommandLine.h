//===- CommandLine.h - What the tools' command lines share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TOOLS_COMMANDLINE_H
#define GMEM_TOOLS_COMMANDLINE_H

#include "gmem/Pipelines/Pipelines.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::gmem {

/// Registers the flags that set PipelineOptions.
struct PipelineFlags {
  llvm::cl::OptionCategory category{"gmem options"};
  llvm::cl::opt<std::string> chip{
      "chip", llvm::cl::desc("The chip to compile for, such as sm_90"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> barePointers{
      "bare-pointers",
      llvm::cl::desc("Pass each memref argument of a kernel as one pointer"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> narrowIndex{
      "index32", llvm::cl::desc("Do index arithmetic in 32 bits"),
      llvm::cl::cat(category)};
  llvm::cl::opt<bool> lineInfo{"line-info",
                               llvm::cl::desc("Put source lines into the PTX"),
                               llvm::cl::cat(category)};

  llvm::cl::opt<bool> raise{
      "raise", llvm::cl::desc("Raise upstream's accesses (default)"),
      llvm::cl::init(true), llvm::cl::cat(category)};

  /// Reports an unknown chip.
  FailureOr<PipelineOptions> get() const;
};

/// Prints an error that has no source line, and returns the exit status.
int reportError(const Twine &message);

/// Reads a file, or standard input for "-", without its byte-order mark. Gives
/// null once it has reported an error.
std::unique_ptr<llvm::MemoryBuffer> readSource(StringRef path);

} // namespace mlir::gmem

#endif // GMEM_TOOLS_COMMANDLINE_H
