//===- Math.cpp - The host's stand-ins for libdevice ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Host/EmulatorInterface.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Twine.h"

#include <cmath>
#include <cstdlib>

using Functions = llvm::StringMap<void *>;

template <typename Lambda>
static void add(Functions &functions, const std::string &name, Lambda lambda) {
  functions["__nv_" + name] = reinterpret_cast<void *>(+lambda);
}

template <typename T>
static void addStandard(Functions &all, const std::string &suffix) {
#define UNARY(name) add(all, #name + suffix, [](T x) { return std::name(x); });
#define BINARY(name)                                                           \
  add(all, #name + suffix, [](T x, T y) { return std::name(x, y); });
  // clang-format off
  UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh)
  UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(erf) UNARY(erfc)
  UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(log)
  UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(rint) UNARY(round) UNARY(sin)
  UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(trunc)
  BINARY(atan2) BINARY(copysign) BINARY(fmax) BINARY(fmin) BINARY(fmod)
  BINARY(pow)
  // clang-format on
#undef UNARY
#undef BINARY
}

template <typename T>
static void addOthers(Functions &all, const std::string &suffix) {
  add(all, "rsqrt" + suffix, [](T x) { return 1 / std::sqrt(x); });
  add(all, "fma" + suffix, [](T x, T y, T z) { return std::fma(x, y, z); });
  add(all, "powi" + suffix,
      [](T x, int n) { return static_cast<T>(std::pow(x, n)); });
  add(all, "sincos" + suffix, [](T x, T *sine, T *cosine) {
    *sine = std::sin(x);
    *cosine = std::cos(x);
  });
  std::string letter = suffix.empty() ? "d" : suffix;
  add(all, "isnan" + letter, [](T x) -> int { return std::isnan(x); });
  add(all, "isinf" + letter, [](T x) -> int { return std::isinf(x); });
  add(all, suffix.empty() ? "isfinited" : "finitef",
      [](T x) -> int { return std::isfinite(x); });
}

template <llvm::APFloat::Semantics Format>
static uint16_t toFloat8Pair(float high, float low) {
  auto convert = [](float x) -> uint64_t {
    const llvm::fltSemantics &format = llvm::APFloat::EnumToSemantics(Format);
    float most = llvm::APFloat::getLargest(format).convertToFloat();
    llvm::APFloat number(std::clamp(x, -most, most));
    bool losesBits = false;
    number.convert(format, llvm::APFloat::rmNearestTiesToEven, &losesBits);
    return std::isnan(x) ? 0x7f : number.bitcastToAPInt().getZExtValue();
  };
  return convert(high) << 8 | convert(low);
}

/// Only the low 16 bits of `pair` are defined.
template <llvm::APFloat::Semantics Format>
static uint32_t fromFloat8Pair(uint32_t pair) {
  auto convert = [](uint8_t bits) -> uint64_t {
    llvm::APFloat number(llvm::APFloat::EnumToSemantics(Format),
                         llvm::APInt(8, bits));
    bool losesBits = false;
    number.convert(llvm::APFloat::IEEEhalf(),
                   llvm::APFloat::rmNearestTiesToEven, &losesBits);
    return number.isNaN() ? 0x7fff : number.bitcastToAPInt().getZExtValue();
  };
  return convert(pair >> 8) << 16 | convert(pair);
}

template <typename First, typename Second>
static uint32_t dotBytes(uint32_t a, uint32_t b, uint32_t sum) {
  for (unsigned at = 0; at < 32; at += 8)
    sum += static_cast<First>(a >> at) * static_cast<Second>(b >> at);
  return sum;
}

/// The low three bits of each digit of `picks` name a byte, and the fourth asks
/// for copies of its sign.
static uint32_t permuteBytes(uint32_t low, uint32_t high, uint32_t picks) {
  uint32_t result = 0;
  for (unsigned at = 0; at < 32; at += 8, picks >>= 4) {
    uint32_t byte = llvm::Make_64(high, low) >> 8 * (picks & 7) & 0xff;
    result |= (picks & 8 ? (byte >> 7) * 0xff : byte) << at;
  }
  return result;
}

static void addIntrinsics(Functions &all) {
  using namespace mlir::gmem::emulator;
  using llvm::APFloat;
  auto put = [&](const llvm::Twine &name, auto function) {
    all[getStandInName(name.str())] = reinterpret_cast<void *>(+function);
  };
  put(kFastExp2, [](float x) { return x < -126 ? 0 : std::exp2(x); });
  put(kFastReciprocal, [](float x) { return x > 0x1p126F ? 0 : 1 / x; });
  put(kFastDivide, [](float x, float y) { return x / y; });
  put(kToE4M3, toFloat8Pair<APFloat::S_Float8E4M3FN>);
  put(kToE5M2, toFloat8Pair<APFloat::S_Float8E5M2>);
  put(kFromE4M3, fromFloat8Pair<APFloat::S_Float8E4M3FN>);
  put(kFromE5M2, fromFloat8Pair<APFloat::S_Float8E5M2>);
  put(kPermuteBytes, permuteBytes);
  put(kDotBytes + ".s.s", dotBytes<int8_t, int8_t>);
  put(kDotBytes + ".s.u", dotBytes<int8_t, uint8_t>);
  put(kDotBytes + ".u.s", dotBytes<uint8_t, int8_t>);
  put(kDotBytes + ".u.u", dotBytes<uint8_t, uint8_t>);
}

const Functions &mlir::gmem::emulator::getMathFunctions() {
  static const Functions functions = [] {
    Functions all;
    addStandard<float>(all, "f");
    addStandard<double>(all, "");
    addOthers<float>(all, "f");
    addOthers<double>(all, "");
    add(all, "abs", [](int x) { return std::abs(x); });
    addIntrinsics(all);
    for (std::string name : {"cosf", "expf", "logf", "log10f", "log2f", "powf",
                             "sincosf", "sinf", "tanf"})
      all.try_emplace("__nv_fast_" + name, all.lookup("__nv_" + name));
    return all;
  }();
  return functions;
}
