//===- Collectives.cpp - What lanes get when they meet --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/ADT/APFloat.h"

using namespace mlir::gmem::emulator;

/// The PTX manual's definition of `shfl.sync`.
static uint64_t shuffle(Thread *warp, uint32_t present, int lane) {
  const Meeting &own = warp[lane].meeting;
  int operand = static_cast<int>(own.lane & 31);
  int segment = static_cast<int>(own.control >> 8 & 31);
  int bound =
      (lane & segment) | (static_cast<int>(own.control & 31) & ~segment);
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
  warp[lane].receivedOrigin =
      isThere ? warp[source].sentOrigin : getOrigin(own.site, source);
  return (isInRange ? kPredicateBit : 0) |
         (isThere ? warp[source].meeting.value : kPoisonByte * 0x01010101U);
}

/// The members that are there, whether `own` has the first one's address and
/// count, and whether any is masked.
static uint64_t compareTiles(const Thread *warp, uint32_t present,
                             const Meeting &own) {
  const Meeting &first = warp[llvm::countr_zero(present)].meeting;
  uint64_t result = present;
  if (own.value == first.value && own.lane == first.lane)
    result |= kPredicateBit;
  for (uint32_t rest = present; rest; rest &= rest - 1)
    if (warp[llvm::countr_zero(rest)].meeting.control)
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
  const Meeting &own = warp[lane].meeting;
  auto findHolders = [&](uint64_t value) {
    uint32_t holders = 0;
    for (unsigned other = 0; other < kWarpSize; ++other)
      if (present >> other & 1 && warp[other].meeting.value == value)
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
    uint32_t result = warp[llvm::countr_zero(present)].meeting.value;
    for (uint32_t rest = present & (present - 1); rest; rest &= rest - 1)
      result = combine(own.collective, result,
                       warp[llvm::countr_zero(rest)].meeting.value);
    return result;
  }
}

uint64_t mlir::gmem::emulator::gmemEmuMeet(uint32_t site, uint32_t collective,
                                           uint32_t mask, uint64_t value,
                                           uint32_t lane, uint32_t control) {
  return Grid::get().meet(
      {site, static_cast<Collective>(collective), mask, value, lane, control});
}
