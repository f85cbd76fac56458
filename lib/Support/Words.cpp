//===- Words.cpp - Values as packed registers -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A GPU's registers hold 32 or 64 bits, and its wide loads, stores and shuffles
// move whole registers. So a value is handled as its bytes in memory order,
// packed into *words*, whatever its elements are. A `?` is a byte whose content
// is unspecified:
//
//   vector<7xi8>     a b c d e f g
//   pack             a b c d|e f g ?
//   cleaned()        a b c d|e f g 0
//   slice(1, 5)      b c d e|f ? ? ?
//
// A word that straddles two registers is made by a *funnel shift*, which shifts
// the pair as one and keeps half. Registers cannot be indexed, so a slice at a
// run-time offset takes one row of selects for each bit that picks a word, and
// then funnel shifts for the two low bits:
//
//   4 bytes from offset 6      a b c d|e f g h|i j k l
//   offset & 4: select         e f g h|i j k l
//   offset & 3: shift by 2     g h i j
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Words.h"

#include "gmem/Support/Assert.h"
#include "gmem/Support/Types.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

static Value reshape(ImplicitLocOpBuilder &builder, Value value,
                     ArrayRef<int64_t> shape) {
  return builder.createOrFold<vector::ShapeCastOp>(
      VectorType::get(shape, getElementTypeOrSelf(value)), value);
}

SmallVector<Int> gmem::getElements(ImplicitLocOpBuilder &builder, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return {Int(builder, value)};
  if (DenseElementsAttr constant; matchPattern(value, m_Constant(&constant))) {
    SmallVector<Int> elements;
    for (TypedAttr element : constant.getValues<TypedAttr>())
      elements.emplace_back(builder,
                            arith::ConstantOp::create(builder, element));
    return elements;
  }
  SmallVector<Value> results;
  builder.createOrFold<vector::ToElementsOp>(
      results, reshape(builder, value, type.getNumElements()));
  return toInts(builder, results);
}

Value gmem::fromElements(ImplicitLocOpBuilder &builder, Type type,
                         ArrayRef<Int> elements) {
  GMEM_ASSERT(static_cast<int64_t>(elements.size()) == countElements(type),
              "the type has another number of elements");
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return elements.front();
  Value flat = builder.createOrFold<vector::FromElementsOp>(
      VectorType::get(vector.getNumElements(), vector.getElementType()),
      llvm::to_vector_of<Value>(elements));
  return reshape(builder, flat, vector.getShape());
}

/// Reinterprets each element as another type of the same size.
static Value castElements(ImplicitLocOpBuilder &builder, Value value,
                          Type element) {
  Type from = getElementTypeOrSelf(value);
  auto vector = dyn_cast<VectorType>(value.getType());
  Type type = vector ? vector.clone(element) : element;
  if (from == element)
    return value;
  if (from.isIndex() || element.isIndex())
    return builder.createOrFold<arith::IndexCastOp>(type, value);
  return builder.createOrFold<arith::BitcastOp>(type, value);
}

/// Cuts a 1-D vector to `length` elements, or pads it with zeros.
static Value resize(ImplicitLocOpBuilder &builder, Value value,
                    int64_t length) {
  auto type = cast<VectorType>(value.getType());
  if (type.getNumElements() == length)
    return value;
  SmallVector<int64_t> mask;
  for (int64_t i = 0; i < length; ++i)
    mask.push_back(std::min(i, type.getNumElements()));
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(type));
  return builder.createOrFold<vector::ShuffleOp>(value, zero, mask);
}

Words Words::zeros(ImplicitLocOpBuilder &builder, unsigned size,
                   unsigned registerBytes) {
  Int zero =
      Int::constant(builder, builder.getIntegerType(8 * registerBytes), 0);
  return {SmallVector<Int>(llvm::divideCeil(size, registerBytes), zero), size};
}

