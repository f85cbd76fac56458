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
    else if (conversion == 's' || conversion == 'p')
      std::printf(spec.c_str(), rest.take<const char *>());
    else
      std::fputs(conversion == '%' ? "%" : spec.c_str(), stdout);
  }
  return count;
}
