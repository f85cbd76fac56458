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

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::gmem;

/// Whether a fifth fewer registers would let a second block of `kernel` in. Its
/// PTX has the directives in `head`, and then `body`.
static bool needsBound(StringRef head, StringRef body, const Chip &chip,
                       const KernelResources &kernel) {
  SmallVector<StringRef> sizes;
  if (!body.contains("bar.sync") || head.contains(".minnctapersm") ||
      head.contains(".maxnreg") ||
      !llvm::Regex("\\.maxntid ([0-9, ]+)").match(head, &sizes))
    return false;
  unsigned threads = 1;
  for (StringRef size : llvm::split(sizes[1], ','))
    threads *= std::stoi(size.str());
  auto countBlocks = [&](unsigned registers) {
    return chip.countResidentBlocks(threads, registers, kernel.sharedBytes);
  };
  // The largest bound also stands for a block of unknown size.
  return threads != Chip::kMaxThreads && countBlocks(kernel.registers) == 1 &&
         countBlocks(kernel.registers * 4 / 5) >= 2;
}

Cubin gmem::makeRoomForTwoBlocks(Cubin cubin, StringRef ptx, const Chip &chip,
                                 Location loc, StringRef options) {
  constexpr unsigned kFewSpilledBytes = 16;
  if (!options.empty())
    return cubin;
  llvm::StringMap<const KernelResources *> kernels;
  for (const KernelResources &kernel : cubin.kernels)
    kernels[kernel.name] = &kernel;

  std::string bounded;
  const char *copied = ptx.begin();
  for (StringRef entry : llvm::drop_begin(llvm::split(ptx, ".entry "))) {
    auto [head, body] = entry.split("\n}\n").first.split("\n{\n");
    const KernelResources *kernel = kernels.lookup(head.split('(').first);
    if (!kernel || !needsBound(head, body, chip, *kernel))
      continue;
    bounded.append(copied, head.end()).append("\n.minnctapersm 2");
    copied = head.end();
  }
  if (bounded.empty())
    return cubin;
  FailureOr<Cubin> other = assemble(bounded.append(copied, ptx.end()), loc);
  auto spillsLittle = [](const KernelResources &a, const KernelResources &b) {
    return a.spillStoreBytes <= b.spillStoreBytes + kFewSpilledBytes;
  };
  return succeeded(other) &&
                 llvm::equal(other->kernels, cubin.kernels, spillsLittle)
             ? std::move(*other)
             : std::move(cubin);
}
