//===- GroupReductions.cpp - Reductions and scans of blocks and clusters --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each warp works on its own values first. The warps are then the *parts* of
// the block. They exchange their totals through shared memory, and every thread
// adds those up in turn. A cluster does the same once more, with blocks as its
// parts.
//
//   warp                      0          1          2
//   its total                 A          B          C
//   before it, for a scan     -          A          A+B
//   the block's total         A+B+C      A+B+C      A+B+C
//
// With `head` or `tail` flags, a segment may span several parts. So each part
// tells the totals of its first and its last segment, and whether they are one:
//
//   parts           |  a a b b  |  b b b b  |  b c c d  |
//   first, last        a     b     b  whole    b     d
//
//===----------------------------------------------------------------------===//

#include "Scratch.h"
#include "SplitGroups.h"
#include "Steps.h"

#include "gmem/Dialect/Warp/Transforms/Combiner.h"
#include "gmem/Support/Addresses.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::warp;

namespace {
/// The combination of some values. It means nothing unless there `isAny`.
struct Partial {
  Int value, isAny;

  Partial onlyIf(Int condition) const { return {value, isAny & condition}; }
  Partial orElse(Int isKept, const Partial &other) const {
    return {isKept.select(value, other.value),
            isKept.select(isAny, other.isAny)};
  }
};

/// What a thread knows of its segment, as far as that lies in its *part*.
struct Segment {
  /// All of it, and the part before this thread's warp.
  Partial total, before;
  /// Whether it reaches the first and the last thread of the part.
  Int reachesFirst, reachesLast;
};

/// What a part tells the others: its first and its last segment, whether those
/// are one, and whether another starts at its first thread or after its last.
struct Summary {
  Partial first, last;
  Int isWhole, starts, ends;
};

class GroupReduction {
public:
  template <typename Op>
  GroupReduction(GroupSplitter &splitter, Op op)
      : splitter(splitter), op(op), builder(splitter.getBuilder(op)),
        block(builder), group(getGroup(op)),
        combiner{op.getKind(), &op.getCombiner()},
        type(op.getValue().getType()),
        isSegmented(op.getHead() || op.getTail()), yes(Int::i1(builder, true)),
        no(Int::i1(builder, false)),
        head(op.getHead() ? Int(builder, op.getHead()) : no),
        tail(op.getTail() ? Int(builder, op.getTail()) : no),
        lane(block.rank % kWarpSize),
        valid(Int::i32(builder, countThreads(op, 0))) {
    if (group.getBlocks() > 1)
      cluster.emplace(builder, group.getBlocks());
    if (op.getValid())
      valid = Int(builder, op.getValid()).clamp(0, countThreads(op, 0)).toI32();
    validInBlock = cluster && op.getValid()
                       ? valid - cluster->ownBlock * block.size
                       : valid;
    validInBlock = validInBlock.min(block.size);
  }

  /// Builds the op for each warp by itself.
  template <typename Op>
  Op buildForWarps();

  /// Takes the total of a warp's segment to that of the group's.
  Segment widen(Value total);

  Partial combine(const Partial &earlier, const Partial &later);
  Value orIdentity(const Partial &partial);

  GroupSplitter &splitter;
  Operation *op;
  ImplicitLocOpBuilder builder;
  ThreadBlock block;
  std::optional<ThreadCluster> cluster;
  GroupAttr group;
  Combiner combiner;
  Type type;
  bool isSegmented;
  Int yes, no, head, tail, lane;
  /// The threads that contribute: of the group, and of this block and warp.
  Int valid, validInBlock, validInWarp;
  /// The lane at which this one's segment starts.
  Int firstLane;

private:
  /// The parts of a block are its warps, and those of a cluster its blocks.
  struct Level {
    bool isCluster;
    unsigned numParts, partSize;
    Int ownPart, isFirstThread, isLastThread, valid;
  };

  /// Shows the warps each other's totals if the block `exchanges` any, and
  /// makes it safe to write to the cluster's other blocks.
  void syncBlock(bool exchanges);
  /// Gives each block the `words` of all, in a buffer. No thread needs a fence.
  Value mail(ArrayRef<Int> words);
  SmallVector<Summary> exchange(const Level &level, const Segment &own);
  Segment merge(const Level &level, const Segment &own);
};
} // namespace

template <typename Op>
Op GroupReduction::buildForWarps() {
  bool isFull = validInBlock.getConstant() == group.getThreads() &&
                group.getThreads() % kWarpSize == 0;
  validInWarp =
      isFull ? lane.like(kWarpSize) : validInBlock - (block.rank - lane);
  Value count = validInWarp.toIndex();
  auto own = cast<Op>(builder.clone(*op));
  own->setLoc(builder.getLoc());
  own->removeAttr(WarpDialect::kGroupAttrName);
  own.getValidMutable().clear();
  if (!isFull)
    own.getValidMutable().assign(count);
  return own;
}

