//===- Clock.cpp - What a thread knows of other threads -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A clock is a binary trie that branches only at the bits in which its keys
// differ. A join builds new nodes only on the paths that change:
//
//       a            b          a joined with b
//      / \          / \             new
//     X   Y        X   Z           /   \
//                                 X   Y joined with Z
//
//===----------------------------------------------------------------------===//

#include "Clock.h"

#include "llvm/ADT/bit.h"

using namespace mlir::gmem::emulator;

Clock::Clock(uint64_t key, uint64_t time) {
  if (!time)
    return;
  auto *leaf = new Node;
  leaf->key = key;
  leaf->time = time;
  root = leaf;
}

uint64_t Clock::get(uint64_t key) const {
  const Node *node = root.get();
  while (node && node->bit)
    node = node->children[(key & node->bit) != 0].get();
  return node && node->key == key ? node->time : 0;
}

Clock::Tree Clock::branch(uint64_t bit, Tree low, Tree high) {
  auto *node = new Node;
  node->key = low->key;
  node->bit = bit;
  node->children[0] = std::move(low);
  node->children[1] = std::move(high);
  return node;
}

Clock::Tree Clock::merge(const Tree &a, const Tree &b) {
  if (!a || a == b)
    return b;
  if (a->bit < b->bit)
    return merge(b, a);
  uint64_t parting = llvm::bit_floor(a->key ^ b->key);
  if (parting > a->bit)
    return a->key & parting ? branch(parting, b, a) : branch(parting, a, b);
  if (!a->bit)
    return a->time > b->time ? a : b;

  auto mergeSide = [&](unsigned side) {
    const Tree &own = a->children[side];
    if (a->bit == b->bit)
      return merge(own, b->children[side]);
    return side == ((b->key & a->bit) != 0) ? merge(own, b) : own;
  };
  Tree low = mergeSide(0);
  Tree high = mergeSide(1);
  for (const Tree *old : {&b, &a})
    if ((*old)->children[0] == low && (*old)->children[1] == high)
      return *old;
  return branch(a->bit, std::move(low), std::move(high));
}