/// Packs a constant at compile time, since MLIR folds too few of the vector
/// casts that `pack` would build.
static Words packConstant(ImplicitLocOpBuilder &builder,
                          DenseElementsAttr constant, unsigned registerBytes) {
  unsigned bytes = getElementBytes(constant.getElementType());
  unsigned size = bytes * constant.getNumElements();
  APInt all(8 * llvm::alignTo(size, registerBytes), 0);
  for (auto [i, element] : llvm::enumerate(constant.getValues<Attribute>())) {
    auto number = dyn_cast<FloatAttr>(element);
    all.insertBits(number ? number.getValue().bitcastToAPInt()
                          : cast<IntegerAttr>(element).getValue(),
                   8 * i * bytes);
  }
  Words words{{}, size};
  unsigned bits = 8 * registerBytes;
  for (unsigned at = 0; at < all.getBitWidth(); at += bits)
    words.registers.push_back(
        Int::constant(builder, builder.getIntegerType(bits),
                      all.extractBits(bits, at).getSExtValue()));
  return words;
}

Words Words::pack(ImplicitLocOpBuilder &builder, Value value,
                  unsigned registerBytes) {
  GMEM_ASSERT(registerBytes == 4 || registerBytes == 8,
              "a register is neither 4 nor 8 bytes wide");
  GMEM_ASSERT(getElementBytes(getElementTypeOrSelf(value)),
              "the elements are not of 8, 16, 32 or 64 bits");
  if (DenseElementsAttr constant; matchPattern(value, m_Constant(&constant)))
    return packConstant(builder, constant, registerBytes);

  unsigned bytes = getElementBytes(getElementTypeOrSelf(value));
  Type word = builder.getIntegerType(8 * registerBytes);
  auto vector = dyn_cast<VectorType>(value.getType());
  int64_t length = countElements(value.getType());
  unsigned size = length * bytes;
  if (vector)
    value = reshape(builder, value, length);
  value = castElements(builder, value, builder.getIntegerType(8 * bytes));
  if (!vector && bytes <= registerBytes)
    return {{Int(builder, value).zext(word)}, size};
  if (!vector)
    value = fromElements(builder, VectorType::get(1, value.getType()),
                         Int(builder, value));

  int64_t count = llvm::divideCeil(size, registerBytes);
  value = resize(builder, value, count * registerBytes / bytes);
  value = builder.createOrFold<vector::BitCastOp>(VectorType::get(count, word),
                                                  value);
  return {getElements(builder, value), size};
}

Value Words::unpack(Type type) const {
  GMEM_ASSERT(!registers.empty(), "there are no bytes to unpack");
  GMEM_ASSERT(getElementBytes(getElementTypeOrSelf(type)),
              "the elements are not of 8, 16, 32 or 64 bits");
  ImplicitLocOpBuilder &builder = registers.front().getBuilder();
  Type element = getElementTypeOrSelf(type);
  unsigned bytes = getElementBytes(element);
  Type integer = builder.getIntegerType(8 * bytes);
  auto vector = dyn_cast<VectorType>(type);
  if (!vector && registers.size() == 1)
    return castElements(builder, registers.front().zext(integer), element);

  auto count = static_cast<int64_t>(registers.size());
  Value value = fromElements(
      builder, VectorType::get(count, registers.front().getType()), registers);
  value = builder.createOrFold<vector::BitCastOp>(
      VectorType::get(count * getRegisterBytes() / bytes, integer), value);
  if (!vector)
    return castElements(builder, getElements(builder, value).front(), element);
  value = resize(builder, value, vector.getNumElements());
  return reshape(builder, castElements(builder, value, element),
                 vector.getShape());
}

unsigned Words::getRegisterBytes() const {
  return getElementBytes(registers.front().getType());
}

Int gmem::funnelRight(Int high, Int low, Int bits) {
  GMEM_ASSERT(high.getType().isInteger(32) && low.getType().isInteger(32),
              "the halves are not i32");
  ImplicitLocOpBuilder &builder = low.getBuilder();
  if (bits.isFalse() || high.isFalse())
    return low >> bits;
  if (low.getConstant() && high.getConstant() && bits.getConstant())
    return (low >> bits) | (high << (bits.like(32) - bits));
  return {builder, LLVM::FshrOp::create(builder, high, low, bits)};
}

