//===- Dispatch.cpp - Run-time choice of width ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A wide instruction needs an aligned address, and all of its elements wanted.
// Where the compiler cannot prove those, the kernel tests for them.
//
// Ranges whose addresses differ by a multiple of the widest tested alignment
// pass or fail together. They form a *dispatch group*, which has one set of
// tests, so that all its wide loads are issued before any result is needed:
//
//   if (aligned to 16)     { each whole range, 16 bytes at a time }
//   else if (aligned to 8) { each whole range, 8 bytes at a time }
//   else                   { each range, by the narrow path }
//   if (any range is left) { each ragged range at an aligned address,
//                            by the narrow path }
//
// GuardedRange.h defines whole, ragged and the narrow path. A raised load that
// cannot be ragged has a cheaper last path, in ShiftedLoad.cpp.
//
//===----------------------------------------------------------------------===//

#include "GuardedRange.h"

#include "gmem/Support/Assert.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
class DispatchGroup {
public:
  DispatchGroup(GuardedRange *first, unsigned maxBytes)
      : ranges{first}, maxBytes(maxBytes), dispatch(plan(*first)) {}

  /// Adds `range` if it needs the same tests as this group, and they have the
  /// same outcome for its address.
  bool tryAdd(GuardedRange *range);
  void emit();
  /// Builds what waits for the loads, if `emit` has left that.
  void finish();

private:
  Dispatch plan(const GuardedRange &range) const {
    Dispatch own = planDispatch({range.size(), range.elementBytes, range.known,
                                 range.mayTest, maxBytes, range.laneAlignment});
    if (!isShiftedLoad(range))
      return own;
    // Each further test delays the loads of all that fail it.
    own.tests.truncate(!own.tests.empty() && own.tests.front() > 4);
    own.tests.push_back(4);
    return own;
  }
  /// The registers that `range` has while it is dispatched.
  static size_t countRegisters(const GuardedRange &range) {
    if (!range.isLoad())
      return 0;
    return range.words.registers.size() +
           (isShiftedLoad(range) ? countEndRegisters(range) : 0);
  }
  /// Whether `range` is a long, whole load of words. One that fails the test
  /// for 8 bytes is 4 past a multiple of 8, and so has pairs between its ends.
  bool isBetweenPairs(const GuardedRange &range) const {
    constexpr unsigned kLongBytes = 32;
    return range.isLoad() && range.elementBytes == 4 &&
           range.size() >= kLongBytes && range.count.isNull() &&
           range.mask.empty() && llvm::is_contained(dispatch.tests, 8);
  }
  Int isAligned(unsigned bytes) const {
    return ranges.front()->address.getLowBits(bytes) == 0;
  }
  SmallVector<Int> emitUnderCondition();
  SmallVector<Int> emitWide(ArrayRef<unsigned> tests);
  SmallVector<Int> emitRagged(ArrayRef<Int> wide);

  /// The registers of all loads in one list, after `move` ran on each range.
  SmallVector<Int> collect(function_ref<Words(size_t)> move) const;
  /// The inverse of `collect`.
  SmallVector<Words> split(ArrayRef<Int> registers) const;

  SmallVector<GuardedRange *> ranges;
  /// For each range, whether all of it is wanted.
  SmallVector<Int> whole;
  /// For shifted loads, what each has issued.
  SmallVector<Words> issued;
  unsigned maxBytes;
  Dispatch dispatch;
};
} // namespace

bool DispatchGroup::tryAdd(GuardedRange *range) {
  const GuardedRange &first = *ranges.front();
  Dispatch own = plan(*range);
  int64_t tested = own.tests.empty() ? 1 : own.tests.front();
  if (range->address.base.get() != first.address.base.get() ||
      isShiftedLoad(*range) != isShiftedLoad(first) ||
      own.tests != dispatch.tests || own.splitsRest != dispatch.splitsRest ||
      (range->address.offset - first.address.offset) % tested != 0)
    return false;
  ranges.push_back(range);
  return true;
}

SmallVector<Int>
DispatchGroup::collect(function_ref<Words(size_t)> move) const {
  SmallVector<Int> registers;
  for (auto [i, range] : llvm::enumerate(ranges)) {
    Words moved = move(i);
    if (moved.registers.size() < countRegisters(*range))
      moved.registers.resize(countRegisters(*range),
                             moved.registers.front().like(0));
    if (range->isLoad())
      llvm::append_range(registers, moved.registers);
  }
  return registers;
}

SmallVector<Words> DispatchGroup::split(ArrayRef<Int> registers) const {
  SmallVector<Words> parts;
  for (const GuardedRange *range : ranges) {
    size_t count = countRegisters(*range);
    parts.push_back(
        {llvm::to_vector(registers.take_front(count)), range->size()});
    registers = registers.drop_front(count);
  }
  GMEM_ASSERT(registers.empty(), "some registers belong to no range");
  return parts;
}

