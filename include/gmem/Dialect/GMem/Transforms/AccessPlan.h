//===- AccessPlan.h - Splitting an access ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSPLAN_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSPLAN_H

#include "gmem/Support/Congruence.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace mlir::gmem {

/// One machine access: `bytes` wide, `offset` bytes into the value.
struct Piece {
  unsigned offset;
  unsigned bytes;
};

/// Covers `size` bytes at `address` with the fewest naturally aligned pieces of
/// at most `maxBytes`.
SmallVector<Piece> planPieces(unsigned size, Congruence address,
                              unsigned maxBytes);

/// How to move a value whose elements are all wanted.
struct Dispatch {
  /// Alignments to test for at run time, widest first.
  SmallVector<unsigned> tests;
  /// Whether an address that passes no test is split by what is known of it.
  /// Otherwise it takes the narrow path, which serves any address and count.
  bool splitsRest = false;
};

struct DispatchQuery {
  unsigned size;
  unsigned elementBytes;
  Congruence address;
  /// False if the source promised an alignment, which rules out a test.
  bool mayTest;
  unsigned maxBytes;
  /// The alignment on which the lanes are likely to agree, or zero if there is
  /// no guess. A test for more would send them down different paths.
  unsigned laneAlignment = 0;
};

Dispatch planDispatch(const DispatchQuery &query);

/// The alignment on which lanes agree, if each moves `size` bytes and starts
/// `step` elements after the one before. If the step is unknown or zero, it is
/// taken to be the size.
unsigned getLaneAlignment(unsigned size, unsigned elementBytes,
                          std::optional<int64_t> step);

/// The widest instruction that `size` bytes could use.
unsigned getWidestPiece(unsigned size, unsigned maxBytes);

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_ACCESSPLAN_H
