//===- Span.cpp - Consecutive bytes of one access -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Span.h"

using namespace mlir;
using namespace mlir::gmem;

Span Span::slice(unsigned offset, unsigned length) const {
  Span part = *this;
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

Words Span::emit(Address at, const Words &data, Int predicate) const {
  ImplicitLocOpBuilder &builder = predicate.getBuilder();
  Words moved = isLoad() && !signExtend ? data.cleaned() : data;
  if (predicate.isFalse())
    return moved;

  Value guard = predicate.isTrue() ? Value() : predicate.get();
  auto registers = llvm::to_vector_of<Value>(moved.registers);
  IntegerAttr offset = builder.getI32IntegerAttr(static_cast<int>(at.offset));
  IntegerAttr bytes = builder.getI32IntegerAttr(static_cast<int>(data.size));
  Hints h = hints;
  if (h.l2 && data.size < 32) {
    h.l2 = nullptr;
    h.policy = narrowPolicy;
  }
  if (!isLoad()) {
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

Words Span::emit(ArrayRef<Piece> pieces,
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

static Words emitElements(const Span &span, Int needed) {
  unsigned bytes = span.elementBytes;
  return span.emit(
      planPieces(span.size(), {0, bytes}, bytes), [&](Piece piece) {
        Int wanted = needed;
        if (!span.count.isNull())
          wanted = wanted & (span.count > piece.offset);
        return span.mask.empty() ? wanted
                                 : wanted & span.mask[piece.offset / bytes];
      });
}

namespace {
/// Moves 8- or 16-bit elements as a head up to the first 4-byte boundary, whole
/// words, and a tail. Funnel shifts make up for the head's length.
class WordMover {
public:
  WordMover(const Span &span, Int needed);
  Words load() const;
  void store() const;

private:
  Words moveHead(const Words &data) const;
  Int moveTail(Int data) const;
  Int moveWord(unsigned i, Int data) const;

  const Span &span;
  Int zero;
  /// The bytes wanted in all, and of them those in the head and in the tail.
  Int count, headBytes, tailBytes;
  /// The bytes up to the boundary, whether wanted or not.
  Int lead;
  Int numWords;
  Address body;
};
} // namespace

WordMover::WordMover(const Span &span, Int needed)
    : span(span), zero(Int::i32(needed.getBuilder(), 0)) {
  Int all = zero.like(span.size());
  count = needed.select(span.count.isNull() ? all : span.count.max(0).min(all),
                        zero);
  lead = span.known.modulus >= 4
             ? zero.like(static_cast<int64_t>(-span.known.residue & 3))
             : -span.address.getLowBits(4) & 3;
  headBytes = lead.isFalse() ? zero : lead.min(count);
  Int rest = count - headBytes;
  numWords = rest >> 2;
  tailBytes = rest & 3;
  body = span.address + lead;
}

Words WordMover::moveHead(const Words &data) const {
  Words head;
  unsigned bytes = span.elementBytes;
  for (unsigned at = 0; at + bytes < 4; at += bytes)
    head.append(
        span.emit(span.address + at, data.slice(at, bytes), headBytes > at));
  return head;
}

Int WordMover::moveTail(Int data) const {
  Address tail = body + numWords * 4;
  Int pair = tailBytes & 2;
  Int moved = span.emit(tail, Words{{data}, 2}, pair != 0).registers[0];
  if (span.elementBytes == 2)
    return moved;
  Words last{{data >> (pair * 8)}, 1};
  last = span.emit(tail + pair, last, (tailBytes & 1) != 0);
  return moved | (last.registers[0] << (pair * 8));
}

Int WordMover::moveWord(unsigned i, Int data) const {
  if (4 * (i + 1) > span.size())
    return data;
  return span.emit(body + 4 * int64_t{i}, Words{{data}, 4}, numWords > i)
      .registers[0];
}

Words WordMover::load() const {
  Int head = moveHead(Words{{zero}, 4}).registers[0];
  Words words = span.words;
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
  Words fill = span.words.cleaned();
  bool isZero =
      llvm::all_of(fill.registers, [](Int word) { return word.isFalse(); });
  return isZero ? words : words.filledFrom(count, fill);
}

void WordMover::store() const {
  moveHead(span.words);
  Int tail;
  Words aligned = span.words.slice(lead, llvm::alignTo(span.size(), 4), 1, 4);
  for (auto [i, word] : llvm::enumerate(aligned.registers)) {
    moveWord(i, word);
    tail = i ? (numWords == static_cast<int64_t>(i)).select(word, tail) : word;
  }
  moveTail(tail);
}

Words gmem::emitNarrow(const Span &span, Int needed) {
  // Head and tail alone take about as many instructions as four elements.
  bool fewElements = span.size() <= 4 * span.elementBytes;
  // A promised alignment means that the address is never looked at.
  bool canFindWords = span.mayTest || span.known.modulus >= 4;
  if (span.elementBytes >= 4 || fewElements || !span.mask.empty() ||
      !canFindWords)
    return emitElements(span, needed);
  WordMover mover(span, needed);
  if (span.isLoad())
    return mover.load();
  mover.store();
  return {};
}
