//===- Residency.cpp - Room for a second block ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ptxas may give a large block just so many registers that a multiprocessor
// holds only one. While that block waits at a barrier, nothing is loaded. Such
// a kernel is assembled again with a bound of two blocks, and that result is
// taken if it spills next to nothing.
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Chip.h"
#include "gmem/Target/Toolkit.h"

#include "llvm/Support/Regex.h"

#include <set>

using namespace mlir;
using namespace mlir::gmem;

/// Where the bound would go in `ptx`, if a fifth fewer registers would let a
/// second block of `kernel` in.
static std::optional<size_t> findPlace(StringRef ptx, const Chip &chip,
                                       const KernelResources &kernel) {
  StringRef text = ptx.substr(ptx.find(".entry " + kernel.name + "("));
  auto [head, body] = text.substr(0, text.find("\n}\n")).split("\n{\n");
  SmallVector<StringRef> sizes;
  if (!body.contains("bar.sync") || head.contains(".minnctapersm") ||
      head.contains(".maxnreg") ||
      !llvm::Regex("\\.maxntid ([0-9, ]+)").match(head, &sizes))
    return std::nullopt;
  unsigned threads = 1;
  for (StringRef size : llvm::split(sizes[1], ','))
    threads *= std::stoi(size.str());
  auto countBlocks = [&](unsigned registers) {
    return chip.countResidentBlocks(threads, registers, kernel.sharedBytes);
  };
  // The largest bound also stands for a block of unknown size.
  if (threads == Chip::kMaxThreads || countBlocks(kernel.registers) != 1 ||
      countBlocks(kernel.registers * 4 / 5) < 2)
    return std::nullopt;
  return head.end() - ptx.begin();
}

Cubin gmem::makeRoomForTwoBlocks(Cubin cubin, StringRef ptx, const Chip &chip,
                                 Location loc) {
  constexpr unsigned kFewSpilledBytes = 16;
  std::set<size_t, std::greater<>> places;
  for (const KernelResources &kernel : cubin.kernels)
    if (std::optional<size_t> place = findPlace(ptx, chip, kernel))
      places.insert(*place);
  if (places.empty())
    return cubin;
  std::string bounded = ptx.str();
  for (size_t place : places)
    bounded.insert(place, "\n.minnctapersm 2");
  FailureOr<Cubin> other = assemble(bounded, loc);
  auto spillsLittle = [](const KernelResources &a, const KernelResources &b) {
    return a.spillStoreBytes <= b.spillStoreBytes + kFewSpilledBytes;
  };
  return succeeded(other) &&
                 llvm::equal(other->kernels, cubin.kernels, spillsLittle)
             ? std::move(*other)
             : std::move(cubin);
}
