//===- Scratch.h - Memory for the length of a call ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_SCRATCH_H
#define GMEM_LAUNCHER_SCRATCH_H

#include <cstddef>
#include <memory_resource>

namespace gmem::launcher {

/// Memory on the stack, and on the heap once that is used up. A usual launch
/// thus calls no `malloc`.
class Scratch : public std::pmr::monotonic_buffer_resource {
public:
  Scratch() : monotonic_buffer_resource(bytes, sizeof(bytes)) {}

private:
  alignas(std::max_align_t) std::byte bytes[4096];
};

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_SCRATCH_H
