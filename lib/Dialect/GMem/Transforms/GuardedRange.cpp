//===- GuardedRange.cpp - Consecutive bytes of one access -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file emits the instructions of one range. A whole range at an aligned
// address is one instruction for each of its pieces. Any other takes the
// *narrow path*, which in general is one predicated instruction an element.
//
// That is slow for 8- and 16-bit elements, so longer ranges of those are
// *peeled*, as a vectorized loop is: into a *head* up to the first 4-byte
// boundary, aligned words, and a *tail*.
//
//   14 bytes, 1 byte past a boundary
//
//   memory          . a b c|d e f g|h i j k|l m n .
//   bytes moved       1 1 1 4       4       2   1
//                     head  words           tail
//   registers       a b c d|e f g h|i j k l|m n
//
// The words in memory and those in registers differ by the length of the head,
// so funnel shifts convert between them.
//
//===----------------------------------------------------------------------===//

#include "GuardedRange.h"

#include "gmem/Support/Assert.h"
#include "gmem/Target/Hardware.h"

using namespace mlir;
using namespace mlir::gmem;

GuardedRange GuardedRange::slice(unsigned offset, unsigned length) const {
  GMEM_ASSERT(offset + length <= size(), "the slice ends past the range");
  GMEM_ASSERT(offset % elementBytes == 0 && length % elementBytes == 0,
              "the slice cuts an element");
  GuardedRange part = *this;
  part.address = address + offset;
  part.known = known + offset;
  part.words = words.slice(offset, length);
  if (!count.isNull())
    part.count = count - offset;
  if (!mask.empty())
    part.mask = llvm::to_vector(
        ArrayRef(mask).slice(offset / elementBytes, length / elementBytes));
  return part;
}

/// A word with the same low `bytes`, and perhaps other high ones. ptxas would
/// not see that a narrow store ignores those.
static Value skipMask(Value word, unsigned bytes) {
  auto widened = word.getDefiningOp<arith::ExtUIOp>();
  auto cut =
      widened ? widened.getIn().getDefiningOp<arith::TruncIOp>() : nullptr;
  return cut && cut.getIn().getType() == word.getType() &&
                 cut.getType().getIntOrFloatBitWidth() >= 8 * bytes
             ? cut.getIn()
             : word;
}

Words GuardedRange::emit(Address at, const Words &data, Int predicate) const {
  GMEM_ASSERT(llvm::isPowerOf2_32(data.size) &&
                  data.size <= Hardware::kAccess256Bytes,
              "no instruction has this width");
  GMEM_ASSERT(llvm::isInt<32>(at.offset),
              "the offset does not fit in an instruction");
  ImplicitLocOpBuilder &builder = predicate.getBuilder();
  Words moved = isLoad() && !signExtend ? data.cleaned() : data;
  if (predicate.isFalse())
    return moved;

  Value guard = predicate.isTrue() ? Value() : predicate.get();
  auto registers = llvm::to_vector_of<Value>(moved.registers);
  IntegerAttr offset = builder.getI32IntegerAttr(static_cast<int>(at.offset));
  IntegerAttr bytes = builder.getI32IntegerAttr(static_cast<int>(data.size));
  Hints h = hints;
  if (h.l2 && data.size < Hardware::kAccess256Bytes) {
    h.l2 = nullptr;
    h.policy = narrowPolicy;
  }
  if (!isLoad()) {
    if (data.size < 4)
      registers[0] = skipMask(registers[0], data.size);
    StOp::create(builder, loc, at.base.get(), offset, guard, registers, bytes,
                 h.policy, h.cache, h.readOnly, h.l1, h.l2, h.prefetch, h.order,
                 h.scope);
    return moved;
  }
  auto load = LdOp::create(
      builder, loc, ValueRange(registers).getTypes(), at.base.get(), offset,
      guard, guard ? ValueRange(registers) : ValueRange(), bytes,
      signExtend ? builder.getUnitAttr() : UnitAttr(), h.policy, h.cache,
      h.readOnly, h.l1, h.l2, h.prefetch, h.order, h.scope);
  for (auto [word, result] : llvm::zip(moved.registers, load.getResults()))
    word = Int(builder, result);
  return moved;
}

Words GuardedRange::emit(ArrayRef<Piece> pieces,
                         function_ref<Int(Piece)> getPredicate) const {
  Words result;
  for (Piece piece : pieces) {
    Words moved =
        emit(address + piece.offset, words.slice(piece.offset, piece.bytes),
             getPredicate(piece));
    if (isLoad())
      result.append(moved);
  }
  return result;
}

//===----------------------------------------------------------------------===//
// The narrow path
//===----------------------------------------------------------------------===//

