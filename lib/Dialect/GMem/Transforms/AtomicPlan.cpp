//===- AtomicPlan.cpp - Which atomics a chip has --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bytes that one `atom` or `red` updates. Those in brackets need sm_90, and
// those past 4 of a narrower element also need global memory:
//
//   kind                     8 bits   f16         bf16          32 bits   64
//   bits add of floats                     2 4 [8 16]  [2 4 8 16]    4 [8 16] 8
//   min and max of floats             [4 8 16]    [4 8 16]
//   add, min, max of ints                                       4         8
//   and, or, xor, assign     4        4           4             4         8
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/AtomicPlan.h"

using namespace mlir;
using namespace mlir::gmem;

static constexpr unsigned kWordBytes = 4;

bool Update::isInstruction(unsigned bytes) const {
  using Kind = AtomicKind;
  unsigned own = getElementBytes(element);
  if (!llvm::isPowerOf2_32(bytes) || bytes < own ||
      bytes > (isShared ? std::max(own, kWordBytes) : Chip::kAccess128Bytes))
    return false;
  if (llvm::is_contained({Kind::And, Kind::Or, Kind::Xor, Kind::Assign}, kind))
    return bytes == std::max(own, kWordBytes);
  if (!isa<FloatType>(element))
    return kind != Kind::Mul && bytes == own && own >= kWordBytes;
  if (kind == Kind::Add)
    return own < 8 || bytes == own;
  return (kind == Kind::MinNumF || kind == Kind::MaxNumF) && own == 2 &&
         bytes >= kWordBytes && !isShared;
}

std::optional<Feature> Update::getFeature(unsigned bytes) const {
  if (!isa<FloatType>(element) || kind == AtomicKind::Assign)
    return std::nullopt;
  if (kind != AtomicKind::Add ||
      bytes > std::max(getElementBytes(element), kWordBytes))
    return Feature::VectorAtomic;
  return element.isBF16() ? std::optional(Feature::AtomicAddBF16)
                          : std::nullopt;
}

bool Update::isNative(unsigned bytes, const Chip &chip) const {
  std::optional<Feature> feature = getFeature(bytes);
  return isInstruction(bytes) && (!feature || chip.has(*feature));
}

unsigned Update::getWidest(const Chip &chip) const {
  return isNative(Chip::kAccess128Bytes, chip)
             ? Chip::kAccess128Bytes
             : std::max(getElementBytes(element), kWordBytes);
}
