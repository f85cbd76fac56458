//===- Dispatch.cpp - Run-time choice of width ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Spans whose addresses are congruent share one test, and all their wide loads
// are issued before any result is needed:
//
//   if (aligned to 16)     { each whole span, 16 bytes at a time }
//   else if (aligned to 8) { each whole span, 8 bytes at a time }
//   else                   { each span, narrowly }
//   if (any span is left)  { each ragged span at an aligned address, narrowly }

#include "Span.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
class Batch {
public:
  Batch(Span *first, unsigned maxBytes)
      : spans{first}, maxBytes(maxBytes), dispatch(plan(*first)) {}

  /// Adds `span` if this batch's tests say as much about its address.
  bool tryAdd(Span *span);
  void emit();

private:
  Dispatch plan(const Span &span) const {
    return planDispatch(
        {span.size(), span.elementBytes, span.known, span.mayTest, maxBytes});
  }
  Int isAligned(unsigned bytes) const {
    return spans.front()->address.getLowBits(bytes) == 0;
  }
  SmallVector<Int> emitWide(ArrayRef<unsigned> tests);
  SmallVector<Int> emitRagged(ArrayRef<Int> wide);

  /// The registers of all loads in one list, after `move` ran on each span.
  SmallVector<Int> collect(function_ref<Words(size_t)> move) const;
  /// The inverse of `collect`.
  SmallVector<Words> split(ArrayRef<Int> registers) const;

  SmallVector<Span *> spans;
  /// For each span, whether all of it is wanted.
  SmallVector<Int> whole;
  unsigned maxBytes;
  Dispatch dispatch;
};
} // namespace

bool Batch::tryAdd(Span *span) {
  const Span &first = *spans.front();
  Dispatch own = plan(*span);
  int64_t tested = own.tests.empty() ? 1 : own.tests.front();
  if (span->address.base.get() != first.address.base.get() ||
      own.tests != dispatch.tests || own.splitsRest != dispatch.splitsRest ||
      (span->address.offset - first.address.offset) % tested != 0)
    return false;
  spans.push_back(span);
  return true;
}

SmallVector<Int> Batch::collect(function_ref<Words(size_t)> move) const {
  SmallVector<Int> registers;
  for (auto [i, span] : llvm::enumerate(spans)) {
    Words moved = move(i);
    if (span->isLoad())
      llvm::append_range(registers, moved.registers);
  }
  return registers;
}

SmallVector<Words> Batch::split(ArrayRef<Int> registers) const {
  SmallVector<Words> parts;
  for (const Span *span : spans) {
    size_t count = span->isLoad() ? span->words.registers.size() : 0;
    parts.push_back(
        {llvm::to_vector(registers.take_front(count)), span->size()});
    registers = registers.drop_front(count);
  }
  return parts;
}

SmallVector<Int> Batch::emitWide(ArrayRef<unsigned> tests) {
  auto emitAll = [&](unsigned tested) {
    return collect([&](size_t i) {
      const Span &span = *spans[i];
      Congruence address = tested ? Congruence{0, tested} : span.known;
      return span.emit(planPieces(span.size(), address, maxBytes),
                       [&](Piece) { return whole[i]; });
    });
  };
  if (!tests.empty())
    return buildIf(
        isAligned(tests.front()), [&] { return emitAll(tests.front()); },
        [&] { return emitWide(tests.drop_front()); });
  if (dispatch.splitsRest)
    return emitAll(0);
  return collect(
      [&](size_t i) { return emitNarrow(*spans[i], spans[i]->condition); });
}

SmallVector<Int> Batch::emitRagged(ArrayRef<Int> wide) {
  ImplicitLocOpBuilder &builder = spans.front()->condition.getBuilder();
  Int yes = Int::i1(builder, true);
  Int served = dispatch.splitsRest ? yes : isAligned(dispatch.tests.back());
  auto move = [&](size_t i, Int needed) {
    Span span = *spans[i];
    if (!dispatch.splitsRest)
      span.known = {0, dispatch.tests.back()};
    return emitNarrow(span, needed);
  };
  SmallVector<Int> left;
  Int anyLeft = ~yes;
  for (auto [span, isWhole] : llvm::zip(spans, whole)) {
    Int some = span->count.isNull() ? yes : span->count > 0;
    bool canBeRagged = !span->count.isNull() || !span->mask.empty();
    left.push_back(canBeRagged ? served & span->condition & some & ~isWhole
                               : ~yes);
    anyLeft = anyLeft | left.back();
  }

  if (!spans.front()->isLoad()) {
    // A sector's last elements cost least if they follow the rest at once.
    for (size_t i = 0; i < spans.size(); ++i) {
      if (spans[i]->elementBytes >= 4 && !left[i].isFalse())
        move(i, left[i]);
      else
        buildIf(left[i], [&] { move(i, yes); });
    }
    return {};
  }
  // Narrow loads go into registers of their own: tied to the wide ones, they
  // could not start before those had arrived.
  SmallVector<Words> before = split(wide);
  return buildIf(
      anyLeft,
      [&] {
        return collect([&](size_t i) {
          Int needed = spans.size() == 1 ? yes : left[i];
          return move(i, needed).onlyIf(needed, before[i]);
        });
      },
      [&] { return llvm::to_vector(wide); });
}

void Batch::emit() {
  spans.front()->condition.getBuilder().setLoc(spans.front()->loc);
  for (const Span *span : spans) {
    Int all = span->condition;
    if (!span->count.isNull())
      all = all & (span->count >= span->size());
    for (Int bit : span->mask)
      all = all & bit;
    whole.push_back(all);
  }
  SmallVector<Int> registers = emitWide(dispatch.tests);
  if (!dispatch.tests.empty() || dispatch.splitsRest)
    registers = emitRagged(registers);
  for (auto [span, words] : llvm::zip(spans, split(registers)))
    span->words = words;
}

void gmem::emitSpans(ArrayRef<Span *> spans, unsigned maxBytes) {
  // Looking further back would make a long gather quadratic.
  constexpr size_t kLookBack = 8;
  SmallVector<Batch, 0> batches;
  for (Span *span : spans) {
    size_t reach = span->isLoad() && !span->hints.order ? kLookBack : 1;
    if (llvm::none_of(MutableArrayRef(batches).take_back(reach),
                      [&](Batch &batch) { return batch.tryAdd(span); }))
      batches.emplace_back(span, maxBytes);
  }
  for (Batch &batch : batches)
    batch.emit();
}
