//===- Nesting.h - The limit on nesting -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_NESTING_H
#define GMEM_TARGET_NESTING_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::gmem {

/// How deep regions, types, attributes and affine expressions may nest. MLIR
/// recurses on each, so deeper input would overflow the stack.
constexpr unsigned kMaxNesting = 1024;

/// Before parsing: prints an error to `errors` if the text of `source` nests
/// too deep. Bytecode passes.
LogicalResult checkNesting(llvm::MemoryBufferRef source, raw_ostream &errors);

/// Refuses regions under `root` that nest too deep.
LogicalResult checkNesting(Operation *root);

} // namespace mlir::gmem

#endif // GMEM_TARGET_NESTING_H
