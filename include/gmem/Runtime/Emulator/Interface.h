//===- Interface.h - What converted kernels call --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_RUNTIME_EMULATOR_INTERFACE_H
#define GMEM_RUNTIME_EMULATOR_INTERFACE_H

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

/// What a source access asks for. It is followed in memory by the memref's
/// sizes and strides, then by the address of each run if it `hasOffsets`, and
/// then by each bit of the mask if it `hasMask`.
struct Request {
  int64_t elementBytes, length, runLength, lanes, isStriped, alignment;
  int64_t rank, hasOffsets, hasMask;
  /// The address of the memref's first element, and that of the access's.
  int64_t start, address;
  int64_t condition, valid;
};

enum AccessFlags : uint8_t {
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
};

/// The special registers, each named as in PTX.
constexpr llvm::StringLiteral kRegisters[] = {
    "tid.x",    "tid.y",    "tid.z",   "ntid.x",  "ntid.y",
    "ntid.z",   "ctaid.x",  "ctaid.y", "ctaid.z", "nctaid.x",
    "nctaid.y", "nctaid.z", "laneid",  "warpid",  "warpsize"};

// clang-format off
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
void gmemEmuBarrier(uint32_t site);
/// `message` is that of a failed assertion, or null.
void gmemEmuTrap(uint32_t site, const char *message);
}

/// The one NVVM intrinsic that the pipeline calls by name.
constexpr llvm::StringLiteral kFastExp2 = "llvm.nvvm.ex2.approx.ftz.f32";

/// The libdevice functions that the host stands in for, by name.
const llvm::StringMap<void *> &getMathFunctions();

} // namespace mlir::gmem::emulator

#endif // GMEM_RUNTIME_EMULATOR_INTERFACE_H
