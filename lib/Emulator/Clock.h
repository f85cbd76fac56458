//===- Clock.h - What a thread knows of other threads -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_EMULATOR_CLOCK_H
#define GMEM_EMULATOR_CLOCK_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <cstdint>

namespace mlir::gmem::emulator {

/// A vector clock: a time for each key, which is zero for most. Clocks are
/// immutable and share their equal parts, so a copy is free, and joining two
/// costs only as much as they differ.
class Clock {
public:
  Clock() = default;
  /// The clock with one entry.
  Clock(uint64_t key, uint64_t time);

  bool isEmpty() const { return !root; }
  uint64_t get(uint64_t key) const;
  /// Whether one is a copy of the other. Equal clocks need not be.
  bool isCopyOf(const Clock &other) const { return root == other.root; }

  /// Takes the later of the two times for each key.
  void join(const Clock &other) {
    if (other.root && other.root != root)
      root = merge(root, other.root);
  }

private:
  struct Node;
  using Tree = llvm::IntrusiveRefCntPtr<const Node>;

  /// A leaf if `bit` is zero. Otherwise its keys agree with `key` above `bit`,
  /// and that bit picks the child.
  struct Node : llvm::RefCountedBase<Node> {
    uint64_t key = 0, bit = 0, time = 0;
    Tree children[2];
  };

  static Tree merge(const Tree &a, const Tree &b);
  static Tree branch(uint64_t bit, Tree low, Tree high);

  Tree root;
};

} // namespace mlir::gmem::emulator

#endif // GMEM_EMULATOR_CLOCK_H
