//===- SharedMemory.h - A function's shared buffers -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The barriers at a kernel's top level cut it into *phases*. Every thread has
// left one phase before any enters the next, so buffers that are used in
// different phases can have the same bytes.
//
//                  phase 0   |   phase 1   |   phase 2        | is a barrier
//   buffer a       write         read
//   buffer b                     write         read
//   buffer c                                   write, read    may lie on a
//
// A barrier in a branch or a loop starts no phase.
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_ANALYSIS_SHAREDMEMORY_H
#define GMEM_ANALYSIS_SHAREDMEMORY_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::gmem {

/// What every buffer that gmem declares is aligned to: the widest access.
constexpr uint64_t kSharedAlignment = 16;

/// A workgroup attribution, or a `memref.global` in shared memory.
struct SharedBuffer {
  /// The name of the global, or null.
  StringAttr name;
  /// The attribution, or each `memref.get_global` in the function.
  SmallVector<Value, 1> values;

  MemRefType getType() const { return cast<MemRefType>(values[0].getType()); }
};

struct SharedMemoryUse {
  explicit SharedMemoryUse(FunctionOpInterface function);

  SmallVector<SharedBuffer> buffers;
  /// The bytes of all of them. It is absent if the function may use more,
  /// through dynamic shared memory, a call or an LLVM global.
  std::optional<uint64_t> totalBytes;
};

/// The phases from `first` to `last`.
struct Lifetime {
  unsigned first = UINT_MAX;
  unsigned last = 0;

  void include(unsigned phase) {
    first = std::min(first, phase);
    last = std::max(last, phase);
  }
  bool overlaps(const Lifetime &other) const {
    return first <= other.last && other.first <= last;
  }
};

/// Numbers the phases of a function. One that is not a kernel has only one, as
/// it may be called again.
class BarrierPhases {
public:
  explicit BarrierPhases(FunctionOpInterface function);

  unsigned getPhase(Operation *op) const;
  unsigned getCount() const { return count; }

  /// The phases in which `buffer` is read or written. Absent if it gets to an
  /// op that may use it later, or out of sight.
  std::optional<Lifetime> getLifetime(const SharedBuffer &buffer) const;

private:
  FunctionOpInterface function;
  /// The phase of each op of the first block.
  DenseMap<Operation *, unsigned> phases;
  unsigned count = 1;
};

/// A buffer that is to be given an offset.
struct Allocation {
  uint64_t bytes;
  uint64_t alignment;
  Lifetime lifetime;
};

/// An offset for each, such that those whose lifetimes overlap share no byte.
SmallVector<uint64_t> assignOffsets(ArrayRef<Allocation> allocations);

} // namespace mlir::gmem

#endif // GMEM_ANALYSIS_SHAREDMEMORY_H
