//===- Workarounds.h - Faults of LLVM and ptxas ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function here rewrites correct code that LLVM's NVPTX back end or ptxas
// would compile wrongly. They are listed in the order in which they run, and
// each names the version on which its fault was seen.
//
// Workarounds that belong to one pass stand in that pass, in the same form.
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LIB_TARGET_WORKAROUNDS_WORKAROUNDS_H
#define GMEM_LIB_TARGET_WORKAROUNDS_WORKAROUNDS_H

#include "gmem/Target/Chip.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"

static_assert(LLVM_VERSION_MAJOR == 22,
              "retest each workaround with this LLVM, and remove those that "
              "it does not need; grep lib for 'Workaround ('");

namespace mlir::gmem {

//===----------------------------------------------------------------------===//
// On LLVM IR, after the optimizer
//===----------------------------------------------------------------------===//

/// Workaround (LLVM 22.1): NVPTX turns a large load whose one use is a store
/// into a copy. The copy runs byte by byte at the store, even if memory has
/// changed since the load. This freezes the loaded value, which hides the pair.
void hideLargeCopies(llvm::Module &module);

/// Workaround (LLVM 22.1): NVPTX declares a global i24 as `.u24`, which is not
/// PTX. This widens each integer global to the size that it takes in memory.
void widenOddGlobals(llvm::Module &module);

/// Workaround (LLVM 22.1): NVPTX widens neighbouring loads up to their
/// alignment, and so may read past the end of a shared buffer. This pads each
/// buffer with the bytes that may be read.
void padSharedBuffers(llvm::Module &module);

/// Workaround (LLVM 22.1): NVPTX folds `amount < width ? x << amount : 0` into
/// one PTX shift, even where that instruction sees only the low bits of the
/// amount. This masks the amount, so that the test stays.
void keepWideShiftTests(llvm::Module &module);

/// Workaround (ptxas 13.0): ptxas converts a bit to a float by choosing 1 or 0,
/// folds a negation into that choice, and so gives 0 for -0. This makes the
/// choice before ptxas does.
void selectConvertedBits(llvm::Module &module);

/// Workaround (LLVM 22.1): NVPTX packs four bytes in seven instructions, where
/// three will do.
void packBytes(llvm::Module &module);

/// Workaround (LLVM 22.1): NVPTX does a 16-bit atomic on the enclosing 32-bit
/// word. This makes each one touch only its own two bytes.
void expandShortAtomics(llvm::Module &module, const Chip &chip);

//===----------------------------------------------------------------------===//
// On the text of the PTX
//===----------------------------------------------------------------------===//

/// Workaround (ptxas 13.0): some results of 16-bit `min`, `max`, `neg` and
/// `abs` are wrong. This returns `ptx` with those done in 32 bits. Inline asm
/// stays as it is.
std::string widenShorts(llvm::StringRef ptx);

/// Workaround (ptxas 13.0): a store of part of a float's register converts the
/// number to an integer. This returns `ptx` with a copy of the register before
/// each such store.
std::string copyBeforeNarrowStores(llvm::StringRef ptx);

} // namespace mlir::gmem

#endif // GMEM_LIB_TARGET_WORKAROUNDS_WORKAROUNDS_H
