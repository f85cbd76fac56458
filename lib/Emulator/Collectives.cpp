//===- Collectives.cpp - What each lane gets from a collective ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Once all members have arrived at a collective, this file computes each lane's
// result from the operands of all, as the PTX manual defines it. For a shuffle
// down by 1 in logical warps of 4 lanes:
//
//   lane          0 1 2 3 4 5 6 7
//   reads lane    1 2 3 3 5 6 7 7
//   in range      1 1 1 0 1 1 1 0
//
// A lane that reads from an absent one gets poison bytes and a taint.
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/ADT/APFloat.h"

using namespace mlir::gmem::emulator;

/// The PTX manual's definition of `shfl.sync`.
static uint64_t shuffle(Thread *warp, uint32_t present, int lane) {
  constexpr uint32_t kLaneBits = mlir::gmem::kWarpSize - 1;
  const Arrival &own = warp[lane].arrival;
  int operand = static_cast<int>(own.lane & kLaneBits);
  int segment = static_cast<int>(own.control >> 8 & kLaneBits);
  int bound =
      (lane & segment) | (static_cast<int>(own.control & kLaneBits) & ~segment);
  int source = (lane & segment) | (operand & ~segment);
  if (own.collective == Collective::ShuffleUp)
    source = lane - operand;
  else if (own.collective == Collective::ShuffleDown)
    source = lane + operand;
  else if (own.collective == Collective::ShuffleXor)
    source = lane ^ operand;
  bool isInRange = own.collective == Collective::ShuffleUp ? source >= bound
                                                           : source <= bound;
  if (!isInRange)
    source = lane;
  bool isThere = present >> source & 1;
  warp[lane].receivedTaint =
      isThere ? warp[source].sentTaint : makeTaint(own.site, source);
  return (isInRange ? kPredicateBit : 0) |
         (isThere ? warp[source].arrival.value : kPoisonByte * 0x01010101U);
}

/// Returns the members that are present in the low 32 bits. `kPredicateBit` is
/// set if `own` has the same address and count as the first of them, and
/// `kMaskedBit` if any of them masks an item out.
static uint64_t compareTiles(const Thread *warp, uint32_t present,
                             const Arrival &own) {
  const Arrival &first = warp[llvm::countr_zero(present)].arrival;
  uint64_t result = present;
  if (own.value == first.value && own.lane == first.lane)
    result |= kPredicateBit;
  for (uint32_t rest = present; rest; rest &= rest - 1)
    if (warp[llvm::countr_zero(rest)].arrival.control)
      result |= kMaskedBit;
  return result;
}

static uint32_t combine(Collective kind, uint32_t a, uint32_t b) {
  auto onFloats = [&](auto function) {
    return llvm::bit_cast<uint32_t>(
        function(llvm::APFloat(llvm::bit_cast<float>(a)),
                 llvm::APFloat(llvm::bit_cast<float>(b)))
            .convertToFloat());
  };
  bool isLess = static_cast<int32_t>(a) < static_cast<int32_t>(b);
  switch (kind) {
  case Collective::And:
    return a & b;
  case Collective::Or:
    return a | b;
  case Collective::Xor:
    return a ^ b;
  case Collective::MinSigned:
    return isLess ? a : b;
  case Collective::MaxSigned:
    return isLess ? b : a;
  case Collective::MinUnsigned:
    return std::min(a, b);
  case Collective::MaxUnsigned:
    return std::max(a, b);
  case Collective::MinNumber:
    return onFloats(llvm::minimumnum);
  case Collective::MaxNumber:
    return onFloats(llvm::maximumnum);
  case Collective::Minimum:
    return onFloats(llvm::minimum);
  case Collective::Maximum:
    return onFloats(llvm::maximum);
  default:
    return a + b;
  }
}

uint64_t mlir::gmem::emulator::getCollectiveResult(Thread *warp,
                                                   uint32_t present,
                                                   unsigned lane) {
  const Arrival &own = warp[lane].arrival;
  auto findHolders = [&](uint64_t value) {
    uint32_t holders = 0;
    for (unsigned other = 0; other < kWarpSize; ++other)
      if (present >> other & 1 && warp[other].arrival.value == value)
        holders |= 1U << other;
    return holders;
  };
  switch (own.collective) {
  case Collective::ShuffleIdx:
  case Collective::ShuffleUp:
  case Collective::ShuffleDown:
  case Collective::ShuffleXor:
    return shuffle(warp, present, static_cast<int>(lane));
  case Collective::VoteAny:
    return findHolders(1) != 0;
  case Collective::VoteAll:
    return findHolders(1) == present;
  case Collective::VoteUniform:
    return findHolders(own.value) == present;
  case Collective::Ballot:
    return findHolders(1);
  case Collective::MatchAny:
    return findHolders(own.value);
  case Collective::MatchAll:
    return findHolders(own.value) == present ? kPredicateBit | present : 0;
  case Collective::Sync:
    return 0;
  case Collective::Tile:
    return compareTiles(warp, present, own);
  default:
    uint32_t result = warp[llvm::countr_zero(present)].arrival.value;
    for (uint32_t rest = present & (present - 1); rest; rest &= rest - 1)
      result = combine(own.collective, result,
                       warp[llvm::countr_zero(rest)].arrival.value);
    return result;
  }
}

uint64_t mlir::gmem::emulator::gmemEmuMeet(uint32_t site, uint32_t collective,
                                           uint32_t mask, uint64_t value,
                                           uint32_t lane, uint32_t control) {
  return Grid::get().arriveAndWait(
      {site, static_cast<Collective>(collective), mask, value, lane, control});
}
