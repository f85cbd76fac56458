//===- RowPlan.h - The choice of a mapping for rows -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_ROWPLAN_H
#define GMEM_DIALECT_WARP_TRANSFORMS_ROWPLAN_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Target/Chip.h"

namespace mlir::warp {

/// The sizes that one kernel serves. `kAny` sets no limit.
struct RowBounds {
  static constexpr int64_t kAny = INT64_MAX;
  /// So many rows leave most of a GPU idle if each has one block.
  static constexpr int64_t kFewRows = 64;
  /// One block is done with a row of up to this length before a cluster would
  /// have met.
  static constexpr int64_t kLongestAlone = 4096;
  /// Longer rows share one kernel, and a few of them are split.
  static constexpr int64_t kLongestHeld = 262144;

  int64_t minLength = 0, maxLength = kAny, maxRows = kAny;

  /// The variant for a number of rows and a length. There are 40 in all.
  static RowBounds getVariant(int64_t rows, int64_t length);

  /// Whether a kernel for these sizes could gain by a workspace.
  bool wantsWorkspace() const;
};

/// What the cost model knows of a `warp.rows`. Bytes are for one position.
struct RowCosts {
  RowBounds bounds;
  /// The elements that a thread moves with one instruction.
  unsigned run = 1;
  /// What is read of the inputs that differ from row to row, and written.
  unsigned inputBytes = 0, outputBytes = 0;
  /// The number of those inputs.
  unsigned numInputs = 0;
  /// What is read of the inputs that are the same for many rows.
  unsigned commonBytes = 0;
  /// The most that a thread keeps while it waits for a reduction.
  unsigned liveBytes = 0;
  /// How many times threads must exchange results, each time needing the last.
  unsigned levels = 0;
  /// How many times the row is read, if it is not held.
  unsigned sweeps = 1;
  bool hasWorkspace = false;
};

MappingAttr pickMapping(MLIRContext *context, const RowCosts &costs,
                        const gmem::Chip &chip);

/// The elements of a row's longest part, if it is cut into `blocks`.
int64_t getPartLength(const RowCosts &costs, unsigned blocks);

/// Whether a thread has room to load the inputs that all rows share before it
/// waits for its own.
bool loadsCommonEarly(MappingAttr mapping, const RowCosts &costs);

/// Parts start at multiples of this many runs, which make a cache line.
constexpr unsigned kPartRuns = 8;

/// Says why a mapping cannot serve, or gives nothing if it can.
StringRef findProblem(MappingAttr mapping, const RowCosts &costs,
                      const gmem::Chip &chip);

/// The dynamic shared memory of a block. Rows take none if static will do.
int64_t getDynamicBytes(MappingAttr mapping, const RowCosts &costs);

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_ROWPLAN_H