Partial GroupReduction::combine(const Partial &earlier, const Partial &later) {
  if (earlier.isAny.isFalse())
    return later;
  Int hasBoth = earlier.isAny & later.isAny;
  return {combiner.applyIf(hasBoth, earlier.value, later.value,
                           earlier.isAny.select(earlier.value, later.value)),
          earlier.isAny | later.isAny};
}

Value GroupReduction::orIdentity(const Partial &partial) {
  if (!combiner.kind)
    return partial.value;
  return partial.isAny.select(partial.value,
                              combiner.getIdentity(builder, type));
}

/// Whether every thread comes to `op`, and uses its cluster's barrier no
/// sooner.
static bool isFirstToMeet(Operation *op) {
  return isa<FunctionOpInterface>(op->getParentOp()) &&
         !op->getBlock()
              ->walk(op->getBlock()->begin(), op->getIterator(),
                     [](Operation *earlier) {
                       return WalkResult(failure(
                           isa<NVVM::ClusterArriveOp,
                               NVVM::ClusterArriveRelaxedOp, NVVM::InlinePtxOp,
                               LLVM::InlineAsmOp, CallOpInterface>(earlier)));
                     })
              .wasInterrupted();
}

void GroupReduction::syncBlock(bool exchanges) {
  // The other blocks must be done with the last run of the op. If there is
  // none, they need only have started.
  if (cluster && !runsInOrder(op))
    return cluster->sync();
  if (exchanges)
    block.sync();
  if (!cluster || !splitter.metCluster.insert(op->getBlock()).second)
    return;
  // A block that says at once that it has started keeps no other waiting.
  {
    OpBuilder::InsertionGuard guard(builder);
    if (isFirstToMeet(op))
      builder.setInsertionPointToStart(op->getBlock());
    cluster->arrive();
  }
  cluster->wait();
}

Value GroupReduction::mail(ArrayRef<Int> words) {
  int64_t length = llvm::size(words), blocks = group.getBlocks();
  int64_t boxPosition = llvm::alignTo(blocks * length, 2);
  auto entry = ImplicitLocOpBuilder::atBlockBegin(builder.getLoc(),
                                                  &splitter.function.front());
  Value buffer =
      splitter.declare(entry, "partials", boxPosition + 2, entry.getI32Type());
  auto locate = [&](Int position) -> Value {
    return gmem::buildAddress(position.getBuilder(), buffer,
                              position.toIndex().get());
  };
  Value box = locate(Int::i32(entry, boxPosition));
  gmem::buildIf(ThreadBlock(entry).rank == 0, [&] {
    gmem::MailboxOp::create(entry, box, Int::i32(entry, blocks * length).get());
  });

  // All threads have the block's total, so each of the first serves one block.
  for (int64_t done = 0; done < blocks; done += group.getThreads()) {
    Int to = block.rank + done;
    gmem::buildIf(to < blocks, [&] {
      for (auto [i, word] : llvm::enumerate(words))
        gmem::SendOp::create(
            builder, word.get(),
            locate(cluster->ownBlock * length + static_cast<int64_t>(i)),
            to.get(), box);
    });
  }
  gmem::ReceiveOp::create(builder, box);
  return buffer;
}

SmallVector<Summary> GroupReduction::exchange(const Level &level,
                                              const Segment &own) {
  // A record is the value, and with segments two flags. The first thread of a
  // part writes one, and with segments so does the last.
  Type i32 = builder.getI32Type();
  SmallVector<Int> words = packBits(builder, own.total.value);
  int64_t length = words.size() + isSegmented;
  int64_t records = 1 + isSegmented;
  bool isMailed = level.isCluster && !isSegmented && runsInOrder(op);
  Value buffer = isMailed
                     ? mail(words)
                     : splitter.declare(builder, "partials",
                                        level.numParts * records * length, i32);
  auto write = [&](Int isWriter, int64_t record, Int low, Int high) {
    SmallVector<Int> all = words;
    if (isSegmented)
      all.push_back(low.zext(i32) | (high.zext(i32) << 1));
    Int start = (level.ownPart * records + record) * length;
    gmem::buildIf(isWriter, [&] {
      for (auto [i, word] : llvm::enumerate(all)) {
        Int position = start + static_cast<int64_t>(i);
        if (!level.isCluster)
          writeShared(buffer, position, word, 4);
        for (unsigned to = 0; level.isCluster && to < level.numParts; ++to)
          cluster->writeTo(lane.like(to), buffer, position, word);
      }
    });
  };
  if (!isMailed) {
    write(level.isFirstThread, 0, own.reachesLast, head);
    if (isSegmented)
      write(level.isLastThread, 1, own.total.isAny, tail);
    if (level.isCluster)
      cluster->sync();
    else
      syncBlock(/*exchanges=*/true);
  }

  auto read = [&](int64_t record, Int &low, Int &high) {
    SmallVector<Int> all;
    for (int64_t i = 0; i < length; ++i)
      all.emplace_back(
          builder, readShared(buffer, lane.like(record * length + i), i32, 4));
    if (isSegmented) {
      low = (all.back() & 1) != 0;
      high = (all.pop_back_val() & 2) != 0;
    }
    return Int(builder, unpackBits(all, type));
  };
  SmallVector<Summary> parts;
  for (int64_t i = 0; i < level.numParts; ++i) {
    Summary &part = parts.emplace_back(Summary{{}, {}, yes, no, no});
    part.first = {read(i * records, part.isWhole, part.starts),
                  level.valid > i * level.partSize};
    part.last = part.first;
    if (isSegmented)
      part.last.value = read(i * records + 1, part.last.isAny, part.ends);
  }
  return parts;
}

