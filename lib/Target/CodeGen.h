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

/// The text of an instruction that is inline PTX, and otherwise nothing.
StringRef getInlinePtx(const llvm::Instruction &instruction);

/// Runs LLVM's optimizer at -O3.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);

/// Lets ptxas see what is the same in all lanes of a warp. The kernel is
/// optimized, and its blocks are a multiple of 32 threads along x.
void markUniformWarps(llvm::Function &kernel);

/// Makes an optimized kernel fit to be launched early, unless that cannot be
/// done safely. Returns whether it is.
bool waitForEarlierLaunch(llvm::Function &kernel);

/// Runs LLVM's back end on an optimized module.
void writePtx(llvm::Module &module, llvm::TargetMachine &machine,
              llvm::raw_pwrite_stream &os);

} // namespace mlir::gmem

#endif // GMEM_LIB_TARGET_CODEGEN_H
