//===- PtxBuilder.cpp - The one builder of inline PTX ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM numbers the operands of inline asm with the results first, and gives
// each a *constraint*: a letter for its kind of register, or the number of a
// result whose register it shares. A predicated load of two words is:
//
//   @$3 ld.global.v2.b32 {$0, $1}, [$2+8];
//
//   operand       $0   $1   $2        $3          $4     $5
//   constraint    =r   =r   l         b           0      1
//                 results   address   predicate   the fill
//
//===----------------------------------------------------------------------===//

#include "PtxBuilder.h"

#include "gmem/Support/Assert.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::gmem;

static std::string getRegisterClass(Type type) {
  if (type.isInteger(1))
    return "b";
  if (isa<FloatType>(type))
    return type.isF16() ? "h" : (type.isF32() ? "f" : "d");
  if (type.isInteger(16))
    return "h";
  return type.isInteger(64) ? "l" : "r";
}

static std::string group(ArrayRef<std::string> names) {
  return names.size() == 1 ? names[0] : "{" + llvm::join(names, ", ") + "}";
}

PtxBuilder::PtxBuilder(StringRef opcode, TypeRange resultTypes)
    : opcode(opcode), resultTypes(resultTypes) {
  for (Type type : resultTypes)
    constraints.push_back("=" + getRegisterClass(type));
}

std::string PtxBuilder::addInput(Value value, StringRef constraint) {
  inputs.push_back(value);
  constraints.emplace_back(constraint);
  return "$" + std::to_string(constraints.size() - 1);
}

PtxBuilder &PtxBuilder::qualify(const Twine &qualifier) {
  opcode += "." + qualifier.str();
  return *this;
}

PtxBuilder &PtxBuilder::literal(const Twine &text) {
  operands.push_back(text.str());
  return *this;
}

PtxBuilder &PtxBuilder::results() {
  GMEM_ASSERT(!resultTypes.empty(), "the instruction has no results");
  SmallVector<std::string> names;
  for (size_t i = 0; i < resultTypes.size(); ++i)
    names.push_back("$" + std::to_string(i));
  return literal(group(names));
}

PtxBuilder &PtxBuilder::registers(ValueRange values) {
  SmallVector<std::string> names;
  for (Value value : values)
    names.push_back(addInput(value, getRegisterClass(value.getType())));
  return literal(group(names));
}

PtxBuilder &PtxBuilder::address(Value base, int32_t offset) {
  GMEM_ASSERT(base.getType().isInteger(64), "the address is not an i64");
  return literal("[" + addInput(base, "l") +
                 (offset ? "+" + std::to_string(offset) : "") + "]");
}

PtxBuilder &PtxBuilder::predicate(Value condition, ValueRange fill) {
  GMEM_ASSERT(
      fill.size() == (condition ? resultTypes.size() : 0),
      "a fill is needed for each result under a predicate, and only there");
  if (condition)
    guard = "@" + addInput(condition, "b") + " ";
  for (auto [i, value] : llvm::enumerate(fill))
    addInput(value, std::to_string(i));
  return *this;
}

SmallVector<Value> PtxBuilder::build(OpBuilder &builder, Location loc,
                                     bool touchesMemory) const {
  Type type;
  if (resultTypes.size() == 1)
    type = resultTypes[0];
  else if (!resultTypes.empty())
    type = LLVM::LLVMStructType::getLiteral(builder.getContext(), resultTypes);
  SmallVector<std::string> all = constraints;
  if (touchesMemory)
    all.emplace_back("~{memory}");
  auto op = LLVM::InlineAsmOp::create(
      builder, loc, type, inputs,
      guard + opcode + (operands.empty() ? "" : " ") +
          llvm::join(operands, ", ") + ";",
      llvm::join(all, ","),
      /*has_side_effects=*/touchesMemory, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  if (resultTypes.size() <= 1)
    return op->getResults();
  SmallVector<Value> values;
  for (int64_t i = 0, count = std::size(resultTypes); i < count; ++i)
    values.push_back(
        LLVM::ExtractValueOp::create(builder, loc, op.getRes(), i));
  return values;
}
