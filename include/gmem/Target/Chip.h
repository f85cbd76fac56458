//===- Chip.h - What each chip and PTX version has ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_CHIP_H
#define GMEM_TARGET_CHIP_H

#include "gmem/Target/Hardware.h"
#include "mlir/IR/Operation.h"

namespace mlir::gmem {

/// Something that not every chip or PTX version has.
enum class Feature : uint8_t {
  L1Priority,
  PrefetchSize,
  PrefetchSize256,
  /// `createpolicy`, `L2::cache_hint` and priorities on `prefetch`.
  L2Policy,
  ClusterScope,
  Access256,
  Redux,
  ReduxF32,
  /// `atom.add.noftz.bf16`.
  AtomicAddBF16,
  /// More than `Chip::kMaxSmallParameterBytes` of them.
  LargeParameters,
  /// `atom` and `red` on vectors of floats in global memory.
  VectorAtomic,
  /// `cvt` to and from pairs of 8-bit floats.
  ConvertFloat8,
  FastTanh,
  /// `cp.async`, and `cp.async.bulk`.
  AsyncCopy,
  BulkCopy,
  Cluster,
  /// `st.async` to another block of a cluster.
  Mailbox,
  /// `griddepcontrol`, for programmatic dependent launch.
  EarlyStart,
};

/// The one description of the targets. PTX versions are written as 10 × major +
/// minor.
class Chip : public Hardware {
public:
  static constexpr StringLiteral kDefaultName = "sm_90";
  /// On a module, names the chip of `gpu.module`s that have no target.
  static constexpr StringLiteral kAttrName = "gmem.chip";

  /// On a module that another pipeline compiles, the PTX version which that one
  /// writes. The chip then lacks what needs a newer version.
  static constexpr StringLiteral kNewestPtxAttrName = "gmem.newest_ptx";

  /// The first PTX version that can allocate on the stack at run time.
  static constexpr unsigned kDynamicStackPtx = 73;
  /// The PTX version for a module with hand-written NVVM or inline asm, whose
  /// needs the compiler cannot tell.
  static constexpr unsigned kRecentPtx = 88;

  /// The threads in a block of these sizes, unless no chip has such a block.
  static std::optional<int64_t> countThreads(ArrayRef<int32_t> sizes);

  constexpr Chip(StringLiteral name, unsigned sm, unsigned ptx)
      : name(name), sm(sm), ptx(ptx) {}

  /// The newest chip whose PTX runs on the device `sm`, and needs no version
  /// past `ptx` for what the compiler picks by itself.
  static std::optional<Chip> findPortable(unsigned sm, unsigned ptx);

  static ArrayRef<Chip> getAll();

  /// Finds a chip by name, or reports the known ones.
  static FailureOr<Chip> lookup(StringRef name,
                                function_ref<InFlightDiagnostic()> emitError);

  /// The chip that the `gpu.module` at or round `op` targets, or the default.
  static FailureOr<Chip> of(Operation *op);
  /// The same, unless a pass's `option` names a chip.
  static FailureOr<Chip> of(Operation *op, StringRef option);

  /// The oldest chip that has `feature`.
  static const Chip &firstWith(Feature feature);

  StringRef getName() const { return name; }
  bool has(Feature feature) const;
  /// Whether this chip has all instructions of `other`.
  bool includes(const Chip &other) const;
  unsigned getMaxAccessBytes() const {
    return has(Feature::Access256) ? kAccess256Bytes : kAccess128Bytes;
  }

  /// The most shared memory that a block may have, static and dynamic.
  int64_t getMaxSharedBytes() const;
  /// How many blocks a multiprocessor runs at once, if each has `threads`
  /// threads of `registers` registers and `sharedBytes` of shared memory.
  unsigned countResidentBlocks(unsigned threads, unsigned registers,
                               uint64_t sharedBytes) const;
  /// The first PTX version that knows this chip.
  unsigned getPtxVersion() const { return ptx; }

private:
  StringLiteral name;
  unsigned sm;
  unsigned ptx;
  unsigned newestPtx = UINT_MAX;
};

/// Makes `chip` the target of a `gpu.module`, keeping its other settings.
void setChip(Operation *gpuModule, const Chip &chip);

/// The PTX version that a `gpu.module` for `chip` has been found to need.
unsigned getPtxVersion(Operation *gpuModule, const Chip &chip);

/// Makes a `gpu.module`, whose chip is set, need at least this PTX version.
void requirePtxVersion(Operation *gpuModule, const Chip &chip, unsigned ptx);

/// Notes that `op` uses `feature`: raises the PTX version of its module as far
/// as that needs, or reports that the chip lacks it.
LogicalResult requireFeature(Operation *op, Feature feature);

} // namespace mlir::gmem

#endif // GMEM_TARGET_CHIP_H
