//===- Lanes.h - A logical warp, seen from one lane -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_LANES_H
#define GMEM_DIALECT_WARP_TRANSFORMS_LANES_H

#include "Packing.h"
#include "gmem/Dialect/Warp/IR/WarpDialect.h"

namespace mlir::warp {

/// Builds the one-instruction ops of a logical warp. Numbers are i32.
struct Lanes {
  /// `mask` replaces the default member mask.
  Lanes(ImplicitLocOpBuilder &builder, unsigned width, Value mask = {});

  /// Shuffles a value of any type, and sets `inRange` if given.
  Int shuffle(ShuffleMode mode, Value value, Int operand,
              Value *inRange = nullptr) const;

  /// The bytes of lane `source`, modulo the width.
  Words readLane(const Words &words, Int source) const;

  /// Bit `l` is the predicate of lane `l` of the logical warp.
  Int ballot(Int predicate) const;

  /// Turns bits for the hardware warp's lanes into bits for this one's.
  Int toLogical(Int bits) const { return (bits & own) >> first; }

  void sync() const;

  ImplicitLocOpBuilder &builder;
  unsigned width;
  /// This lane's number in the logical warp.
  Int lane;
  /// The number, in the hardware warp, of the logical warp's first lane.
  Int first;
  /// A bit for each lane of the logical warp, and for each that takes part.
  Int own, members;
};

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_LANES_H