SmallVector<Int> DispatchGroup::emitWide(ArrayRef<unsigned> tests) {
  auto emitAll = [&](unsigned tested) {
    return collect([&](size_t i) {
      const GuardedRange &range = *ranges[i];
      Congruence address = tested ? Congruence{0, tested} : range.known;
      return range.emit(planPieces(range.size(), address, maxBytes),
                        [&](Piece) { return whole[i]; });
    });
  };
  if (!tests.empty())
    return buildIf(
        isAligned(tests.front()), [&] { return emitAll(tests.front()); },
        [&] { return emitWide(tests.drop_front()); });
  if (dispatch.splitsRest)
    return emitAll(0);
  return collect([&](size_t i) {
    const GuardedRange &range = *ranges[i];
    if (isBetweenPairs(range))
      return range.emit(planPieces(range.size(), {4, 8}, maxBytes),
                        [&](Piece) { return whole[i]; });
    return isShiftedLoad(range) ? issueShiftedLoad(range)
                                : emitNarrow(range, range.condition);
  });
}

/// If raised ranges have one condition and no other guard, a branch round their
/// tests is cheaper than a predicate on each path.
SmallVector<Int> DispatchGroup::emitUnderCondition() {
  Int on = whole.front();
  if (dispatch.tests.empty() ||
      !llvm::all_of(ranges, [&](const GuardedRange *range) {
        return range->laneAlignment && range->count.isNull() &&
               range->mask.empty() && range->condition.get() == on.get();
      }))
    return emitWide(dispatch.tests);
  auto setConditions = [&](Int condition) {
    for (auto [range, isWhole] : llvm::zip(ranges, whole))
      range->condition = isWhole = condition;
  };
  setConditions(on.like(1));
  SmallVector<Int> registers = buildIf(
      on, [&] { return emitWide(dispatch.tests); },
      [&] {
        return collect([&](size_t i) { return ranges[i]->words.cleaned(); });
      });
  setConditions(on);
  return registers;
}

SmallVector<Int> DispatchGroup::emitRagged(ArrayRef<Int> wide) {
  ImplicitLocOpBuilder &builder = ranges.front()->condition.getBuilder();
  Int yes = Int::i1(builder, true);
  Int served = dispatch.splitsRest ? yes : isAligned(dispatch.tests.back());
  auto move = [&](size_t i, Int needed) {
    GuardedRange range = *ranges[i];
    if (!dispatch.splitsRest)
      range.known = {0, dispatch.tests.back()};
    return emitNarrow(range, needed);
  };
  SmallVector<Int> left;
  Int anyLeft = ~yes;
  for (auto [range, isWhole] : llvm::zip(ranges, whole)) {
    Int some = range->count.isNull() ? yes : range->count > 0;
    bool canBeRagged = !range->count.isNull() || !range->mask.empty();
    left.push_back(canBeRagged ? served & range->condition & some & ~isWhole
                               : ~yes);
    anyLeft = anyLeft | left.back();
  }

  if (!ranges.front()->isLoad()) {
    // A ragged range shares a sector with what was just stored, and its stores
    // cost least if they follow at once.
    for (size_t i = 0; i < ranges.size(); ++i) {
      if (ranges[i]->elementBytes >= 4 && !left[i].isFalse())
        move(i, left[i]);
      else
        buildIf(left[i], [&] { move(i, yes); });
    }
    return {};
  }
  // Narrow loads go into registers of their own. If they filled in the
  // registers of the wide loads, they could not start before those had arrived.
  SmallVector<Words> before = split(wide);
  return buildIf(
      anyLeft,
      [&] {
        return collect([&](size_t i) {
          Int needed = ranges.size() == 1 ? yes : left[i];
          return move(i, needed).onlyIf(needed, before[i]);
        });
      },
      [&] { return llvm::to_vector(wide); });
}

void DispatchGroup::emit() {
  ranges.front()->condition.getBuilder().setLoc(ranges.front()->loc);
  for (const GuardedRange *range : ranges) {
    Int all = range->condition;
    if (!range->count.isNull())
      all = all & (range->count >= range->size());
    for (Int bit : range->mask)
      all = all & bit;
    whole.push_back(all);
  }
  SmallVector<Int> registers = emitUnderCondition();
  if (isShiftedLoad(*ranges.front())) {
    issued = split(registers);
    return;
  }
  if (!dispatch.tests.empty() || dispatch.splitsRest)
    registers = emitRagged(registers);
  for (auto [range, words] : llvm::zip(ranges, split(registers)))
    range->words = words;
}

void DispatchGroup::finish() {
  for (auto [range, words] : llvm::zip(ranges, issued))
    range->words = finishShiftedLoad(*range, words);
}

void gmem::emitRanges(ArrayRef<GuardedRange *> ranges, unsigned maxBytes) {
  // Looking further back would make a long gather quadratic.
  constexpr size_t kLookBack = 8;
  SmallVector<DispatchGroup, 0> groups;
  for (GuardedRange *range : ranges) {
    size_t reach = range->isLoad() && !range->hints.order ? kLookBack : 1;
    if (llvm::none_of(
            MutableArrayRef(groups).take_back(reach),
            [&](DispatchGroup &group) { return group.tryAdd(range); }))
      groups.emplace_back(range, maxBytes);
  }
  for (DispatchGroup &group : groups)
    group.emit();
  for (DispatchGroup &group : groups)
    group.finish();
}
