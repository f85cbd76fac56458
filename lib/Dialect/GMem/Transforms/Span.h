//===- Span.h - Consecutive bytes of one access ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_GMEM_TRANSFORMS_SPAN_H
#define GMEM_DIALECT_GMEM_TRANSFORMS_SPAN_H

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Dialect/GMem/Transforms/Words.h"

namespace mlir::gmem {

/// Consecutive elements that one thread loads or stores, with their guards.
struct Span {
  Location loc;
  Direction direction;
  Hints hints;
  /// Stands for the L2 priority in instructions too narrow to carry one.
  Value narrowPolicy;
  unsigned elementBytes;
  /// Whether a load of one narrow element fills its register with the sign.
  bool signExtend;

  Address address;
  Congruence known;
  bool mayTest;

  Int condition;
  /// The bytes wanted from the start, as a signed i32. Null for all.
  Int count;
  /// An i1 for each element. Empty for all.
  SmallVector<Int> mask;

  /// The value to store. For a load, first the fill and in the end the result.
  Words words;

  unsigned size() const { return words.size; }
  bool isLoad() const { return direction == Direction::Load; }

  /// The part of this span from byte `offset`.
  Span slice(unsigned offset, unsigned length) const;

  /// Emits one instruction that moves `data`, or loads in its place.
  Words emit(Address at, const Words &data, Int predicate) const;

  /// Emits an instruction for each piece, and returns what a load gives.
  Words emit(ArrayRef<Piece> pieces,
             function_ref<Int(Piece)> getPredicate) const;
};

/// Moves what the guards of `span` allow, from any address, if `needed`.
Words emitNarrow(const Span &span, Int needed);

/// Moves `spans`, whose order matters only if they are stores, as widely as the
/// chip's `maxBytes` and their addresses allow.
void emitSpans(ArrayRef<Span *> spans, unsigned maxBytes);

} // namespace mlir::gmem

#endif // GMEM_DIALECT_GMEM_TRANSFORMS_SPAN_H