static Words emitElements(const GuardedRange &range, Int needed) {
  unsigned bytes = range.elementBytes;
  return range.emit(
      planPieces(range.size(), {0, bytes}, bytes), [&](Piece piece) {
        Int wanted = needed;
        if (!range.count.isNull())
          wanted = wanted & (range.count > piece.offset);
        return range.mask.empty() ? wanted
                                  : wanted & range.mask[piece.offset / bytes];
      });
}

namespace {
/// Moves a range of 8- or 16-bit elements as a head, words and a tail.
class PeeledAccess {
public:
  PeeledAccess(const GuardedRange &range, Int needed);
  Words load() const;
  void store() const;

private:
  Words moveHead(const Words &data) const;
  Int moveTail(Int data) const;
  Int moveWord(unsigned i, Int data) const;

  const GuardedRange &range;
  Int zero;
  /// The bytes wanted in all, and of them those in the head and in the tail.
  Int count, headBytes, tailBytes;
  /// The bytes up to the boundary, whether wanted or not.
  Int lead;
  Int numWords;
  Address body;
};
} // namespace

PeeledAccess::PeeledAccess(const GuardedRange &range, Int needed)
    : range(range), zero(Int::i32(needed.getBuilder(), 0)) {
  Int all = zero.like(range.size());
  count = needed.select(
      range.count.isNull() ? all : range.count.max(0).min(all), zero);
  lead = range.known.modulus >= 4
             ? zero.like(static_cast<int64_t>(-range.known.residue & 3))
             : -range.address.getLowBits(4) & 3;
  headBytes = lead.isFalse() ? zero : lead.min(count);
  Int rest = count - headBytes;
  numWords = rest >> 2;
  tailBytes = rest & 3;
  body = range.address + lead;
}

Words PeeledAccess::moveHead(const Words &data) const {
  Words head;
  unsigned bytes = range.elementBytes;
  for (unsigned at = 0; at + bytes < 4; at += bytes)
    head.append(
        range.emit(range.address + at, data.slice(at, bytes), headBytes > at));
  return head;
}

Int PeeledAccess::moveTail(Int data) const {
  Address tail = body + numWords * 4;
  Int pair = tailBytes & 2;
  Int moved = range.emit(tail, Words{{data}, 2}, pair != 0).registers[0];
  if (range.elementBytes == 2)
    return moved;
  Words last{{data >> (pair * 8)}, 1};
  last = range.emit(tail + pair, last, (tailBytes & 1) != 0);
  return moved | (last.registers[0] << (pair * 8));
}

Int PeeledAccess::moveWord(unsigned i, Int data) const {
  if (4 * (i + 1) > range.size())
    return data;
  return range.emit(body + 4 * int64_t{i}, Words{{data}, 4}, numWords > i)
      .registers[0];
}

Words PeeledAccess::load() const {
  Int head = moveHead(Words{{zero}, 4}).registers[0];
  Words words = range.words;
  for (auto [i, word] : llvm::enumerate(words.registers))
    word = moveWord(i, zero);
  Int tail = moveTail(zero);

  Int previous = zero;
  for (auto [i, word] : llvm::enumerate(words.registers)) {
    Int aligned = (numWords == static_cast<int64_t>(i)).select(tail, word);
    word = funnelLeft(aligned, previous, lead * 8);
    previous = aligned;
  }
  words.registers[0] = words.registers[0] | head;
  Words fill = range.words.cleaned();
  bool isZero =
      llvm::all_of(fill.registers, [](Int word) { return word.isFalse(); });
  return isZero ? words : words.filledFrom(count, fill);
}

void PeeledAccess::store() const {
  moveHead(range.words);
  Int tail;
  Words aligned = range.words.slice(lead, llvm::alignTo(range.size(), 4), 1, 4);
  for (auto [i, word] : llvm::enumerate(aligned.registers)) {
    moveWord(i, word);
    tail = i ? (numWords == static_cast<int64_t>(i)).select(word, tail) : word;
  }
  moveTail(tail);
}

Words gmem::emitNarrow(const GuardedRange &range, Int needed) {
  // Head and tail alone take about as many instructions as four elements. With
  // their arithmetic they take as many as eight, which matters if all lanes of
  // a warp come this way.
  bool isAlwaysNarrow =
      range.laneAlignment == range.elementBytes && !range.count.isNull();
  bool fewElements =
      range.size() <= (isAlwaysNarrow ? 8 : 4) * range.elementBytes;
  // A promised alignment means that the address is never looked at.
  bool canFindWords = range.mayTest || range.known.modulus >= 4;
  if (range.elementBytes >= 4 || fewElements || !range.mask.empty() ||
      !canFindWords)
    return emitElements(range, needed);
  PeeledAccess peeled(range, needed);
  if (range.isLoad())
    return peeled.load();
  peeled.store();
  return {};
}
