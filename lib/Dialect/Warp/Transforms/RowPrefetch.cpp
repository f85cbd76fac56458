//===- RowPrefetch.cpp - Asks L2 for later rows ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block loads nothing while it reduces, and a cluster waits for its slowest
// block. So each block also prefetches what the block a few MiB further on will
// load. Memory then sees an even stream of whole lines, and the loads hit in
// L2:
//
//   rows      0   1   2   3   4   5   6   7        ahead = 4
//   block 0   load            prefetch
//   block 1       load            prefetch
//
// Only elements of the rows are named, so nothing outside them is touched.
//
//===----------------------------------------------------------------------===//

#include "RowKernel.h"

using namespace mlir;
using namespace mlir::warp;

/// Prefetches `count` elements, of at `most` so many, a line to a thread.
static void prefetch(const RowMemory &memory, Int count, int64_t most,
                     const Team &team) {
  int64_t line = gmem::Chip::kCacheLineBytes / memory.getElementBytes();
  for (int64_t done = 0; done < most; done += line * team.lanes) {
    Int position = team.rank * line + done;
    gmem::PrefetchOp::create(count.getBuilder(), gmem::CacheLevel::L2,
                             memory.getElementType(), memory.base,
                             memory.locate(position.toIndex()),
                             gmem::Guards{position < count});
  }
}

void RowKernel::prefetchPart(Int row, Int number, Int parts) const {
  // Of a longer part, the start must do.
  constexpr int64_t kMostPerThread = 512;
  if (!mapping.getAhead())
    return;
  row = row + mapping.getAhead();
  RowPart part = getPart(row, number, parts);
  Team team{mapping.getLanes(), thread % mapping.getLanes()};
  int64_t most = mapping.getBlocks() ? getPartLength(costs, mapping.getBlocks())
                                     : launch.getSpan();
  most = std::min(most, kMostPerThread * team.lanes);
  if (!part.count.getType().isInteger(32))
    part.count = part.count.min(most).toI32();
  Int count = (row < numRows).select(part.count, thread.like(0));
  for (unsigned input : function.findFullInputs())
    prefetch(part.memory[input], count, most, team);
}

void RowKernel::prefetchSpan(Int first, Int isAligned) const {
  if (!mapping.getAhead() || canFlatten() || canJoinSingles())
    return;
  // Aligned rows have more loads of their own in flight, and need less of a
  // lead.
  first = first + isAligned.select(first.like(mapping.getAhead() / 4),
                                   first.like(mapping.getAhead()));
  Int count = (numRows - first).clamp(0, mapping.getRows()).toI32();
  count = areRowsContiguous().select(count * length.toI32(), count.like(0));
  for (unsigned input : function.findFullInputs())
    prefetch(flatten(input, first * length), count,
             mapping.getRows() * getPartLength(costs, 1),
             {mapping.getThreads(), thread});
}
