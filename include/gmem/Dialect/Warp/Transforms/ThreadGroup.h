//===- ThreadGroup.h - Threads that work together ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread group has a size, gives each member a rank, and lets the members
// sync and exchange values. Tiles and collectives are written against it.
//
//   thread of the block          0 1 2 3 4 5 6 7 8 9 ...
//   rank in ThreadBlock          0 1 2 3 4 5 6 7 8 9 ...
//   rank in LogicalWarp of 4     0 1 2 3 0 1 2 3 0 1 ...
//   its first thread             0 0 0 0 4 4 4 4 8 8 ...
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_DIALECT_WARP_TRANSFORMS_THREADGROUP_H
#define GMEM_DIALECT_WARP_TRANSFORMS_THREADGROUP_H

#include "gmem/Dialect/Warp/IR/WarpDialect.h"
#include "gmem/Support/Words.h"

namespace mlir::warp {

class LogicalWarp;

/// Builds the code by which the threads of a group work together, at the
/// builder's insertion point. Numbers are i32.
class ThreadGroup {
public:
  virtual ~ThreadGroup() = default;

  /// Waits for all members. What one wrote before, all see afterwards.
  virtual void sync() const = 0;

  /// The linear index in the block of the member of rank 0.
  virtual gmem::Int getFirstThread() const = 0;

  /// This group if it lies within a warp, and so can shuffle. Otherwise null.
  virtual const LogicalWarp *getAsWarp() const { return nullptr; }

  /// Passes values through shared memory: every member runs `write`, and then
  /// `read`, which sees what all have written. The memory may be written again
  /// only after a further `sync`.
  Value exchange(function_ref<void()> write, function_ref<Value()> read) const;

  ImplicitLocOpBuilder &builder;
  /// The number of members, which is a constant if the compiler knows it.
  gmem::Int size;
  /// This thread's number among them.
  gmem::Int rank;

protected:
  explicit ThreadGroup(ImplicitLocOpBuilder &builder) : builder(builder) {}
  ThreadGroup(const ThreadGroup &) = default;
};

/// All threads of the block.
class ThreadBlock final : public ThreadGroup {
public:
  explicit ThreadBlock(ImplicitLocOpBuilder &builder);

  void sync() const override;
  gmem::Int getFirstThread() const override { return rank.like(0); }
};

/// All threads of a cluster of `blocks` blocks, block after block.
class ThreadCluster final : public ThreadGroup {
public:
  ThreadCluster(ImplicitLocOpBuilder &builder, unsigned blocks);

  void sync() const override;
  gmem::Int getFirstThread() const override { return rank.like(0); }

  /// The two halves of a sync that orders no memory, which spares a fence for
  /// the whole GPU.
  void arrive() const;
  void wait() const;

  /// Stores an i32 to an element of a shared memref, in the cluster's `block`.
  void writeTo(gmem::Int block, Value memref, gmem::Int position,
               Value word) const;

  /// The rank of this thread's block.
  gmem::Int ownBlock;
};

/// `width` neighbouring lanes of a warp. It builds only one-instruction ops.
class LogicalWarp final : public ThreadGroup {
public:
  /// `mask` names the lanes that take part, in place of the group's own.
  LogicalWarp(ImplicitLocOpBuilder &builder, unsigned width, Value mask = {});

  /// The group that runs `op`, at which the builder stands.
  LogicalWarp(ImplicitLocOpBuilder &builder, unsigned width, Operation *op);

  void sync() const override;
  gmem::Int getFirstThread() const override;
  const LogicalWarp *getAsWarp() const override { return this; }

  /// Shuffles a value of any type, and sets `inRange` if given.
  gmem::Int shuffle(ShuffleMode mode, Value value, gmem::Int operand,
                    Value *inRange = nullptr) const;

  /// The bytes of the member of rank `source`, modulo the width.
  gmem::Words readLane(const gmem::Words &words, gmem::Int source) const;

  /// Bit `r` is the predicate of the member of rank `r`.
  gmem::Int ballot(gmem::Int predicate) const;

  /// Turns a bit for each lane of the warp into a bit for each rank.
  gmem::Int toRanks(gmem::Int bits) const {
    return (bits & ownLanes) >> firstLane;
  }

  unsigned width;
  /// A bit for each lane of the warp that takes part.
  gmem::Int members;

private:
  /// The member mask of a shuffle or a sync at the insertion point.
  Value getWaitMask() const;

  gmem::Int firstLane;
  /// A bit for each lane of the group.
  gmem::Int ownLanes;
  /// A block in which all groups of the warp run together, or null.
  Block *convergedBlock = nullptr;
};

/// The widest logical warp of which a block of `threads` has only whole ones.
inline unsigned getWidestWhole(unsigned threads) {
  return llvm::MinAlign(threads, kWarpSize);
}

} // namespace mlir::warp

#endif // GMEM_DIALECT_WARP_TRANSFORMS_THREADGROUP_H
