//===- AccessLowering.cpp - From an op to its ranges and back -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A *run* is the consecutive elements at one address: a load or store has one,
// and a gather or scatter has one for each offset. This file cuts the runs of
// an op into ranges (see GuardedRange.h), and afterwards puts the result of a
// load together from them.
//
// If the guards are known only at run time, a range is as long as the widest
// instruction. At most one range then holds the end of `valid`, and the others
// move at full width or not at all:
//
//   12 x f32, valid = 6     x x x x|x x . .|. . . .
//                           whole   ragged  empty
//
// If the guards are constants, each range is wholly on or wholly off:
//
//   mask                    1 1 1 1|0 0|1 1
//
//===----------------------------------------------------------------------===//

#include "AccessLowering.h"

#include "gmem/Analysis/AlignmentAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;

LogicalResult gmem::fitHintsToChip(AccessOpInterface op, const Chip &chip) {
  auto lacks = [&](Feature feature, StringRef hint) {
    if (chip.has(feature))
      return false;
    emitWarning(op.getLoc())
        << hint << " is dropped: " << chip.getName() << " lacks it, and "
        << Chip::firstWith(feature).getName() << " has it";
    return true;
  };
  if (auto prefetch = dyn_cast<PrefetchOp>(*op)) {
    if (prefetch.getL2() && lacks(Feature::L2Policy, "the L2 priority"))
      prefetch.removeL2Attr();
    return success();
  }

  auto hinted = cast<HintedOpInterface>(*op);
  Hints hints = hinted.getHints();
  if (hints.l2 && lacks(Feature::L2Policy, "the L2 priority"))
    hints.l2 = nullptr;
  if (hints.policy && lacks(Feature::L2Policy, "the L2 policy"))
    hints.policy = nullptr;
  if (hints.prefetch && hints.prefetch.getInt() == 256 &&
      lacks(Feature::PrefetchSize256, "prefetch size 256"))
    hints.prefetch = nullptr;
  hinted.setHints(hints);
  if (hints.scope && hints.scope.getValue() == Scope::Cluster &&
      !chip.has(Feature::ClusterScope))
    return requireFeature(op, Feature::ClusterScope);
  return success();
}

namespace {
/// The guards of one run, in the form that GuardedRange has them.
struct RunGuards {
  Int condition;
  Int count;
  SmallVector<Int> mask;
};
} // namespace

static SmallVector<RunGuards> getRunGuards(ImplicitLocOpBuilder &builder,
                                           AccessOpInterface op) {
  RunGuards guards{op.getCondition() ? Int(builder, op.getCondition())
                                     : Int::i1(builder, true),
                   {},
                   {}};
  if (op.getMask())
    guards.mask = getElements(builder, op.getMask());
  Int valid;
  if (op.getValid())
    valid = Int(builder, op.getValid());

  if (op.getRunOffsets() || op.getLength() == 1) {
    SmallVector<RunGuards> runs;
    for (int64_t i = 0; i < op.getLength(); ++i) {
      Int on =
          op.getMask() ? guards.condition & guards.mask[i] : guards.condition;
      runs.push_back({op.getValid() ? on & (valid > i) : on, {}, {}});
    }
    return runs;
  }
  if (op.getValid())
    guards.count =
        valid.clamp(0, op.getLength()).toI32() * op.getElementBytes();
  return {guards};
}

unsigned gmem::getLaneAlignment(AccessOpInterface op) {
  auto step = op->getAttrOfType<IntegerAttr>(GMemDialect::kLaneStepAttrName);
  if (!step && !op->hasAttr(GMemDialect::kRaisedAttrName))
    return 0;
  if (staysNarrow(op))
    return op.getElementBytes();
  return getLaneAlignment(op.getRunLength() * op.getElementBytes(),
                          op.getElementBytes(),
                          step ? step.getValue().trySExtValue() : std::nullopt);
}

void gmem::emitPrefetch(ImplicitLocOpBuilder &builder, PrefetchOp op,
                        ArrayRef<Address> runs) {
  auto emit = [&](Address at, Int predicate) {
    if (predicate.isFalse())
      return;
    auto to = [&](CacheLevel level, PriorityAttr priority) {
      auto instruction = PfOp::create(
          builder, at.base.get(), at.offset,
          predicate.isTrue() ? Value() : predicate.get(), level, priority);
      if (Attribute sector = op->getAttr(GMemDialect::kSectorAttrName))
        instruction->setAttr(GMemDialect::kSectorAttrName, sector);
    };
    if (op.getL2() || op.getLevel() == CacheLevel::L2)
      to(CacheLevel::L2, op.getL2Attr());
    if (op.getLevel() == CacheLevel::L1)
      to(CacheLevel::L1, nullptr);
  };

  // Caches fill by sectors, so ask for one element of each.
  AccessOpInterface access = op;
  int64_t bytes = access.getElementBytes();
  int64_t size = access.getRunLength() * bytes;
  bool startsSector =
      getKnownAddress(access).getAlignment() >=
      std::min<uint64_t>(Chip::kSectorBytes, llvm::PowerOf2Ceil(size));
  for (auto [run, guards] : llvm::zip(runs, getRunGuards(builder, access))) {
    Int count = guards.count.isNull() ? Int::i32(builder, size) : guards.count;
    bool masked = !guards.mask.empty();
    for (int64_t at = 0; at < size; at += masked ? bytes : Chip::kSectorBytes) {
      Int wanted = guards.condition & (count > at);
      emit(run + at, masked ? wanted & guards.mask[at / bytes] : wanted);
    }
    if (masked || startsSector)
      continue;
    Address end = guards.count.isNull() ? run + size : run + count;
    emit(end + -bytes, guards.condition & (count > 0));
  }
}

