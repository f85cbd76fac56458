//===- Tuning.cpp - The numbers of the cost models ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Target/Tuning.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace mlir::gmem;

namespace {
struct Tunable {
  unsigned Tuning::*member;
  llvm::StringLiteral name;
  unsigned least, most;
};
} // namespace

static constexpr Tunable kTunables[] = {
#define GMEM_TUNABLE(member, name, value, least, most)                         \
  {&Tuning::member, name, least, most},
#include "gmem/Target/Tuning.def"
};

llvm::Expected<Tuning> Tuning::parse(llvm::StringRef text) {
  Tuning tuning;
  for (llvm::StringRef item : llvm::split(text, ',')) {
    auto [name, number] = item.split('=');
    name = name.trim();
    if (name.empty() && number.empty())
      continue;
    const Tunable *found = llvm::find_if(
        kTunables, [key = name](const Tunable &t) { return t.name == key; });
    if (found == std::end(kTunables))
      return llvm::createStringError(
          "GMEM_TUNING has '" + name + "', which is none of " +
          llvm::join(llvm::map_range(kTunables,
                                     [](const Tunable &t) { return t.name; }),
                     ", "));
    unsigned &value = tuning.*found->member;
    if (number.trim().getAsInteger(10, value) || value < found->least ||
        value > found->most)
      return llvm::createStringError("GMEM_TUNING needs a number from " +
                                     llvm::Twine(found->least) + " to " +
                                     llvm::Twine(found->most) + " for " + name);
  }
  return tuning;
}

llvm::Expected<Tuning> Tuning::fromEnvironment() {
  return parse(llvm::sys::Process::GetEnv("GMEM_TUNING").value_or(""));
}

Tuning Tuning::get() {
  return llvm::expectedToOptional(fromEnvironment()).value_or(Tuning());
}
