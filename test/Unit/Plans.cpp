//===- Plans.cpp - The pure functions behind the passes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Analysis/SharedMemory.h"
#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"
#include "gmem/Dialect/Warp/Transforms/RowPlan.h"
#include "gmem/Target/FatalErrors.h"

#include <gtest/gtest.h>
#include <random>
#include <set>

using namespace mlir;
using namespace mlir::gmem;

/// The fewest aligned pieces that cover `size` bytes, by trying all ways.
static size_t countFewestPieces(unsigned size, Congruence address) {
  std::vector<size_t> fewest(size + 1, SIZE_MAX - 1);
  fewest[size] = 0;
  for (unsigned at = size; at-- > 0;)
    for (unsigned bytes = 1; bytes <= 16 && at + bytes <= size; bytes *= 2)
      if (bytes <= address.modulus && (address.residue + at) % bytes == 0)
        fewest[at] = std::min(fewest[at], fewest[at + bytes] + 1);
  return fewest[0];
}

TEST(Pieces, CoverEachByteOnceWithTheFewestAlignedAccesses) {
  for (uint64_t modulus = 1; modulus <= 32; modulus *= 2)
    for (uint64_t residue = 0; residue < modulus; ++residue)
      for (unsigned size = 1; size <= 70; ++size) {
        SmallVector<Piece> pieces = planPieces(size, {residue, modulus}, 16);
        unsigned end = 0;
        for (Piece piece : pieces) {
          ASSERT_EQ(piece.offset, end);
          ASSERT_LE(piece.bytes, modulus);
          ASSERT_EQ((residue + piece.offset) % piece.bytes, 0U);
          end += piece.bytes;
        }
        ASSERT_EQ(end, size);
        ASSERT_EQ(pieces.size(), countFewestPieces(size, {residue, modulus}));
      }
}

TEST(Dispatch, TestsOnlyForWhatIsNeitherKnownNorPromised) {
  auto getTests = [](Congruence address, bool mayTest) {
    return planDispatch({32, 2, address, mayTest, 16}).tests;
  };
  EXPECT_EQ(getTests({0, 2}, true), SmallVector<unsigned>({16, 8}));
  EXPECT_EQ(getTests({0, 8}, true), SmallVector<unsigned>({16}));
  EXPECT_TRUE(getTests({0, 16}, true).empty());
  EXPECT_TRUE(getTests({2, 4}, true).empty());
  EXPECT_TRUE(getTests({0, 2}, false).empty());
}

TEST(Offsets, ReuseTheBytesOfADeadBuffer) {
  EXPECT_EQ(assignOffsets({{64, 16, {0, 1}},
                           {20, 16, {1, 2}},
                           {30, 16, {2, 2}},
                           {8, 16, {2, 3}}}),
            SmallVector<uint64_t>({0, 64, 0, 32}));
}

TEST(Offsets, KeepLiveBuffersApartAndAligned) {
  std::mt19937 random(0); // NOLINT(bugprone-random-generator-seed)
  auto draw = [&](unsigned limit) -> unsigned { return random() % limit; };
  for (int round = 0; round < 2000; ++round) {
    SmallVector<Allocation> all(1 + draw(12));
    for (Allocation &one : all) {
      unsigned first = draw(6);
      one = {1 + draw(300), 16U << draw(3), {first, first + draw(3)}};
    }
    SmallVector<uint64_t> offsets = assignOffsets(all);
    for (size_t i = 0; i < all.size(); ++i) {
      ASSERT_EQ(offsets[i] % all[i].alignment, 0U);
      for (size_t j = 0; j < i; ++j)
        ASSERT_TRUE(all[i].lifetime.last < all[j].lifetime.first ||
                    all[j].lifetime.last < all[i].lifetime.first ||
                    offsets[i] + all[i].bytes <= offsets[j] ||
                    offsets[j] + all[j].bytes <= offsets[i]);
    }
  }
}

namespace {
struct TileLayout : testing::Test {
  TileLayout() { context.loadDialect<warp::WarpDialect>(); }

