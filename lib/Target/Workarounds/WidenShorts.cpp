//===- WidenShorts.cpp - 16-bit instructions that ptxas gets wrong --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ptxas 13.0 has two faults with 16-bit integers:
//
// - It fuses `min` or `max` with a test of the result for equality, and takes
//   the test to be of the first operand even if it is of the second.
// - It compares and extends `neg` and `abs` of -32768 as if they were 32768.
//
// LLVM forms these instructions as late as instruction selection, so they are
// replaced in the text.
//
//===----------------------------------------------------------------------===//

#include "Workarounds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

/// Writes the instruction on `line` in 32 bits, if it is one of those.
static bool widen(StringRef line, llvm::raw_ostream &os) {
  auto [name, rest] = llvm::getToken(line);
  // `op` keeps a modifier such as `.relu`, which 32 bits have too.
  auto [op, type] = name.rsplit('.');
  bool isPair = type.consume_back("x2");
  if (!llvm::is_contained<StringRef>({"min", "max", "neg", "abs"},
                                     op.split('.').first) ||
      (type != "s16" && type != "u16"))
    return false;
  auto [result, tail] = rest.trim().rtrim(';').split(", ");
  SmallVector<StringRef> operands;
  tail.split(operands, ", ");

  os << "\t{\n\t.reg .b16 %low<2>, %high<2>;\n\t.reg .b32 %wide<2>;\n";
  for (auto [i, operand] : llvm::enumerate(operands))
    if (isPair)
      os << formatv("\tmov.b32 {{%low{0}, %high{0}}, {1};\n", i, operand);
    else
      os << formatv("\tmov.b16 %low{0}, {1};\n", i, operand);
  char sign = type.front();
  auto compute = [&, op = op](StringRef half) {
    for (size_t i = 0; i < operands.size(); ++i)
      os << formatv("\tcvt.{0}32.{0}16 %wide{1}, {2}{1};\n", sign, i, half);
    os << formatv("\t{0}.{1}32 %wide0, %wide0{2};\n", op, sign,
                  operands.size() > 1 ? ", %wide1" : "");
    os << formatv("\tcvt.u16.u32 {0}0, %wide0;\n", half);
  };
  compute("%low");
  if (isPair) {
    compute("%high");
    os << "\tmov.b32 " << result << ", {%low0, %high0};\n\t}";
  } else {
    os << "\tmov.b16 " << result << ", %low0;\n\t}";
  }
  return true;
}

std::string gmem::widenShorts(StringRef ptx) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::ListSeparator newline("\n");
  bool isInlineAsm = false;
  for (StringRef line : llvm::split(ptx, '\n')) {
    if (line.ends_with(" inline asm"))
      isInlineAsm = line.ends_with("// begin inline asm");
    os << newline;
    if (isInlineAsm || !widen(line, os))
      os << line;
  }
  return text;
}
