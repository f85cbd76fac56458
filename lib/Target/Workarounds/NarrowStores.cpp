//===- NarrowStores.cpp - Part of a float's bits --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A store may name a register that is wider than its type, and then takes the
// low bits. If a float instruction wrote that register, ptxas 13.0 converts the
// number to an integer instead:
//
//     add.f32        %r1, %r2, %r3;
//     st.global.b16  [%rd1], %r1;       becomes F2I.U16, then STG.U16
//
// A `mov` in between avoids that, and ptxas removes it. LLVM has no such move,
// as all its registers are untyped, so it is added to the text.
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace {
/// A line of PTX.
struct Instruction {
  explicit Instruction(StringRef line) {
    std::tie(opcode, operands) = llvm::getToken(line);
    if (opcode.starts_with("@"))
      std::tie(opcode, operands) = llvm::getToken(operands);
  }

  StringRef opcode, operands;
};
} // namespace

static SmallVector<StringRef> getRegisters(StringRef list) {
  SmallVector<StringRef> names;
  llvm::SplitString(list, names, " \t{},;");
  return names;
}

/// The width of one of LLVM's registers, which its name shows.
static unsigned getBits(StringRef name) {
  if (name.starts_with("%rd"))
    return 64;
  return name.starts_with("%rs") ? 16 : 32;
}

static llvm::StringSet<> findFloatRegisters(StringRef ptx) {
  llvm::StringSet<> floats;
  for (StringRef line : llvm::split(ptx, '\n')) {
    Instruction instruction(line);
    if (llvm::none_of(
            std::array{".f16", ".bf16", ".f32", ".f64"},
            [&](auto type) { return instruction.opcode.contains(type); }))
      continue;
    StringRef operands = instruction.operands.ltrim();
    floats.insert_range(getRegisters(
        operands.split(operands.starts_with("{") ? '}' : ',').first));
  }
  return floats;
}

std::string gmem::copyBeforeNarrowStores(StringRef ptx) {
  llvm::StringSet<> floats = findFloatRegisters(ptx);
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::ListSeparator newline("\n");
  for (StringRef line : llvm::split(ptx, '\n')) {
    os << newline;
    Instruction store(line);
    unsigned storedBits = 0;
    SmallVector<StringRef> sources;
    if (store.opcode.starts_with("st.") && line.count(';') == 1 &&
        llvm::to_integer(store.opcode.rsplit('.').second.substr(1), storedBits))
      sources = getRegisters(store.operands.split("],").second);

    std::string copies;
    std::string changed = line.str();
    for (auto [i, name] : llvm::enumerate(llvm::reverse(sources))) {
      if (!floats.contains(name) || getBits(name) <= storedBits)
        continue;
      copies += formatv("\t.reg .b{0} %bits{1};\n\tmov.b{0} %bits{1}, {2};\n",
                        getBits(name), i, name);
      changed.replace(name.data() - line.data(), name.size(),
                      "%bits" + std::to_string(i));
    }
    if (copies.empty())
      os << line;
    else
      os << "\t{\n" << copies << changed << "\n\t}";
  }
  return text;
}
