//===- Packing.cpp - Any value as 32-bit words ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A shuffle moves 32 bits, so a value is packed into as few words as hold it.
// Fields follow each other with no padding, and may straddle two words.
//
//   struct (i8, i1, i32)    |  i8  |1|   low 23 of i32   | high 9 |  zeros ...
//                           |---------- word 0 ----------|------ word 1 ------|
//
//===----------------------------------------------------------------------===//

#include "Packing.h"

#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::warp;

/// The size of a value that Words can pack with whole-vector casts, or 0.
static unsigned getPlainBytes(Type type) {
  return gmem::getElementBytes(getElementTypeOrSelf(type)) *
         gmem::countElements(type);
}

/// The types of the fields of an LLVM array or struct.
static std::optional<SmallVector<Type>> getFields(Type type) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return SmallVector<Type>(array.getNumElements(), array.getElementType());
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type))
    return llvm::to_vector(record.getBody());
  return std::nullopt;
}

static unsigned getScalarBits(Type type) {
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64;
}

namespace {
/// Writes or reads values one after another, with no padding between them.
struct BitStream {
  ImplicitLocOpBuilder &builder;
  SmallVector<Int> words;
  unsigned position = 0;

  void write(Value value);
  Value read(Type type);

  /// Calls `visit` for each part of the next `bits` that lies in one word, with
  /// its place in the value and in the word, and its size.
  void advance(unsigned bits,
               function_ref<void(Int &, unsigned, unsigned, unsigned)> visit) {
    for (unsigned done = 0; done < bits;) {
      unsigned size = std::min(bits - done, 32 - position % 32);
      if (position / 32 == words.size())
        words.push_back(Int::i32(builder, 0));
      visit(words[position / 32], done, position % 32, size);
      done += size;
      position += size;
    }
  }
};
} // namespace

void BitStream::write(Value value) {
  Type type = value.getType();
  if (std::optional<SmallVector<Type>> fields = getFields(type)) {
    for (int64_t i = 0, count = std::size(*fields); i < count; ++i)
      write(LLVM::ExtractValueOp::create(builder, value, i));
    return;
  }
  if (isa<VectorType>(type)) {
    for (Int element : gmem::getElements(builder, value))
      write(element);
    return;
  }
  Type integer = builder.getIntegerType(getScalarBits(type));
  if (isa<LLVM::LLVMPointerType>(type))
    value = LLVM::PtrToIntOp::create(builder, integer, value);
  else if (isa<FloatType>(type))
    value = arith::BitcastOp::create(builder, integer, value);
  Int bits = Int(builder, value).zext(integer);
  advance(getScalarBits(type),
          [&](Int &word, unsigned inValue, unsigned inWord, unsigned) {
            word = word | ((bits >> inValue).zext(word.getType()) << inWord);
          });
}

Value BitStream::read(Type type) {
  if (std::optional<SmallVector<Type>> fields = getFields(type)) {
    Value value = LLVM::PoisonOp::create(builder, type);
    for (auto [i, field] : llvm::enumerate(*fields))
      value = LLVM::InsertValueOp::create(builder, value, read(field),
                                          static_cast<int64_t>(i));
    return value;
  }
  if (auto vector = dyn_cast<VectorType>(type)) {
    SmallVector<Int> elements;
    for (int64_t i = 0; i < vector.getNumElements(); ++i)
      elements.emplace_back(builder, read(vector.getElementType()));
    return gmem::fromElements(builder, type, elements);
  }
  Int bits =
      Int::constant(builder, builder.getIntegerType(getScalarBits(type)), 0);
  advance(getScalarBits(type),
          [&](Int &word, unsigned inValue, unsigned inWord, unsigned) {
            bits = bits | ((word >> inWord).zext(bits.getType()) << inValue);
          });
  if (isa<LLVM::LLVMPointerType>(type))
    return LLVM::IntToPtrOp::create(builder, type, bits.get());
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(builder, type, bits.get());
  return bits.zext(type);
}

SmallVector<Int> warp::packBits(ImplicitLocOpBuilder &builder, Value value) {
  if (getPlainBytes(value.getType()))
    return Words::pack(builder, value).registers;
  BitStream stream{builder, {}};
  stream.write(value);
  return stream.words;
}

Value warp::unpackBits(ArrayRef<Int> words, Type type) {
  if (unsigned size = getPlainBytes(type))
    return Words{llvm::to_vector(words), size}.unpack(type);
  return BitStream{words.front().getBuilder(), llvm::to_vector(words)}.read(
      type);
}
