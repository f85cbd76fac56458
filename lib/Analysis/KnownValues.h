//===- KnownValues.h - Known bits of each op's result ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_KNOWNVALUES_H
#define GMEM_ANALYSIS_KNOWNVALUES_H

#include "gmem/Analysis/AlignmentAnalysis.h"

namespace mlir::gmem {

using KnownLookup = function_ref<KnownValue(Value)>;

/// What the type of `value`, and its attributes if it is a function's argument,
/// say of it.
KnownValue getEntryValue(Value value);

/// What is known of the only result of `op`, given its operands.
KnownValue inferResult(Operation *op, KnownLookup lookup);

/// The 64-bit known bits of a constant or a value.
llvm::KnownBits getBits(OpFoldResult value, KnownLookup lookup);

/// The address of the element of `memref` at `indices`.
llvm::KnownBits getElementAddress(Value memref, ArrayRef<OpFoldResult> indices,
                                  KnownLookup lookup);

/// An unknown number of `width` bits with `zeros` trailing zeros.
llvm::KnownBits getMultiple(unsigned width, unsigned zeros);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_KNOWNVALUES_H
