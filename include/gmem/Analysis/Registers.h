//===- Registers.h - The registers that a kernel needs --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_REGISTERS_H
#define GMEM_ANALYSIS_REGISTERS_H

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Chip.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gmem {

/// The 32-bit registers that a load fills while it is in flight.
unsigned countLoadRegisters(AccessOpInterface load);

/// Estimates the registers that ptxas gives each thread of a function, whose
/// accesses have not been legalized.
class RegisterEstimate {
public:
  /// Those of a kernel that holds no value.
  static constexpr unsigned kBase = 8;

  explicit RegisterEstimate(FunctionOpInterface function);

  /// The most that are in use at once while `op` runs. It is the function, or
  /// an op inside it.
  unsigned getPeak(Operation *op) const;

private:
  void number(Operation *op);

  /// The steps from the start of each op to its end, in the order of the text.
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  /// The registers in use at each step.
  std::vector<unsigned> inUse;
};

/// What a kernel's launch allows each of its threads.
class RegisterBudget {
public:
  RegisterBudget(FunctionOpInterface function, const Chip &chip);

  /// The most registers that cost no more resident blocks than `used` do.
  unsigned getFree(unsigned used) const;
  /// The most with which the kernel can still be launched.
  unsigned getLimit() const;

private:
  Chip chip;
  std::optional<int64_t> threads;
  uint64_t sharedBytes;
  /// The most blocks that the grid has for one multiprocessor.
  unsigned mostBlocks = UINT_MAX;
};

/// The threads that a block of unknown size is taken to have.
constexpr int64_t kUsualThreads = 256;

/// The number of threads in a block of the kernel at or round `op`, if known.
std::optional<int64_t> getKnownBlockThreads(Operation *op);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_REGISTERS_H
