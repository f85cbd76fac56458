//===- EmulatorInterface.h - What converted kernels call ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_HOST_EMULATORINTERFACE_H
#define GMEM_TARGET_HOST_EMULATORINTERFACE_H

// A site is a position in the module's `gmem.sites` array, whose entries are
// `NameLoc`s of an op's name and source location.

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace mlir::gmem::emulator {

constexpr llvm::StringLiteral kSitesAttrName = "gmem.sites";
/// The bytes of static shared memory, after which the dynamic part starts.
constexpr llvm::StringLiteral kSharedAttrName = "gmem.shared_bytes";
/// The size in bytes of each of the module's other globals, by name.
constexpr llvm::StringLiteral kGlobalsAttrName = "gmem.globals";

// Images of the first release lack the next three.
/// The most shared memory that a block of the chip may have.
constexpr llvm::StringLiteral kMaxSharedAttrName = "gmem.max_shared_bytes";
/// A bound on the host's stack that one call of each function takes, in all.
constexpr llvm::StringLiteral kFramesAttrName = "gmem.frame_bytes";
/// Present if some load is read-only, so that stores must be remembered.
constexpr llvm::StringLiteral kReadOnlyAttrName = "gmem.has_read_only";
/// Present if data races are to be found. Older images do not say how their
/// accesses are ordered, and lack it.
constexpr llvm::StringLiteral kRacesAttrName = "gmem.check_races";

/// An index of an access, which must be below `size`. It grows by `step` from
/// one element to the next.
struct Bound {
  int64_t index, size, step;
};

/// What a source access asks for. It is followed in memory by the memref's
/// sizes and strides, then by the address of each run if it `hasOffsets`,
/// by each bit of the mask if it `hasMask`, and last by its `Bound`s.
struct Request {
  int64_t elementBytes, length, runLength, lanes;
  /// `isBlock` says that the lanes are all threads of a block.
  int8_t isStriped, isBlock;
  int16_t isShared;
  int32_t numBounds;
  int64_t alignment;
  int64_t rank, hasOffsets, hasMask;
  /// The address of the memref's first element, and that of the access's.
  int64_t start, address;
  int64_t condition, valid;
};

enum AccessFlags : uint16_t {
  kWrites = 1,
  /// Volatile, ordered or atomic: other threads get a turn first.
  kPolls = 2,
  /// The site's last request must cover it.
  kRequested = 4,
  /// It may also be to shared, private or constant memory.
  kAnySpace = 8,
  kPrefetches = 16,
  /// The site's next request must cover it instead.
  kAhead = 32,
  /// No thread may write its bytes during the launch.
  kReadOnly = 64,
  /// It must be to shared memory.
  kSharedOnly = 128,
  /// The requests of the lane before and of this one must cover it together.
  kJoint = 256,
  /// Volatile, ordered or atomic. It also reads exactly if it polls.
  kAtomic = 512,
  // The ordering of such an access or of a fence, and its scope if that is less
  // than the whole GPU.
  kAcquires = 1024,
  kReleases = 2048,
  kBlockScope = 4096,
  kClusterScope = 8192,
};

/// The special registers, each named as in PTX.
// clang-format off
constexpr llvm::StringLiteral kRegisters[] = {
    "tid.x", "tid.y", "tid.z",
    "ntid.x", "ntid.y", "ntid.z",
    "ctaid.x", "ctaid.y", "ctaid.z",
    "nctaid.x", "nctaid.y", "nctaid.z",
    "laneid", "warpid", "warpsize",
    "clusterid.x", "clusterid.y", "clusterid.z",
    "nclusterid.x", "nclusterid.y", "nclusterid.z",
    "cluster.ctaid.x", "cluster.ctaid.y", "cluster.ctaid.z",
    "cluster.nctaid.x", "cluster.nctaid.y", "cluster.nctaid.z",
    "cluster.ctarank", "cluster.nctarank"};

enum class Collective : uint8_t {
  ShuffleIdx, ShuffleUp, ShuffleDown, ShuffleXor,
  VoteAny, VoteAll, VoteUniform, Ballot, MatchAny, MatchAll,
  Add, And, Or, Xor, MinSigned, MaxSigned, MinUnsigned, MaxUnsigned,
  MinNumber, MaxNumber, Minimum, Maximum,
  Sync, Tile,
};
// clang-format on

extern "C" {
/// Reads the register at position `which` of kRegisters.
uint32_t gmemEmuRegister(uint32_t which);
/// The start of the block's shared memory.
void *gmemEmuShared();
void gmemEmuRequest(uint32_t site, const Request *request);
/// Checks an instruction just before it touches memory. `bytes` is zero if its
/// predicate is false. `instruction` tells those of one site apart.
void gmemEmuAccess(uint32_t site, uint32_t instruction, uint64_t address,
                   uint32_t bytes, uint32_t alignment, uint32_t flags);
/// Waits for the lanes of `mask`. `lane` and `control` are those of a shuffle.
/// Bit 32 of the result is the instruction's predicate result.
uint64_t gmemEmuMeet(uint32_t site, uint32_t collective, uint32_t mask,
                     uint64_t value, uint32_t lane, uint32_t control);
/// Lets the other threads run, and gives the lanes that have reached `site`.
uint32_t gmemEmuActiveMask(uint32_t site);
void gmemEmuBarrier(uint32_t site);
/// A barrier that no thread of the block may miss, not even by exiting.
void gmemEmuFullBarrier(uint32_t site);

void gmemEmuFence(uint32_t flags);

/// The two halves of a cluster's barrier. With `needsAll`, no thread may have
/// missed it by exiting.
void gmemEmuClusterArrive(uint32_t site, uint32_t releases);
void gmemEmuClusterWait(uint32_t site, uint32_t needsAll);

/// The same place in the shared memory of the cluster's block `rank`.
uint64_t gmemEmuMapShared(uint32_t site, uint64_t address, uint32_t rank);

/// `gmem.mailbox`, `gmem.send` and `gmem.receive`.
void gmemEmuOpenMailbox(uint32_t site, uint64_t barrier, uint32_t words);
void gmemEmuSend(uint32_t site, uint32_t word, uint64_t target, uint32_t rank,
                 uint64_t barrier);
void gmemEmuReceive(uint32_t site, uint64_t barrier);

/// Starts a copy to shared memory, of `sourceBytes` and then zeros. It is a
/// bulk copy if it has a `barrier`, and otherwise joins the thread's open
/// group.
void gmemEmuCopy(uint32_t site, uint64_t target, uint64_t source,
                 uint32_t bytes, uint32_t sourceBytes, uint32_t alignment,
                 uint64_t barrier);
void gmemEmuCommitCopies();
void gmemEmuWaitForCopies(uint32_t pendingGroups);
void gmemEmuWaitForBulkCopy(uint32_t site, uint64_t barrier);

/// Checks a copy or a fill of any size.
void gmemEmuAccessRange(uint32_t site, uint64_t address, uint64_t bytes,
                        uint32_t flags);
/// `atom.add.f32`, which flushes subnormals to zero in global memory.
float gmemEmuAtomicAdd(uint64_t address, float value);

/// Stops unless `holds`. The name of the site is the message.
void gmemEmuExpect(uint32_t site, uint32_t holds, int64_t first,
                   int64_t second);

/// Stops unless all threads of the block come here with the same two numbers.
void gmemEmuExpectUniform(uint32_t site, int64_t first, int64_t second);

// A value read from a lane that takes no part is undefined. Its *origin* names
// that shuffle and lane, and the origin of any other value is zero.
/// Gives the origin of the value that the next shuffle sends.
void gmemEmuSendOrigin(uint32_t origin);
/// The origin of the value that the last shuffle gave.
uint32_t gmemEmuReceiveOrigin();
/// Hands over the origin of a call's argument or result, by its position.
void gmemEmuPassOrigin(uint32_t slot, uint32_t origin);
uint32_t gmemEmuTakeOrigin(uint32_t slot);
/// Stops unless the origin of what `site` uses is zero.
void gmemEmuUse(uint32_t site, uint32_t origin);

/// Called in each turn of a loop, so that an endless one can be ended.
void gmemEmuTick();
/// Takes `bytes` of the stack that a GPU gives a thread, makes sure that the
/// host's has room too, and returns how much was taken before.
uint64_t gmemEmuGrowStack(uint32_t site, uint64_t bytes);
void gmemEmuRestoreStack(uint64_t taken);
/// `message` is that of a failed assertion, or null.
void gmemEmuTrap(uint32_t site, const char *message);
}

/// The NVVM intrinsics that the pipeline calls by name.
constexpr llvm::StringLiteral kActiveMask = "llvm.nvvm.activemask";
constexpr llvm::StringLiteral kFastExp2 = "llvm.nvvm.ex2.approx.ftz.f32";
constexpr llvm::StringLiteral kFastReciprocal = "llvm.nvvm.rcp.approx.ftz.f";
constexpr llvm::StringLiteral kFastDivide = "llvm.nvvm.div.full";
constexpr llvm::StringLiteral kToE4M3 = "llvm.nvvm.ff.to.e4m3x2.rn";
constexpr llvm::StringLiteral kToE5M2 = "llvm.nvvm.ff.to.e5m2x2.rn";
constexpr llvm::StringLiteral kFromE4M3 = "llvm.nvvm.e4m3x2.to.f16x2.rn";
constexpr llvm::StringLiteral kFromE5M2 = "llvm.nvvm.e5m2x2.to.f16x2.rn";
constexpr llvm::StringLiteral kPermuteBytes = "llvm.nvvm.prmt";
/// Followed by `.s` or `.u` for each operand.
constexpr llvm::StringLiteral kDotBytes = "llvm.nvvm.idp4a";

/// The name of the host's function that stands in for an intrinsic.
inline std::string getStandInName(llvm::StringRef intrinsic) {
  return intrinsic == kFastExp2 ? "__nv_fast_exp2f" : "__nv_" + intrinsic.str();
}

/// The libdevice functions and intrinsics that the host stands in for, by name.
const llvm::StringMap<void *> &getMathFunctions();

} // namespace mlir::gmem::emulator

#endif // GMEM_TARGET_HOST_EMULATORINTERFACE_H