Int gmem::funnelLeft(Int high, Int low, Int bits) {
  GMEM_ASSERT(high.getType().isInteger(32) && low.getType().isInteger(32),
              "the halves are not i32");
  ImplicitLocOpBuilder &builder = low.getBuilder();
  if (bits.isFalse() || low.isFalse())
    return high << bits;
  return {builder, LLVM::FshlOp::create(builder, high, low, bits)};
}

Words Words::slice(unsigned offset, unsigned length) const {
  unsigned width = getRegisterBytes();
  GMEM_ASSERT(width == 4 || offset % width == 0,
              "the slice starts inside a 64-bit register");
  auto at = [&](unsigned byte) {
    return byte / width < registers.size() ? registers[byte / width]
                                           : registers.front().like(0);
  };
  Words result{{}, length};
  for (unsigned byte = offset; byte < offset + length; byte += width) {
    Int low = at(byte);
    Int shift = low.like(8 * (byte % width));
    unsigned last = std::min(byte + width, offset + length) - 1;
    result.registers.push_back(last / width == byte / width
                                   ? low >> shift
                                   : funnelRight(at(last), low, shift));
  }
  return result;
}

Words Words::slice(Int offset, unsigned length, unsigned granule,
                   unsigned limit) const {
  GMEM_ASSERT(llvm::isPowerOf2_32(granule) && llvm::isPowerOf2_32(limit),
              "the granule or the limit is not a power of two");
  GMEM_ASSERT(getRegisterBytes() == 4, "the registers are not i32");
  if (std::optional<int64_t> known = offset.getConstant())
    return slice(*known, length);
  // A barrel shifter: one row of selects for each bit of the word offset.
  Words moved = *this;
  unsigned padded = llvm::alignTo(length, 4);
  for (unsigned step = limit / 2; step >= std::max(granule, 4U); step /= 2)
    moved = moved.slice(step, padded + step)
                .onlyIf((offset & step) != 0, moved.slice(0, padded + step));
  if (granule >= std::min(limit, 4U))
    return moved.slice(0, length);
  moved = moved.slice(0, padded + 4);
  Int bits = (offset & 3) * 8;
  Words result{{}, length};
  for (unsigned i = 0; i < padded / 4; ++i)
    result.registers.push_back(
        funnelRight(moved.registers[i + 1], moved.registers[i], bits));
  return result;
}

Words Words::cleaned() const {
  Words result = *this;
  if (unsigned used = size % getRegisterBytes())
    result.registers.back() =
        registers.back() & llvm::maskTrailingOnes<uint32_t>(8 * used);
  return result;
}

void Words::append(const Words &tail) {
  unsigned used = size % tail.getRegisterBytes();
  GMEM_ASSERT(used == 0 || tail.getRegisterBytes() == 4,
              "the tail would start inside a 64-bit register");
  size += tail.size;
  for (Int word : tail.registers) {
    if (used == 0) {
      registers.push_back(word);
      continue;
    }
    registers.back() = registers.back() | (word << (8 * used));
    if (4 * registers.size() < size)
      registers.push_back(word >> (32 - 8 * used));
  }
}

Words Words::filledFrom(Int count, const Words &fill) const {
  GMEM_ASSERT(fill.registers.size() >= registers.size(),
              "the fill is too short");
  Words result = *this;
  for (auto [i, word] : llvm::enumerate(result.registers)) {
    // Shifting in 64 bits allows for a whole register of kept bytes.
    Int kept = ((count - 4 * static_cast<int64_t>(i)).clamp(0, 4) * 8).toI64();
    Int filled = (kept.like(-1) << kept).toI32();
    word = (word & ~filled) | (fill.registers[i] & filled);
  }
  return result;
}

Words Words::onlyIf(Int condition, const Words &other) const {
  GMEM_ASSERT(other.registers.size() == registers.size(),
              "the two sides differ in length");
  Words result = *this;
  for (auto [word, otherwise] : llvm::zip(result.registers, other.registers))
    word = condition.select(word, otherwise);
  return result;
}
