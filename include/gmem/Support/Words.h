//===- Words.h - Values as packed registers -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_SUPPORT_WORDS_H
#define GMEM_SUPPORT_WORDS_H

#include "gmem/Support/Int.h"

namespace mlir::gmem {

/// A string of bytes held in i32 or i64 registers, lowest byte first. Bits past
/// the last byte are unspecified unless it is `cleaned`.
struct Words {
  SmallVector<Int> registers;
  unsigned size = 0;

  /// The bytes of a scalar or vector of a type that accesses support, as they
  /// lie in memory. Registers are `registerBytes` wide, 4 or 8.
  static Words pack(ImplicitLocOpBuilder &builder, Value value,
                    unsigned registerBytes = 4);
  static Words zeros(ImplicitLocOpBuilder &builder, unsigned size,
                     unsigned registerBytes = 4);

  /// The inverse of `pack`.
  Value unpack(Type type) const;

  /// `length` bytes from `offset`. Those past the registers are zero.
  Words slice(unsigned offset, unsigned length) const;

  /// The same from a run-time `offset`, which is a multiple of `granule` below
  /// `limit`, both powers of two. Registers are i32.
  Words slice(Int offset, unsigned length, unsigned granule,
              unsigned limit) const;

  /// These bytes, with zeros after the last.
  Words cleaned() const;

  /// Adds `tail` at the end. Both must be cleaned.
  void append(const Words &tail);

  /// The first `count` of these bytes, and then the rest of `fill`. Registers
  /// are i32.
  Words filledFrom(Int count, const Words &fill) const;

  /// These bytes if `condition` holds, and otherwise `other`.
  Words onlyIf(Int condition, const Words &other) const;

  unsigned getRegisterBytes() const;
};

/// The low and the high half of `high:low` shifted right or left by `bits`,
/// which is below 32.
Int funnelRight(Int high, Int low, Int bits);
Int funnelLeft(Int high, Int low, Int bits);

/// The elements of a vector in row-major order, or a scalar by itself.
SmallVector<Int> getElements(ImplicitLocOpBuilder &builder, Value value);

/// The inverse of `getElements`.
Value fromElements(ImplicitLocOpBuilder &builder, Type type,
                   ArrayRef<Int> elements);

} // namespace mlir::gmem

#endif // GMEM_SUPPORT_WORDS_H
