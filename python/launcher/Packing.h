//===- Packing.h - The bytes of a launch ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_PACKING_H
#define GMEM_LAUNCHER_PACKING_H

#include "Object.h"
#include "Scratch.h"
#include "gmem-c/Runtime.h"

#include <cstring>
#include <vector>

namespace gmem::launcher {

/// Builds a `GMemLaunch` and the parameters that follow it.
class Packing {
public:
  Packing() {
    words.reserve(kUsualWords);
    words.resize(kHeaderWords);
  }

  void addScalar(int64_t word) { words.push_back(word); }

  /// Adds a memref descriptor, whose sizes and strides the functions give.
  template <typename Sizes, typename Strides>
  void addArray(int64_t address, Py_ssize_t rank, Sizes size, Strides stride) {
    for (int64_t word : {address, address, int64_t{0}})
      words.push_back(word);
    for (Py_ssize_t dim = 0; dim < rank; ++dim)
      words.push_back(size(dim));
    for (Py_ssize_t dim = 0; dim < rank; ++dim)
      words.push_back(stride(dim));
  }

  /// Adds an array with the sizes and strides of a `View`.
  void addArray(int64_t address, Tuple view) {
    Tuple sizes = view.getTuple(1);
    Tuple strides = view.getTuple(2);
    addArray(
        address, sizes.size(),
        [&](Py_ssize_t dim) { return sizes.getInteger(dim); },
        [&](Py_ssize_t dim) { return strides.getInteger(dim); });
  }

  void removeScalar() { words.pop_back(); }

  /// The launch, which lives until the next change.
  const GMemLaunch *finish(GMemLaunch header) {
    header.numParameters = words.size() - kHeaderWords;
    std::memcpy(words.data(), &header, sizeof(header));
    return reinterpret_cast<const GMemLaunch *>(words.data());
  }

  size_t getBytes() const { return words.size() * sizeof(int64_t); }

private:
  static constexpr size_t kHeaderWords = sizeof(GMemLaunch) / sizeof(int64_t);
  static constexpr size_t kUsualWords = 96;
  Scratch scratch;
  std::pmr::vector<int64_t> words{&scratch};
};

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_PACKING_H
