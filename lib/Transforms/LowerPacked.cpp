//===- LowerPacked.cpp - Arithmetic on the parts of words -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A register has 32 bits, and LLVM gives each byte or 4-bit field one of its
// own. These patterns work on whole words instead. Philox is here too, as it
// works on the halves of 64-bit products.
//
//===----------------------------------------------------------------------===//

#include "LowerArithmetic.h"

#include "Elementwise.h"
#include "gmem/Dialect/GMem/IR/GMemDialect.h"
#include "gmem/Target/Host/EmulatorInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::gmem;

static bool hasWordsOfBytes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && !vector.isScalable() &&
         vector.getElementType().isInteger(8) && vector.getNumElements() >= 4;
}

/// LLVM would unpack the bytes and pack them again. This adds the low seven
/// bits of four bytes in one word, where no carry can cross into the next byte,
/// and then computes the top bits by an exclusive or.
template <typename Op>
static LogicalResult packByteSum(Op op, PatternRewriter &rewriter) {
  if (!hasWordsOfBytes(op.getType()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  gmem::Words sum = gmem::Words::pack(builder, op.getLhs());
  gmem::Words other = gmem::Words::pack(builder, op.getRhs());
  constexpr int64_t kLow = 0x7f7f7f7f;
  for (auto [a, b] : llvm::zip(sum.registers, other.registers)) {
    if (std::is_same_v<Op, arith::AddIOp>)
      a = ((a & kLow) + (b & kLow)) ^ ((a ^ b) & ~kLow);
    else
      a = ((a | ~kLow) - (b & kLow)) ^ ((a ^ ~b) & ~kLow);
  }
  rewriter.replaceOp(op, sum.unpack(op.getType()));
  return success();
}

static SmallVector<Value> getOperands(ValueRange results, unsigned number) {
  return llvm::map_to_vector(results, [&](Value result) {
    return result.getDefiningOp()->getOperand(number);
  });
}

/// Whether `bytes` are the elements of a vector, or one repeated scalar.
static bool areWords(ValueRange bytes) {
  auto split = bytes.front().getDefiningOp<vector::ToElementsOp>();
  return llvm::all_equal(bytes) ||
         (split && llvm::equal(split->getResults(), bytes));
}

/// Whether `bytes` come from such by the same sums and products, up to `depth`
/// deep.
static bool comeFromWords(ValueRange bytes, unsigned depth) {
  Operation *first = bytes.front().getDefiningOp();
  auto isAlike = [&](Value byte) {
    Operation *op = byte.getDefiningOp();
    return op && op->getName() == first->getName() && byte.hasOneUse();
  };
  auto serves = [&](ValueRange operands) {
    return areWords(operands) || comeFromWords(operands, depth - 1);
  };
  return depth &&
         isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(first) &&
         llvm::all_of(bytes, isAlike) && serves(getOperands(bytes, 0)) &&
         serves(getOperands(bytes, 1));
}

/// Between merged accesses, a kernel still computes one byte at a time. As one
/// vector op, that is left to the patterns for words.
static LogicalResult joinBytes(vector::FromElementsOp op,
                               PatternRewriter &rewriter) {
  constexpr unsigned kMostDepth = 4;
  ValueRange bytes = op.getElements();
  if (!hasWordsOfBytes(op.getType()) || !comeFromWords(bytes, kMostDepth))
    return failure();
  Operation *first = bytes.front().getDefiningOp();
  OperationState joined(first->getLoc(), first->getName());
  for (unsigned number : {0, 1})
    joined.addOperands(rewriter.createOrFold<vector::FromElementsOp>(
        op.getLoc(), op.getType(), getOperands(bytes, number)));
  joined.addTypes(op.getType());
  rewriter.replaceOp(op, rewriter.create(joined));
  return success();
}

/// A bf16 is the high half of an f32. LLVM would move the second of a pair to
/// the low half of a register, and back.
static LogicalResult widenPairs(arith::ExtFOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast<VectorType>(op.getIn().getType());
  if (!type || type.isScalable() || type.getRank() != 1 ||
      !type.getElementType().isBF16() || type.getNumElements() % 2 ||
      !getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Words wide{{}, static_cast<unsigned>(4 * type.getNumElements())};
  for (Int pair : Words::pack(builder, op.getIn()).registers)
    wide.registers.append({pair << 16, pair & -0x10000});
  rewriter.replaceOp(op, wide.unpack(op.getType()));
  return success();
}

namespace {
/// A vector of bytes, and whether they have signs.
struct Bytes {
  Value value;
  bool isSigned;
};
} // namespace

/// The bytes that `value` was extended from.
static std::optional<Bytes> findBytes(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) ||
      !getElementTypeOrSelf(op->getOperand(0)).isInteger(8))
    return std::nullopt;
  return Bytes{op->getOperand(0), isa<arith::ExtSIOp>(op)};
}

/// A sum in i32 of the products of bytes takes a `dp4a` for each four.
static LogicalResult packDotProduct(vector::ReductionOp op,
                                    PatternRewriter &rewriter) {
  auto product = op.getVector().getDefiningOp<arith::MulIOp>();
  if (op.getKind() != vector::CombiningKind::ADD ||
      !op.getType().isInteger(32) || !product || op.isMasked() ||
      op.getSourceVectorType().isScalable())
    return failure();
  std::optional<Bytes> lhs = findBytes(product.getLhs());
  std::optional<Bytes> rhs = findBytes(product.getRhs());
  if (!lhs || !rhs)
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Words first = Words::pack(b, lhs->value).cleaned();
  Words second = Words::pack(b, rhs->value);
  Value sum = op.getAcc() ? op.getAcc() : Int::i32(b, 0).get();
  for (auto [x, y] : llvm::zip(first.registers, second.registers))
    sum = callIntrinsic(b,
                        emulator::kDotBytes + (lhs->isSigned ? ".s" : ".u") +
                            (rhs->isSigned ? ".s" : ".u"),
                        sum.getType(), {x.get(), y.get(), sum});
  rewriter.replaceOp(op, sum);
  return success();
}

/// Each hexadecimal digit of `picks` names a byte of `high:low`.
static Int permuteBytes(Int low, Int high, int picks) {
  return callIntrinsic(low.getBuilder(), emulator::kPermuteBytes, low.getType(),
                       {low.get(), high.get(), low.like(picks).get()});
}

/// A dot product with all bytes but one masked off gives that one's product.
static LogicalResult packByteProduct(arith::MulIOp op,
                                     PatternRewriter &rewriter) {
  if (!hasWordsOfBytes(op.getType()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Words product = Words::pack(builder, op.getLhs());
  Words other = Words::pack(builder, op.getRhs());
  for (auto [a, b] : llvm::zip(product.registers, other.registers)) {
    auto multiply = [&, a = a, b = b](int byte) {
      return Int(builder,
                 callIntrinsic(builder, emulator::kDotBytes + ".u.u",
                               a.getType(),
                               {(a & (int64_t{0xff} << 8 * byte)).get(),
                                b.get(), a.like(0).get()}));
    };
    Int low = a * b;
    low = permuteBytes(low, multiply(1), 0x40);
    Int high = multiply(2);
    high = permuteBytes(high, multiply(3), 0x40);
    a = permuteBytes(low, high, 0x5410);
  }
  rewriter.replaceOp(op, product.unpack(op.getType()));
  return success();
}

/// Converts 4-bit fields to floats with no conversion instruction. A field is
/// put into the mantissa of a power of two, which is then subtracted:
///
///   f16     0 11001 000000nnnn   =  1024 + n
template <typename Op>
static LogicalResult unpackFields(Op op, PatternRewriter &rewriter) {
  constexpr bool kIsSigned = std::is_same_v<Op, arith::SIToFPOp>;
  auto fields = op.getIn().template getDefiningOp<vector::BitCastOp>();
  auto element = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  if (!fields || !getElementTypeOrSelf(op.getIn()).isInteger(4) ||
      !getElementBytes(fields.getSourceVectorType().getElementType()) ||
      fields.getSourceVectorType().isScalable() ||
      !isa<Float32Type, Float16Type, BFloat16Type>(element))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  int last = static_cast<int>(element.getFPMantissaWidth()) - 1;
  SmallVector<Int> floats;
  // ptxas has no single instruction that masks a field and adds an exponent, if
  // both are constants. So all fields are masked at once, and bytes are picked.
  // The exponent comes first, or ptxas would load each pick into a register.
  auto convert = [&](Int bytes, int picks, Type type, int power) {
    Int one = bytes.like(FloatAttr::get(element, std::ldexp(1.0, power))
                             .getValue()
                             .bitcastToAPInt()
                             .getSExtValue());
    Value biased = Words{{permuteBytes(one, bytes, picks)}, 4}.unpack(type);
    Value bias = getSplat(b, type, std::ldexp(1.0, power) + 8 * kIsSigned);
    llvm::append_range(floats,
                       getElements(b, arith::SubFOp::create(b, biased, bias)));
  };
  for (Int word : Words::pack(b, fields.getSource()).registers) {
    // A signed field is 8 less than the unsigned one with its top bit flipped.
    if (kIsSigned)
      word = word ^ 0x88888888;
    Int low = word & 0x0f0f0f0f;
    if (element.isF32()) {
      // An f32 has room for a high field where it lies.
      for (int i = 0; i < 4; ++i) {
        convert(low, 0x3214 + i, element, last);
        convert(word & 0xf0f0f0f0, 0x3214 + i, element, last - 4);
      }
      continue;
    }
    for (int inOrder : {0x5140, 0x7362}) {
      Int four = permuteBytes(low, (word >> 4) & 0x0f0f0f0f, inOrder);
      for (int picks : {0x1514, 0x1716})
        convert(four, picks, VectorType::get(2, element), last);
    }
  }
  floats.truncate(countElements(op.getType()));
  rewriter.replaceOp(op, fromElements(b, op.getType(), floats));
  return success();
}

static LogicalResult expandPhilox(PhiloxOp op, PatternRewriter &rewriter) {
  static constexpr int64_t kFactors[] = {0xD2511F53, 0xCD9E8D57};
  static constexpr int64_t kKeySteps[] = {0x9E3779B9, 0xBB67AE85};
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Int> key = getElements(b, op.getKey());
  SmallVector<Int> state = getElements(b, op.getCounter());
  for (uint64_t round = 0; round < op.getRounds(); ++round) {
    Int first = state[0].zext(b.getI64Type()) * kFactors[0];
    Int second = state[2].zext(b.getI64Type()) * kFactors[1];
    state = {(second >> 32).toI32() ^ state[1] ^ key[0], second.toI32(),
             (first >> 32).toI32() ^ state[3] ^ key[1], first.toI32()};
    for (auto [word, step] : llvm::zip(key, kKeySteps))
      word = word + step;
  }
  rewriter.replaceOp(op, fromElements(b, op.getType(), state));
  return success();
}

void gmem::populatePackedPatterns(RewritePatternSet &patterns) {
  patterns.add(packByteSum<arith::AddIOp>)
      .add(packByteSum<arith::SubIOp>)
      .add(packByteProduct)
      .add(joinBytes)
      .add(widenPairs)
      .add(packDotProduct)
      .add(unpackFields<arith::SIToFPOp>)
      .add(unpackFields<arith::UIToFPOp>)
      .add(expandPhilox);
}
