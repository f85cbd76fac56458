//===- CommandLine.cpp - What the tools' command lines share --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"

#include "gmem/Target/Chip.h"
#include "gmem/Target/Nesting.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::gmem;

int gmem::reportError(const Twine &message) {
  llvm::WithColor::error() << message << "\n";
  return EXIT_FAILURE;
}

FailureOr<PipelineOptions> PipelineFlags::get() const {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  if (chip.getNumOccurrences() && failed(Chip::lookup(chip, [&] {
        return emitError(UnknownLoc::get(&context));
      })))
    return failure();
  return PipelineOptions{chip,        "cubin",  barePointers,
                         narrowIndex, lineInfo, raise};
}

std::unique_ptr<llvm::MemoryBuffer> gmem::readSource(StringRef path) {
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &problem);
  if (!file) {
    reportError(problem);
    return nullptr;
  }
  if (failed(checkNesting(*file, llvm::errs())))
    return nullptr;
  if (StringRef text = file->getBuffer(); text.consume_front("\xEF\xBB\xBF"))
    return llvm::MemoryBuffer::getMemBufferCopy(text,
                                                file->getBufferIdentifier());
  return file;
}
