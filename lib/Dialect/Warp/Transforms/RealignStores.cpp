//===- RealignStores.cpp - Misaligned stores, by neighbours ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A misaligned store takes several instructions, and each of them travels to
// L2. If the next lane stores the next bytes, the two can instead share the
// aligned *chunk* in which they meet. Each lane gets the *tail* of the lane
// before, and stores it together with its own *head*:
//
//   3 lanes x 4 bytes, with a *skew* of 1 byte past a boundary
//
//   memory           . a b c|d e f g|h i j k|l . . .
//   held by lane       0 0 0 0 1 1 1 1 2 2 2 2
//   stored by lane     0 0 0 1 1 1 1 2 2 2 2 2
//
// Unlike a tile, a raised store makes no promise about other lanes. So those
// that happen to be there compare their addresses, and a lane without a
// neighbour stores its head or its tail narrowly.
//
// 16 bytes at a multiple of 4 stay with their lane, as 4 + 8 + 4, which is
// quicker than the shuffles. So do shorter values that take two instructions.
// But a thread with many such stores of words would keep L2 too busy.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/IR/AccessSupport.h"
#include "gmem/Dialect/GMem/Transforms/AddressBuilder.h"
#include "gmem/Dialect/Warp/Transforms/Passes.h"
#include "gmem/Dialect/Warp/Transforms/ThreadGroup.h"
#include "gmem/Dialect/Warp/Transforms/TilePlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::warp {
#define GEN_PASS_DEF_WARPREALIGNSTORESPASS
#include "gmem/Dialect/Warp/Transforms/Passes.h.inc"
} // namespace mlir::warp

using namespace mlir;
using namespace mlir::warp;
using gmem::Address;
using gmem::GMemDialect;
using gmem::Int;
using gmem::Words;

static constexpr unsigned kWordBytes = 4;

namespace {
/// Stores all of a value at an address that is no multiple of `enough`.
class Realigner {
public:
  Realigner(ImplicitLocOpBuilder &builder, gmem::StoreOp op, Address address,
            unsigned chunk, unsigned enough)
      : builder(builder), hints(op.getHints()),
        words(Words::pack(builder, op.getValue())),
        bytes(gmem::AccessOpInterface(op).getElementBytes()), chunk(chunk),
        isOffWord(enough <= kWordBytes), address(address),
        skew(address.getLowBits(chunk)), start(address + -skew) {
    low = bytes == kWordBytes ? skew.like(0) : skew & 3;
    if (bytes == 2 && isOffWord)
      low = skew.like(2);
  }

  void run();

private:
  gmem::StOp store(Address at, const Words &data, Int condition) const;
  void pickWordSkew(unsigned first, unsigned count) const;
  void storeWords(unsigned wordSkew) const;
  void storeBytes() const;

  ImplicitLocOpBuilder &builder;
  gmem::Hints hints;
  Words words;
  unsigned bytes;
  unsigned chunk;
  /// Whether the address is known to be no multiple of 4.
  bool isOffWord;
  Address address;
  /// How far the address is past `start`, the chunk's boundary, and past a
  /// word's.
  Int skew, low;
  Address start;
  /// The last chunk of the lane before, and then the lane's own words.
  SmallVector<Int> joined;
  Int follows, isFollowed;
};
} // namespace

gmem::StOp Realigner::store(Address at, const Words &data,
                            Int condition) const {
  if (condition.isFalse())
    return {};
  return gmem::StOp::create(
      builder, at.base.get(),
      builder.getI32IntegerAttr(static_cast<int>(at.offset)),
      condition.isTrue() ? Value() : condition.get(),
      llvm::to_vector_of<Value>(data.registers),
      builder.getI32IntegerAttr(static_cast<int>(data.size)), hints.policy,
      hints.cache, hints.readOnly, hints.l1, hints.l2, hints.prefetch,
      hints.order, hints.scope);
}

/// Stores all whole words, if the skew is `wordSkew` words and `low` bytes.
void Realigner::storeWords(unsigned wordSkew) const {
  // The words of memory from `start` on.
  Words aligned{{}, words.size + kWordBytes * wordSkew};
  for (size_t i = chunk / kWordBytes - wordSkew; i < joined.size(); ++i)
    aligned.registers.push_back(
        gmem::funnelLeft(joined[i], joined[i - 1], low * 8));
  store(start, aligned.slice(0, chunk), follows)
      ->setAttr(GMemDialect::kJointAttrName, builder.getUnitAttr());
  for (unsigned at = chunk; at < words.size; at += chunk)
    store(start + at, aligned.slice(at, chunk), Int::i1(builder, true));

  unsigned first = kWordBytes * wordSkew;
  if (!isOffWord)
    store(start + first, aligned.slice(first, kWordBytes),
          ~follows & (low == 0));
  for (unsigned at = first + kWordBytes; at < chunk; at += kWordBytes)
    store(start + at, aligned.slice(at, kWordBytes), ~follows);
  for (unsigned at = words.size; at < aligned.size; at += kWordBytes)
    store(start + at, aligned.slice(at, kWordBytes), ~isFollowed);
}

