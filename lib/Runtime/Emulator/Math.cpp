//===- Math.cpp - The host's stand-ins for libdevice ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Runtime/Emulator/Interface.h"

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

const Functions &mlir::gmem::emulator::getMathFunctions() {
  static const Functions functions = [] {
    Functions all;
    addStandard<float>(all, "f");
    addStandard<double>(all, "");
    addOthers<float>(all, "f");
    addOthers<double>(all, "");
    add(all, "abs", [](int x) { return std::abs(x); });
    add(all, "fast_exp2f", [](float x) { return x < -126 ? 0 : std::exp2(x); });
    for (std::string name : {"cosf", "expf", "logf", "log10f", "log2f", "powf",
                             "sincosf", "sinf", "tanf"})
      all.try_emplace("__nv_fast_" + name, all.lookup("__nv_" + name));
    return all;
  }();
  return functions;
}