  /// The thread that holds each element of a tile of 4 threads x 4 items.
  std::string getOwners(warp::Layout keyword, unsigned run = 1, int shift = 0) {
    auto layout = warp::TileLayoutAttr::get(&context, keyword, 4, 4, run);
    Block block;
    ImplicitLocOpBuilder builder(UnknownLoc::get(&context), &context);
    builder.setInsertionPointToEnd(&block);
    std::string owners(layout.getSize(), '?');
    for (int thread = 0; thread < 4; ++thread)
      for (unsigned item = 0; item < 4; ++item) {
        Int position = layout.getPosition(
            Int::i32(builder, thread), item,
            layout.getRotated() ? Int::i32(builder, shift) : Int());
        owners.at(*position.getConstant()) = static_cast<char>('0' + thread);
      }
    return owners;
  }

  MLIRContext context;
};
} // namespace

TEST_F(TileLayout, DealsOutRunsInTurn) {
  EXPECT_EQ(getOwners(warp::Layout::Blocked), "0000111122223333");
  EXPECT_EQ(getOwners(warp::Layout::Striped), "0123012301230123");
  EXPECT_EQ(getOwners(warp::Layout::Rotated, 2, 0), "0011223300112233");
  EXPECT_EQ(getOwners(warp::Layout::Rotated, 2, 1), "3001122330011223");
  EXPECT_EQ(getOwners(warp::Layout::Rotated, 4, 3), "3330000111122223");
}

TEST_F(TileLayout, AFailedAssertionDoesNotEndTheProcess) {
  enableFatalErrorRecovery();
  auto layout =
      warp::TileLayoutAttr::get(&context, warp::Layout::Blocked, 4, 4);
  EXPECT_EQ(catchFatalError([&] { layout.getPosition(Int(), 4); }),
            "a bug in gmem's getPosition: the thread has no such item");
}

static std::set<std::tuple<int64_t, int64_t, int64_t>> findRowVariants() {
  std::set<std::tuple<int64_t, int64_t, int64_t>> variants;
  for (int64_t rows : {1, 64, 65, 1000000})
    for (int64_t length = 0; length <= 1 << 20; ++length) {
      auto [least, most, mostRows] = warp::RowBounds::getVariant(rows, length);
      EXPECT_TRUE(least <= length && length <= most && rows <= mostRows);
      variants.emplace(least, most, mostRows);
    }
  return variants;
}

TEST(RowPlan, AFewVariantsHoldAllSizes) {
  EXPECT_EQ(findRowVariants().size(), 42U);
}

TEST(RowPlan, EveryFunctionGetsAMappingThatServes) {
  MLIRContext context;
  context.loadDialect<warp::WarpDialect>();
  std::mt19937 random(0); // NOLINT(bugprone-random-generator-seed)
  for (auto [least, most, mostRows] : findRowVariants())
    for (const Chip &chip : Chip::getAll())
      for (int i = 0; i < 100; ++i) {
        warp::RowCosts costs{{least, most, mostRows}, 2U << random() % 4};
        costs.inputBytes = random() % 9 * 16 / costs.run;
        costs.outputBytes = random() % 9 * 16 / costs.run;
        costs.commonBytes = random() % 3 * 16 / costs.run;
        costs.liveBytes = random() % 100;
        costs.levels = random() % 4;
        costs.sweeps = 1 + random() % (costs.levels + 1);
        costs.hasWorkspace = random() % 2;
        warp::MappingAttr mapping = warp::pickMapping(&context, costs, chip);
        ASSERT_TRUE(mapping && warp::findProblem(mapping, costs, chip).empty());
        ASSERT_TRUE(chip.has(Feature::Cluster) || mapping.getBlocks() == 1 ||
                    mapping.getKind() == warp::MappingKind::Split);
        ASSERT_TRUE(succeeded(warp::MappingAttr::verify(
            [&] { return emitError(UnknownLoc::get(&context)); },
            mapping.getKind(), mapping.getThreads(), mapping.getLanes(),
            mapping.getItems(), mapping.getRows(), mapping.getBlocks(),
            mapping.getAhead())));
      }
}
