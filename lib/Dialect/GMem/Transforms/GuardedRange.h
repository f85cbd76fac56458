//===- GuardedRange.h - Consecutive bytes of one access -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_GUARDEDRANGE_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_GUARDEDRANGE_H

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Support/Words.h"

namespace mlir::gmem {

/// Consecutive elements that one thread loads or stores, with their *guards*:
/// the `condition`, `count` and `mask` that say which of them are wanted. A
/// range is *whole* if all are wanted, and *ragged* if only some are.
struct GuardedRange {
  Location loc;
  Direction direction;
  Hints hints;
  /// Only a 256-bit instruction can carry an L2 priority. Narrower ones use
  /// this cache policy, which means the same.
  Value narrowPolicy;
  unsigned elementBytes;
  /// Whether a load of one narrow element fills its register with the sign.
  bool signExtend;

  Address address;
  /// What is known of the address at compile time.
  Congruence known;
  /// False if the source promised an alignment, which rules out a test.
  bool mayTest;

  /// An i1 that switches the whole range on or off.
  Int condition;
  /// The bytes wanted from the start, as a signed i32. Null for all.
  Int count;
  /// An i1 for each element. Empty for all.
  SmallVector<Int> mask;

  /// The value to store. For a load, first the fill and in the end the result.
  Words words;
  /// As in `DispatchQuery`.
  unsigned laneAlignment = 0;

  unsigned size() const { return words.size; }
  bool isLoad() const { return direction == Direction::Load; }

  /// The part of this range from byte `offset`.
  GuardedRange slice(unsigned offset, unsigned length) const;

  /// Emits one instruction that moves `data`, or loads in its place.
  Words emit(Address at, const Words &data, Int predicate) const;

  /// Emits an instruction for each piece, and returns what a load gives.
  Words emit(ArrayRef<Piece> pieces,
             function_ref<Int(Piece)> getPredicate) const;
};

/// The *narrow path*: if `needed`, moves the wanted elements of `range` with
/// instructions that are right for any address and any guards.
Words emitNarrow(const GuardedRange &range, Int needed);

/// Whether `range` is a load that ShiftedLoad.cpp serves.
bool isShiftedLoad(const GuardedRange &range);

/// How many registers such a load fills beside those of its words.
unsigned countEndRegisters(const GuardedRange &range);

/// Issues it, at an address that is no multiple of 4.
Words issueShiftedLoad(const GuardedRange &range);

/// Its result, from what was `issued` at any address. At a multiple of 4, that
/// is its words and then zeros.
Words finishShiftedLoad(const GuardedRange &range, const Words &issued);

/// Moves `ranges`, whose order matters only if they are stores, as widely as
/// the chip's `maxBytes` and their addresses allow.
void emitRanges(ArrayRef<GuardedRange *> ranges, unsigned maxBytes);

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_GUARDEDRANGE_H
