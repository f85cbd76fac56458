//===- Dispatch.cpp - Run-time choice of width ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

//
// Spans whose addresses are congruent share one test, and all their wide loads
// are issued before any result is needed:
//
//   if (aligned to 16)     { each whole span, 16 bytes at a time }
//   else if (aligned to 8) { each whole span, 8 bytes at a time }
//   if (any span is left)  { each ragged or misaligned span, narrowly }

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
  return collect([&](size_t i) { return spans[i]->words.cleaned(); });
}

void Batch::emit() {
  ImplicitLocOpBuilder &builder = spans.front()->condition.getBuilder();
  builder.setLoc(spans.front()->loc);
  if (dispatch.tests.empty() && !dispatch.splitsRest) {
    for (Span *span : spans)
      span->words = emitNarrow(*span, span->condition);
    return;
  }

  Int served = dispatch.splitsRest ? Int::i1(builder, true)
                                   : isAligned(dispatch.tests.back());
  SmallVector<Int> left;
  Int anyLeft = Int::i1(builder, false);
  for (const Span *span : spans) {
    Int all = Int::i1(builder, true);
    Int some = span->condition;
    if (!span->count.isNull()) {
      all = span->count >= span->size();
      some = some & (span->count > 0);
    }
    for (Int bit : span->mask)
      all = all & bit;
    whole.push_back(span->condition & all);
    left.push_back(some & ~(all & served));
    anyLeft = anyLeft | left.back();
  }

  SmallVector<Int> registers = emitWide(dispatch.tests);
  SmallVector<Words> wide = split(registers);
  registers = buildIf(
      anyLeft,
      [&] {
        // Narrow loads go into registers of their own: tied to the wide ones,
        // they could not start before those had arrived.
        bool alone = spans.size() == 1;
        return collect([&](size_t i) {
          Int needed = alone ? Int::i1(builder, true) : left[i];
          return emitNarrow(*spans[i], needed).onlyIf(needed, wide[i]);
        });
      },
      [&] { return registers; });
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
