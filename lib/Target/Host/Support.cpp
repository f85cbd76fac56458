//===- Support.cpp - What upstream's host lowerings call ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's own libraries of these are not installed everywhere, and each
// brings a second copy of LLVM with it.

#include "gmem/Target/Host/Jit.h"
#include "mlir/ExecutionEngine/RunnerUtils.h"
#include "llvm/ADT/APFloat.h"

#include <chrono>
#include <cinttypes>
#include <cstring>

using namespace mlir;
using llvm::APFloat;
using Symbols = llvm::StringMap<void *>;

static double decode(const llvm::fltSemantics &format, uint64_t bits) {
  return APFloat(format,
                 APInt(APFloat::getSizeInBits(format), bits, false, true))
      .convertToDouble();
}

namespace {
template <APFloat::Semantics Format>
struct Float16 {
  uint16_t bits;

  operator double() const {
    return decode(APFloat::EnumToSemantics(Format), bits);
  }
};
} // namespace

template <typename Lambda>
static void add(Symbols &symbols, const Twine &name, Lambda lambda) {
  symbols[name.str()] = reinterpret_cast<void *>(+lambda);
}

template <typename T>
static void addMemRefPrinters(Symbols &symbols, StringRef suffix) {
  add(symbols, "printMemref" + suffix, [](int64_t rank, void *descriptor) {
    ::UnrankedMemRefType<T> memref{rank, descriptor};
    ::impl::printMemRef(memref);
  });
  add(symbols, "_mlir_ciface_printMemref" + suffix,
      [](::UnrankedMemRefType<T> *memref) { ::impl::printMemRef(*memref); });
}

static void printFloat(double number) { std::printf("%g", number); }

static void copyMemRef(int64_t bytes, ::UnrankedMemRefType<char> *from,
                       ::UnrankedMemRefType<char> *to) {
  DynamicMemRefType<char> source(*from);
  DynamicMemRefType<char> target(*to);
  auto copy = [&](auto self, int64_t dim, int64_t read, int64_t write) -> void {
    if (dim == source.rank) {
      std::memcpy(target.data + write * bytes, source.data + read * bytes,
                  bytes);
      return;
    }
    for (int64_t i = 0; i < source.sizes[dim]; ++i)
      self(self, dim + 1, read + i * source.strides[dim],
           write + i * target.strides[dim]);
  };
  copy(copy, 0, source.offset, target.offset);
}

Symbols gmem::getHostSupportSymbols() {
  Symbols all;
  add(all, "printI64", [](int64_t x) { std::printf("%" PRId64, x); });
  add(all, "printU64", [](uint64_t x) { std::printf("%" PRIu64, x); });
  add(all, "printF64", [](double x) { printFloat(x); });
  add(all, "printF32", [](float x) { printFloat(x); });
  add(all, "printF16",
      [](uint16_t x) { printFloat(decode(APFloat::IEEEhalf(), x)); });
  add(all, "printBF16",
      [](uint16_t x) { printFloat(decode(APFloat::BFloat(), x)); });
  add(all, "printApFloat", [](int32_t format, uint64_t x) {
    printFloat(decode(APFloat::EnumToSemantics(APFloat::Semantics(format)), x));
  });
  add(all, "printString", [](const char *text) { std::fputs(text, stdout); });
  add(all, "printOpen", [] { std::fputs("( ", stdout); });
  add(all, "printClose", [] { std::fputs(" )", stdout); });
  add(all, "printComma", [] { std::fputs(", ", stdout); });
  add(all, "printNewline", [] { std::fputs("\n", stdout); });
  addMemRefPrinters<int8_t>(all, "I8");
  addMemRefPrinters<int16_t>(all, "I16");
  addMemRefPrinters<int32_t>(all, "I32");
  addMemRefPrinters<int64_t>(all, "I64");
  addMemRefPrinters<uint64_t>(all, "Ind");
  addMemRefPrinters<Float16<APFloat::S_IEEEhalf>>(all, "F16");
  addMemRefPrinters<Float16<APFloat::S_BFloat>>(all, "BF16");
  addMemRefPrinters<float>(all, "F32");
  addMemRefPrinters<double>(all, "F64");
  add(all, "memrefCopy", &copyMemRef);
  add(all, "rtclock", [] {
    return std::chrono::duration<double>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  });
  return all;
}
