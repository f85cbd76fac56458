//===- Shadow.cpp - The recent accesses to each byte ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each byte points to a short list of accesses, its *history*. Bytes that were
// last accessed together point to the same list, so a wide access costs about
// as much as a narrow one:
//
//   byte       0 1 2 3 4 5 6 7     thread A wrote all, and B read the last four
//   history    p p p p q q q q     p: A's write     q: B's read, A's write
//
//===----------------------------------------------------------------------===//

#include "Shadow.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::gmem::emulator;

Shadow::Page &Shadow::getPage(uint64_t number) {
  std::unique_ptr<Page> &page = pages[number];
  if (!page)
    page = std::make_unique<Page>();
  return *page;
}

uint32_t Shadow::add(const History &history, uint32_t bytes) {
  uint32_t first = 0;
  for (const Access &access : llvm::reverse(history)) {
    uint32_t position = firstFree;
    if (position) {
      firstFree = links[position].next;
    } else {
      position = links.size();
      links.emplace_back();
    }
    links[position] = {access, first, bytes};
    first = position;
  }
  return first;
}

void Shadow::remove(uint32_t first, uint32_t bytes, History &history) {
  uint32_t last = 0;
  for (uint32_t position = first; position; position = links[position].next) {
    history.push_back(links[position].access);
    last = position;
  }
  if (!first)
    return;
  links[first].bytes -= bytes;
  if (!links[first].bytes)
    links[last].next = std::exchange(firstFree, first);
}

void Shadow::update(
    uint64_t address, uint64_t bytes,
    llvm::function_ref<void(uint64_t, uint64_t, History &)> edit) {
  History history;
  for (uint64_t end = address + bytes; address < end;) {
    uint64_t offset = address % kPageBytes;
    uint32_t *first = getPage(address / kPageBytes).data() + offset;
    uint32_t *last = std::find_if(
        first, first + std::min(end - address, kPageBytes - offset),
        [&](uint32_t other) { return other != *first; });
    uint32_t count = last - first;
    history.clear();
    remove(*first, count, history);
    edit(address, count, history);
    std::fill(first, last, add(history, count));
    address += count;
  }
}