Segment GroupReduction::merge(const Level &level, const Segment &own) {
  if (level.numParts == 1) {
    syncBlock(/*exchanges=*/false);
    return own;
  }
  Segment merged = own;
  // The segment that is open after the parts so far, and whether it is the
  // first.
  Partial open{own.total.value, no};
  Partial before = open;
  Int isFirst = yes;
  Int hasEnded = no;
  for (auto [i, part] : llvm::enumerate(exchange(level, own))) {
    Int isOwn = level.ownPart == static_cast<int64_t>(i);
    Int goesOn = i ? ~(hasEnded | part.starts) : yes;
    open = open.onlyIf(goesOn);
    isFirst = isFirst & goesOn;
    before = open.orElse(isOwn, before);
    open = combine(open, part.first);
    if (!isSegmented) {
      merged.total = open;
      continue;
    }
    Int isLater = level.ownPart < static_cast<int64_t>(i);
    Int joins = isLater & merged.reachesLast & goesOn;
    merged.total =
        open.orElse(joins | (isOwn & own.reachesFirst), merged.total);
    merged.reachesFirst = merged.reachesFirst & (~isOwn | isFirst);
    merged.reachesLast =
        isLater.select(joins & part.isWhole, merged.reachesLast);
    open = open.orElse(part.isWhole, part.last);
    isFirst = isFirst & part.isWhole;
    hasEnded = part.ends;
  }
  merged.before = combine(before.onlyIf(own.reachesFirst), own.before);
  return merged;
}

Segment GroupReduction::widen(Value total) {
  Int lastLane = (block.size - (block.rank - lane)).min(kWarpSize) - 1;
  Segment own{{{builder, total}, yes}, {{builder, total}, no}, yes, yes};
  firstLane = lane.like(0);
  if (isSegmented) {
    LogicalWarp lanes(builder, kWarpSize);
    Int heads = head.isFalse() ? lanes.ballot(tail) << 1 : lanes.ballot(head);
    Int later = lane.like(-2) << lane;
    Value below = (heads & ~later) | 1;
    firstLane =
        lane.like(kWarpSize - 1) -
        Int(builder, LLVM::CountLeadingZerosOp::create(builder, below, false));
    own.reachesFirst = firstLane == 0;
    own.reachesLast = (heads & later & ~(lane.like(-2) << lastLane)) == 0;
  }
  own.total.isAny = firstLane < validInWarp;

  unsigned threads = group.getThreads();
  own = merge({/*isCluster=*/false, llvm::divideCeil(threads, kWarpSize),
               kWarpSize, block.rank / kWarpSize, lane == 0, lane == lastLane,
               validInBlock},
              own);
  if (cluster)
    return merge({/*isCluster=*/true, group.getBlocks(), threads,
                  cluster->ownBlock, block.rank == 0, block.rank == threads - 1,
                  valid},
                 own);
  if (threads > kWarpSize)
    splitter.protectReads(builder, op);
  return own;
}

SmallVector<Value> GroupSplitter::split(ReduceOp op) {
  GroupReduction reduction(*this, op);
  Value total = reduction.buildForWarps<ReduceOp>();
  return {reduction.orIdentity(reduction.widen(total).total)};
}

SmallVector<Value> GroupSplitter::split(ScanOp op) {
  GroupReduction scan(*this, op);
  ImplicitLocOpBuilder &builder = scan.builder;
  auto forWarps = scan.buildForWarps<ScanOp>();
  forWarps.getInitMutable().clear();
  forWarps.setMode(ScanMode::Inclusive);
  Segment segment = scan.widen(forWarps.getTotal());

  Partial own{{builder, forWarps.getResult()},
              scan.firstLane < scan.validInWarp};
  if (op.getMode() == ScanMode::Exclusive) {
    own.value = LogicalWarp(builder, kWarpSize)
                    .shuffle(ShuffleMode::Up, own.value, scan.lane.like(1));
    own = own.onlyIf(scan.firstLane < scan.lane);
  }
  Partial before = segment.before;
  if (op.getInit())
    before = scan.combine({{builder, op.getInit()}, scan.yes}, before);
  return {scan.orIdentity(scan.combine(before, own)),
          scan.orIdentity(segment.total)};
}
