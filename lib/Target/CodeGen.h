//===- CodeGen.h - LLVM IR to PTX text ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TARGET_CODEGEN_H
#define GMEM_LIB_TARGET_CODEGEN_H

#include "gmem/Target/Chip.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::gmem {

/// The machine for `module`, with PTX version `ptx` unless it needs a later
/// one.
std::unique_ptr<llvm::TargetMachine>
createMachine(llvm::Module &module, const Chip &chip, unsigned ptx);

/// Runs LLVM's optimizer at -O3.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

/// Keeps NVPTX from turning a large load whose one use is a store into a copy,
/// byte by byte and at the store, even if memory has changed in between.
void hideLargeCopies(llvm::Module &module);

/// NVPTX would declare a global i24 as `.u24`, which is not PTX.
void widenOddGlobals(llvm::Module &module);

/// NVPTX widens neighbouring loads up to their alignment. This gives each
/// shared buffer the bytes that they may then read past its end.
void padSharedBuffers(llvm::Module &module);

/// Keeps NVPTX in LLVM 22 from folding the test of a shift's amount into the
/// instruction, where the instruction would see only part of the amount.
void keepWideShiftTests(llvm::Module &module);

/// Makes each conversion of a bit to a float a choice of 1 or 0. ptxas does the
/// same, but folds a negation into it and loses the sign of the zero.
void selectConvertedBits(llvm::Module &module);

/// Makes each 16-bit atomic name only its own two bytes.
void expandShortAtomics(llvm::Module &module, const Chip &chip);

/// Runs LLVM's back end on an optimized module.
void writePtx(llvm::Module &module, llvm::TargetMachine &machine,
              llvm::raw_pwrite_stream &os);

/// LLVM's PTX, with the 16-bit `min`, `max`, `neg` and `abs` that ptxas would
/// get wrong done in 32 bits. Inline asm stays as it is.
std::string widenShorts(llvm::StringRef ptx);

/// `ptx`, with a copy before each store of only part of a float's bits, which
/// ptxas would get wrong.
std::string copyBeforeNarrowStores(llvm::StringRef ptx);

} // namespace mlir::gmem

#endif // GMEM_LIB_TARGET_CODEGEN_H
