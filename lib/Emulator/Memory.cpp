//===- Memory.cpp - The emulator's global memory --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each allocation is a mapping of its own. It starts out filled with a *poison*
// byte, so that reading what was never written shows. A gap follows it, so that
// an overrun does not land in another allocation:
//
//   | allocation | gap      | freed allocation | gap      | allocation | gap
//
// A freed allocation keeps its addresses, so a later use of it is recognized.
//
//===----------------------------------------------------------------------===//

#include "gmem/Emulator/Memory.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir::gmem::emulator;

static constexpr uint64_t kGapBytes = 1 << 16;

static uint64_t getMappedBytes(uint64_t size) {
  return llvm::alignTo(size + 1, kGapBytes) + kGapBytes;
}

/// Most of a large buffer becomes copy-on-write views of one poisoned file, so
/// that it takes memory only where it is written.
static void poison(char *start, uint64_t size) {
  constexpr uint64_t kPieceBytes = 1 << 24;
  int file = size > 4 * kPieceBytes ? memfd_create("gmem", MFD_CLOEXEC) : -1;
  if (file >= 0) {
    std::string piece(kPieceBytes, kPoisonByte);
    if (write(file, piece.data(), kPieceBytes) == kPieceBytes)
      for (; size >= kPieceBytes &&
             mmap(start, kPieceBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == start;
           size -= kPieceBytes)
        start += kPieceBytes;
    close(file);
  }
  std::memset(start, kPoisonByte, size);
}

Memory::~Memory() {
  for (auto [start, allocation] : allocations)
    munmap(reinterpret_cast<void *>(start), getMappedBytes(allocation.size));
}

llvm::Expected<void *> Memory::allocate(uint64_t size) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 38;
  void *start = size > kMostBytes
                    ? MAP_FAILED
                    : mmap(reinterpret_cast<void *>(next), getMappedBytes(size),
                           PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return llvm::createStringError("out of memory: cannot allocate " +
                                   llvm::Twine(size) + " bytes");
  next += getMappedBytes(size);
  poison(static_cast<char *>(start), size);
  allocations[reinterpret_cast<uint64_t>(start)] = {size};
  return start;
}

llvm::Error Memory::free(void *pointer) {
  auto found = allocations.find(reinterpret_cast<uint64_t>(pointer));
  if (found == allocations.end() || !found->second.isLive)
    return llvm::createStringError(
        "cannot free " + describe(reinterpret_cast<uint64_t>(pointer)));
  // The addresses stay taken, or something live could later lie among them.
  if (mmap(pointer, getMappedBytes(found->second.size), PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
           0) == MAP_FAILED)
    return llvm::createStringError(llvm::errnoAsErrorCode(),
                                   "cannot give back the memory of a buffer");
  found->second.isLive = false;
  return llvm::Error::success();
}

void Memory::share(const void *pointer, uint64_t size) {
  shared.emplace(reinterpret_cast<uint64_t>(pointer), size);
}

void Memory::unshare(const void *pointer) {
  shared.erase(reinterpret_cast<uint64_t>(pointer));
}

bool Memory::contains(uint64_t address, uint64_t size) const {
  auto covers = [&](uint64_t start, uint64_t length) {
    return address - start <= length && size <= length - (address - start);
  };
  if (auto after = allocations.upper_bound(address);
      after != allocations.begin()) {
    auto [start, allocation] = *std::prev(after);
    if (allocation.isLive && covers(start, allocation.size))
      return true;
  }
  return std::any_of(
      std::make_reverse_iterator(shared.upper_bound(address)), shared.rend(),
      [&](auto range) { return covers(range.first, range.second); });
}

bool Memory::overruns(uint64_t address, uint64_t size) const {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin())
    return false;
  auto [start, allocation] = *std::prev(after);
  return address - start < getMappedBytes(allocation.size) &&
         !contains(address, size);
}

std::string Memory::describe(uint64_t address) const {
  std::string text = llvm::formatv("address {0:x}", address);
  if (auto next = shared.upper_bound(address); next != shared.begin())
    if (auto [start, size] = *std::prev(next); address - start < size)
      return llvm::formatv("{0} (byte {1} of a host array of {2} bytes)", text,
                           address - start, size);
  auto after = allocations.upper_bound(address + kGapBytes / 2);
  if (after == allocations.begin())
    return text;
  auto [start, allocation] = *std::prev(after);
  auto offset = static_cast<int64_t>(address - start);
  if (offset > static_cast<int64_t>(allocation.size + kGapBytes))
    return text;
  return llvm::formatv("{0} (byte {1} of {2} allocation of {3} bytes)", text,
                       offset, allocation.isLive ? "an" : "a freed",
                       allocation.size);
}
