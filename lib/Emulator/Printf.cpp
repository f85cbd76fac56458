//===- Printf.cpp - gpu.printf --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Grid.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using llvm::StringRef;

namespace {
/// The arguments of `vprintf`: a struct with each field naturally aligned.
struct Arguments {
  const char *start;
  size_t offset = 0;

  template <typename T>
  T take() {
    T value{};
    offset = llvm::alignTo(offset, sizeof(T));
    if (start)
      std::memcpy(static_cast<void *>(&value), start + offset, sizeof(T));
    offset += sizeof(T);
    return value;
  }
};
} // namespace

/// The text at `address`, as far as it lies in memory that the kernel has.
static std::string readText(uint64_t address) {
  const auto &grid = mlir::gmem::emulator::Grid::get();
  std::string text;
  for (; grid.isGlobal(address, 1) || grid.isLocal(address, 1); ++address) {
    char letter = *reinterpret_cast<const char *>(address);
    if (!letter)
      break;
    text += letter;
  }
  return text;
}

int mlir::gmem::emulator::printFromDevice(const char *format,
                                          const char *arguments) {
  Arguments rest{arguments};
  int count = 0;
  for (StringRef text = format; !text.empty();) {
    StringRef plain = text.take_until([](char c) { return c == '%'; });
    std::fwrite(plain.data(), 1, plain.size(), stdout);
    text = text.drop_front(plain.size());
    size_t end = text.find_first_not_of("#-+ .0123456789hlzjt", 1);
    if (end == StringRef::npos)
      break;
    std::string spec = text.take_front(end + 1).str();
    text = text.drop_front(end + 1);
    char conversion = spec.back();
    bool isInteger = StringRef("cdiouxX").contains(conversion);
    count += conversion != '%';
    if (isInteger && spec.find_first_of("lzjt") == std::string::npos)
      std::printf(spec.c_str(), rest.take<int32_t>());
    else if (isInteger)
      std::printf(spec.c_str(), rest.take<int64_t>());
    else if (StringRef("aAeEfFgG").contains(conversion))
      std::printf(spec.c_str(), rest.take<double>());
    else if (conversion == 'p')
      std::printf(spec.c_str(), rest.take<const char *>());
    else if (conversion == 's')
      std::printf(spec.c_str(), readText(rest.take<uint64_t>()).c_str());
    else
      std::fputs(conversion == '%' ? "%" : spec.c_str(), stdout);
  }
  return count;
}
