//===- ShiftedLoad.cpp - A whole load at any address ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A misaligned load of 8- or 16-bit elements reads the aligned words inside it,
// and its two ends in at most four narrow pieces. Shifts then put the bytes in
// place:
//
//   8 bytes, 1 byte past a boundary
//
//   memory        . a b c|d e f g|h . . .
//   bytes loaded    1 2   4       1
//   registers     . . b c|d e f g|. . . .|a|h        words, end, first, last
//   result        a b c d|e f g h
//
// The shifts wait for the load. So the load is *issued* under the test of its
// address, and *finished* only when its neighbours have been issued too.
//
//===----------------------------------------------------------------------===//

#include "GuardedRange.h"

using namespace mlir;
using namespace mlir::gmem;

bool gmem::isShiftedLoad(const GuardedRange &range) {
  return range.laneAlignment && range.isLoad() && range.mayTest &&
         range.known.modulus < 4 && range.size() % 4 == 0 &&
         range.count.isNull() && range.mask.empty() &&
         llvm::all_of(
             range.words.registers, [](Int fill) { return fill.isFalse(); });
}

unsigned gmem::countEndRegisters(const GuardedRange &range) {
  return range.elementBytes == 1 ? 3 : 1;
}

Words gmem::issueShiftedLoad(const GuardedRange &range) {
  Int zero = Int::i32(range.condition.getBuilder(), 0);
  Words issued{{}, range.size()};
  auto load = [&](Address at, unsigned bytes, Int isWanted) {
    issued.registers.push_back(
        range.emit(at, Words{{zero}, bytes}, range.condition & isWanted)
            .registers[0]);
  };
  bool hasBytes = range.elementBytes == 1;
  Int skew = hasBytes ? range.address.getLowBits(4) : zero.like(2);
  Address start = hasBytes ? range.address + -skew : range.address + -2;
  load(start + 2, 2, skew < 3);
  for (unsigned at = 4; at < range.size(); at += 4)
    load(start + at, 4, range.condition);
  load(start + range.size(), 2, skew > 1);
  if (hasBytes) {
    load(range.address, 1, skew != 2);
    load(range.address + (range.size() - 1), 1, skew != 2);
  }
  return issued;
}

Words gmem::finishShiftedLoad(const GuardedRange &range, const Words &issued) {
  size_t count = range.size() / 4;
  Int skew = range.address.getLowBits(4);
  SmallVector<Int> words = issued.registers;
  words[0] = words[0] << (range.elementBytes == 1
                              ? (skew == 0).select(skew, skew.like(16))
                              : skew * 8);
  // The amount is a variable, or LLVM would move the shift up to the load.
  if (range.elementBytes == 1)
    words[count] = words[count] | words[count + 2] << (skew & 2) * 8;
  Words result{{}, range.size()};
  for (size_t i = 0; i < count; ++i)
    result.registers.push_back(funnelRight(words[i + 1], words[i], skew * 8));
  if (range.elementBytes == 1)
    result.registers.front() = result.registers.front() | words[count + 1];
  return result;
}
