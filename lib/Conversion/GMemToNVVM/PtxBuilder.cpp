//===- PtxBuilder.cpp - The one builder of inline PTX ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PtxBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::gmem;

static std::string getRegisterClass(Type type) {
  if (type.isInteger(1))
    return "b";
  if (isa<FloatType>(type))
    return type.isF16() ? "h" : (type.isF32() ? "f" : "d");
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
  return literal("[" + addInput(base, "l") +
                 (offset ? "+" + std::to_string(offset) : "") + "]");
}

PtxBuilder &PtxBuilder::predicate(Value condition, ValueRange fill) {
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
  auto op = LLVM::InlineAsmOp::create(
      builder, loc, type, inputs,
      guard + opcode + " " + llvm::join(operands, ", ") + ";",
      llvm::join(constraints, ",") + (touchesMemory ? ",~{memory}" : ""),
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