/// A register cannot be picked by a run-time index. Neighbours have the same
/// skew, so a branch for each of these `count` costs less than selects.
void Realigner::pickWordSkew(unsigned first, unsigned count) const {
  // An element of 4 bytes gets here only with an odd number of words.
  if (count == 1 || (count == 2 && bytes == kWordBytes))
    return storeWords(first + count - 1);
  unsigned half = count / 2;
  gmem::buildIfElse((skew & (int64_t{kWordBytes} * half)) == 0,
                    [&] { pickWordSkew(first, half); },
                    [&] { pickWordSkew(first + half, half); });
}

/// Stores the bytes of the head before its first whole word, and those of the
/// tail after its last.
void Realigner::storeBytes() const {
  auto put = [&](Address at, unsigned size, Int data, Int condition) {
    store(at, Words{{data}, size}, condition);
  };
  Int first = words.registers.front();
  Int last = words.registers.back();
  Int odd = bytes == 1 ? low & 1 : low.like(0);
  put(address, 1, first, ~follows & (odd != 0));
  put(address + (words.size - 1), 1, last >> 24, ~isFollowed & (odd != 0));
  Address word = bytes == 1 ? address + -low : address + -2;
  put(word + 2, 2, first >> odd * 8, ~follows & (((low + 1) & 2) != 0));
  put(word + words.size, 2, last >> (odd.like(16) - odd * 8),
      ~isFollowed & (low >= 2));
}

void Realigner::run() {
  LogicalWarp lanes(builder, kWarpSize,
                    ActiveMaskOp::create(builder).getResult());
  // A lane whose neighbour is absent reads its own values, which never match.
  Int before = lanes.rank - ((lanes.members << 1 >> lanes.rank) & 1);
  Int own = address.base + address.offset;
  follows = lanes.shuffle(ShuffleMode::Idx, own, before) + words.size == own;
  isFollowed = ((lanes.ballot(follows) >> 1 >> lanes.rank) & 1) != 0;
  for (Int word : ArrayRef(words.registers).take_back(chunk / kWordBytes))
    joined.push_back(lanes.shuffle(ShuffleMode::Idx, word, before));
  llvm::append_range(joined, words.registers);

  // A lane's earlier and later accesses must be ordered with its neighbour's
  // store of its bytes.
  lanes.sync();
  pickWordSkew(0, chunk / kWordBytes);
  storeBytes();
  lanes.sync();
}

/// Makes `op` run only if it is ragged or at a multiple of `alignment`, and
/// leaves the builder where the other case belongs.
static void splitOff(ImplicitLocOpBuilder &builder, gmem::StoreOp op,
                     Address address, unsigned alignment) {
  gmem::AccessOpInterface access = op;
  builder.setInsertionPoint(op);
  Int isOther = address.getLowBits(alignment) != 0;
  if (op.getCondition())
    isOther = isOther & Int(builder, op.getCondition());
  if (op.getValid())
    isOther = isOther & (Int(builder, op.getValid()) >= access.getLength());
  auto branch = scf::IfOp::create(builder, isOther.get(), /*withElse=*/true);
  op->moveBefore(branch.elseYield());
  if (!op.getValid() && gmem::getKnownAddress(access).modulus < alignment)
    op.setProvenAttr(builder.getAttr<gmem::CongruenceAttr>(0, alignment));
  builder.setInsertionPoint(branch.thenYield());
}

static void realign(gmem::StoreOp op, bool isOneOfMany) {
  constexpr unsigned kMostBytes = 64;
  gmem::AccessOpInterface access = op;
  unsigned size = access.getLength() * access.getElementBytes();
  unsigned chunk = llvm::MinAlign(size, kChunkBytes);
  gmem::Congruence known = gmem::getKnownAddress(access);
  if (!op->hasAttr(GMemDialect::kRaisedAttrName) || op.getMask() ||
      op.getAlignment() || op.getOrder() || op.getL2() || size > kMostBytes ||
      gmem::staysNarrow(access) || chunk < kWordBytes ||
      2 * known.getAlignment() >= chunk)
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Address address = gmem::AddressBuilder(builder).getRuns(access).front();

  bool takesThree = size == kChunkBytes &&
                    !(isOneOfMany && access.getElementBytes() == kWordBytes);
  unsigned enough = takesThree ? chunk / 4 : chunk / 2;
  auto step = op->getAttrOfType<IntegerAttr>(GMemDialect::kLaneStepAttrName);
  if (known.getAlignment() < enough) {
    if (step && step.getValue() != static_cast<uint64_t>(access.getLength()))
      return;
    splitOff(builder, op, address, enough);
    Realigner(builder, op, address, chunk, enough).run();
  }
  if (size != chunk || known.modulus > enough)
    return;
  splitOff(builder, op, address, 2 * enough);
  auto odd = cast<gmem::StoreOp>(builder.clone(*op));
  odd.getConditionMutable().clear();
  odd.getValidMutable().clear();
  odd.setProvenAttr(builder.getAttr<gmem::CongruenceAttr>(enough, 2 * enough));
}

namespace {
struct RealignStoresPass
    : warp::impl::WarpRealignStoresPassBase<RealignStoresPass> {
  void runOnOperation() override {
    constexpr size_t kManyStores = 4;
    llvm::MapVector<std::pair<Block *, Type>, SmallVector<gmem::StoreOp>> kinds;
    getOperation()->walk([&](gmem::StoreOp op) {
      kinds[{op->getBlock(), op.getValue().getType()}].push_back(op);
    });
    for (const auto &[kind, stores] : kinds)
      for (gmem::StoreOp op : stores)
        realign(op, stores.size() >= kManyStores);
  }
};
} // namespace
