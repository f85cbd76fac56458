//===- Report.h - Instructions and sectors of each access -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_REPORT_H
#define GMEM_EMULATOR_REPORT_H

#include "gmem/Emulator/Emulator.h"
#include "gmem/Target/Banks.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::gmem::emulator {

/// The instructions that the threads of one block have run.
struct Trace {
  struct Entry {
    /// These three identify a request: what a warp's lanes do together.
    uint32_t site, warp, turn;
    uint32_t instruction;
    uint64_t address;
    uint32_t bytes;
  };
  std::vector<Entry> entries;
  /// How often each thread has come to each site.
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> turns;

  /// The same for shared memory. A request is then one instruction, and each
  /// address is an offset.
  struct SharedRequest {
    bool writes;
    uint32_t bytes;
    llvm::SmallVector<LaneAddress, 0> lanes;
  };
  /// By site, instruction, piece, warp, phase and turn.
  std::map<std::array<uint32_t, 6>, SharedRequest> sharedRequests;
  /// How many barriers the block has passed, and how often each thread has run
  /// each instruction since.
  uint32_t phase = 0;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> sharedTurns;

  void addShared(uint32_t thread, uint32_t site, uint32_t instruction,
                 uint32_t offset, uint32_t bytes, uint32_t alignment,
                 bool writes);
};

class Report {
public:
  /// Counts and clears the trace of a block that has ended.
  void add(Trace &trace);
  std::string print(llvm::ArrayRef<Site> sites) const;

private:
  struct Totals {
    uint64_t requests = 0, sectors = 0, fewestSectors = 0;
    /// The width in bytes of each instruction that has run.
    std::map<uint32_t, uint32_t> widths;
  };
  std::map<uint32_t, Totals> totals;

  struct SharedTotals {
    uint64_t requests = 0, passes = 0, fewestPasses = 0;
  };
  /// By site, and by whether it writes.
  std::map<std::pair<uint32_t, bool>, SharedTotals> sharedTotals;

  std::string printShared(llvm::ArrayRef<Site> sites) const;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_REPORT_H