/// The users that extend the elements of an 8- or 16-bit load to 32 bits or
/// more. An instruction that loads one element does that for free.
template <typename Extend>
static SmallVector<Operation *> getExtensions(AccessOpInterface op) {
  SmallVector<Operation *> users;
  if (op.isRead() && op.getRunLength() == 1 && op.getElementBytes() < 4)
    for (Operation *user : op->getUsers())
      if (isa<Extend>(user) &&
          getElementTypeOrSelf(user->getResult(0)).getIntOrFloatBitWidth() >=
              32)
        users.push_back(user);
  return users;
}

AccessLowering::AccessLowering(ImplicitLocOpBuilder &builder,
                               AccessOpInterface op, ArrayRef<Address> runs,
                               unsigned maxBytes)
    : builder(builder), op(op) {
  bool isLoad = op.isRead();
  unsigned bytes = op.getElementBytes();
  unsigned runBytes = op.getRunLength() * bytes;
  Value data =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case<LoadOp, GatherOp>([](auto o) { return o.getFill(); })
          .Case<StoreOp, ScatterOp>([](auto o) { return o.getValue(); });
  // A 64-bit element stays in one register, so that it moves atomically.
  unsigned registerBytes = std::max(bytes, 4U);
  Words words =
      data ? Words::pack(builder, data, registerBytes)
           : Words::zeros(builder, runs.size() * runBytes, registerBytes);

  Hints hints = cast<HintedOpInterface>(*op).getHints();
  Value narrowPolicy;
  if (hints.l2)
    narrowPolicy = PolicyOp::create(builder, builder.getI64Type(), hints.l2,
                                    PriorityAttr(), FloatAttr());
  bool signExtend = !getExtensions<arith::ExtSIOp>(op).empty();

  for (auto [i, guards] : llvm::enumerate(getRunGuards(builder, op))) {
    Words part = words.slice(i * runBytes, runBytes);
    if (signExtend)
      part.registers[0] =
          part.registers[0].sext(builder.getIntegerType(8 * bytes)).toI32();
    addRun({op.getLoc(), isLoad ? Direction::Load : Direction::Store, hints,
            narrowPolicy, bytes, signExtend, runs[i], getKnownAddress(op),
            /*mayTest=*/!op.getAlignment(), guards.condition, guards.count,
            guards.mask, part, getLaneAlignment(op)},
           maxBytes);
  }
}

void AccessLowering::addRun(const GuardedRange &run, unsigned maxBytes) {
  unsigned bytes = run.elementBytes;
  bool knownCount = run.count.isNull() || run.count.getConstant();
  if (!knownCount ||
      !llvm::all_of(run.mask, [](Int bit) { return bit.getConstant(); })) {
    // Each range gets its own test of the guards, so only a ragged one takes
    // the narrow path.
    unsigned widest =
        run.mayTest && run.known.residue == 0
            ? maxBytes
            : std::clamp<uint64_t>(run.known.modulus, Chip::kAccess128Bytes,
                                   maxBytes);
    for (unsigned at = 0; at < run.size(); at += ranges.back().size()) {
      unsigned room = widest - (run.known + at).residue % widest;
      ranges.push_back(run.slice(at, std::min(room, run.size() - at)));
    }
    return;
  }

  // Constant guards cut the run into parts that are wholly on or off.
  int64_t count = run.count.isNull() ? run.size() : *run.count.getConstant();
  auto isOn = [&](unsigned at) {
    return at < count && (run.mask.empty() || run.mask[at / bytes].isTrue());
  };
  for (unsigned start = 0, end = 0; start < run.size(); start = end) {
    while (end < run.size() && isOn(end) == isOn(start))
      end += bytes;
    GuardedRange &part = ranges.emplace_back(run.slice(start, end - start));
    part.count = {};
    part.mask.clear();
    if (!isOn(start))
      part.condition = Int::i1(builder, false);
  }
}

void AccessLowering::getRanges(SmallVectorImpl<GuardedRange *> &all) {
  for (GuardedRange &range : ranges) {
    if (!range.condition.isFalse())
      all.push_back(&range);
    else if (!range.signExtend)
      range.words = range.words.cleaned();
  }
}

void AccessLowering::replaceExtensions() {
  bool isSigned = ranges.front().signExtend;
  for (Operation *user : isSigned ? getExtensions<arith::ExtSIOp>(op)
                                  : getExtensions<arith::ExtUIOp>(op)) {
    Type type = user->getResult(0).getType();
    Type element = getElementTypeOrSelf(type);
    auto elements = llvm::map_to_vector(ranges, [&](const GuardedRange &range) {
      Int word = range.words.registers[0];
      return isSigned ? word.sext(element) : word.zext(element);
    });
    user->getResult(0).replaceAllUsesWith(
        fromElements(builder, type, elements));
  }
}

void AccessLowering::finish() {
  builder.setLoc(op.getLoc());
  if (op.isRead()) {
    replaceExtensions();
    Words result;
    for (const GuardedRange &range : ranges)
      result.append(range.signExtend ? range.words.cleaned() : range.words);
    op->getResult(0).replaceAllUsesWith(result.unpack(op.getValueType()));
  }
  op->erase();
}
