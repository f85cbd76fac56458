//===- Report.cpp - Instructions and sectors of each access ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Memory moves in 32-byte *sectors*. A *request* is one run of an op by the
// lanes of a warp. The report counts the sectors that each instruction of a
// request touches, and compares their sum with the fewest that could hold its
// bytes:
//
//   4 lanes, each with two loads of 16 bytes
//
//   sector           |  0  |  1  |  2  |  3  |
//   first load       |0    |1    |2    |3    |     4 sectors
//   second load      |    0|    1|    2|    3|     4 sectors; fewest 4 in all
//
// An op that takes at least twice the fewest is marked as uncoalesced.
//
// For shared memory, it counts the passes that gmem/Target/Banks.h explains.
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "gmem/Target/Chip.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir::gmem::emulator;
using Entry = Trace::Entry;

static constexpr uint64_t kSectorBytes = mlir::gmem::Chip::kSectorBytes;

/// The sectors that the instructions of a request touch, each for itself.
static uint64_t countSectors(llvm::MutableArrayRef<Entry> request) {
  auto getKey = [](const Entry &entry) {
    return std::pair(entry.instruction, entry.address / kSectorBytes);
  };
  llvm::sort(request, [&](const Entry &a, const Entry &b) {
    return getKey(a) < getKey(b);
  });
  uint64_t count = 1;
  for (size_t i = 1; i < request.size(); ++i)
    count += getKey(request[i]) != getKey(request[i - 1]);
  return count;
}

static uint64_t countDistinctBytes(llvm::MutableArrayRef<Entry> request) {
  llvm::sort(request, [](const Entry &a, const Entry &b) {
    return a.address < b.address;
  });
  uint64_t count = 0;
  uint64_t end = 0;
  for (const Entry &entry : request) {
    uint64_t start = std::max(end, entry.address);
    end = std::max(end, entry.address + entry.bytes);
    count += end - start;
  }
  return count;
}

void Trace::addShared(uint32_t thread, uint32_t site, uint32_t instruction,
                      uint32_t offset, uint32_t bytes, uint32_t alignment,
                      bool writes) {
  uint32_t turn = sharedTurns[{thread, instruction}]++;
  // LLVM splits an access into aligned instructions.
  for (uint32_t done = 0; done < bytes;) {
    uint32_t piece = std::min(
        {alignment, Hardware::kAccess128Bytes, llvm::bit_floor(bytes - done)});
    SharedRequest &request = sharedRequests[{site, instruction, done,
                                             thread / kWarpSize, phase, turn}];
    request.writes = writes;
    request.bytes = piece;
    request.lanes.push_back({thread % kWarpSize, offset + done});
    done += piece;
  }
}

void Report::add(Trace &trace) {
  for (const auto &[key, request] : trace.sharedRequests) {
    SharedTotals &total = sharedTotals[{key[0], request.writes}];
    BankPasses passes = countBankPasses(request.lanes, request.bytes);
    ++total.requests;
    total.passes += passes.taken;
    total.fewestPasses += passes.fewest;
  }

  auto isBefore = [](const Entry &a, const Entry &b) {
    return std::tie(a.site, a.warp, a.turn) < std::tie(b.site, b.warp, b.turn);
  };
  llvm::sort(trace.entries, isBefore);
  for (llvm::MutableArrayRef<Entry> rest = trace.entries; !rest.empty();) {
    auto request = rest.take_front(llvm::upper_bound(rest, rest[0], isBefore) -
                                   rest.begin());
    rest = rest.drop_front(request.size());
    Totals &total = totals[request[0].site];
    for (const Entry &entry : request)
      total.widths[entry.instruction] = entry.bytes;
    ++total.requests;
    total.sectors += countSectors(request);
    total.fewestSectors +=
        llvm::divideCeil(countDistinctBytes(request), kSectorBytes);
  }
  trace = Trace();
}

std::string Report::print(llvm::ArrayRef<Site> sites) const {
  // Inlining and unrolling make several sites of one op of the source.
  llvm::MapVector<std::pair<llvm::StringRef, llvm::StringRef>, Totals> ops;
  for (const auto &[site, total] : totals) {
    Totals &sum = ops[{sites[site].location, sites[site].opName}];
    if (total.requests > sum.requests)
      sum.widths = total.widths;
    sum.requests += total.requests;
    sum.sectors += total.sectors;
    sum.fewestSectors += total.fewestSectors;
  }
  std::string text;
  for (const auto &[op, total] : ops) {
    std::map<uint32_t, unsigned, std::greater<>> counts;
    for (uint32_t bytes : llvm::make_second_range(total.widths))
      ++counts[bytes];
    llvm::SmallVector<std::string> instructions;
    for (auto [bytes, count] : counts)
      instructions.push_back(llvm::formatv("{0} x {1}-bit", count, 8 * bytes));
    auto each = [requests = total.requests](uint64_t sum) {
      return static_cast<double>(sum) / static_cast<double>(requests);
    };
    text += llvm::formatv(
        "{0}: {1}: {2}; {3} requests; {4:f1} sectors a request, fewest {5:f1}",
        op.first, op.second, llvm::join(instructions, ", "), total.requests,
        each(total.sectors), each(total.fewestSectors));
    if (total.sectors >= 2 * total.fewestSectors)
      text += llvm::formatv("  <-- UNCOALESCED, {0:f1}x",
                            each(total.sectors) / each(total.fewestSectors));
    text += "\n";
  }
  return text + printShared(sites);
}

std::string Report::printShared(llvm::ArrayRef<Site> sites) const {
  llvm::MapVector<std::pair<llvm::StringRef, llvm::StringRef>, SharedTotals>
      ops;
  for (const auto &[key, total] : sharedTotals) {
    SharedTotals &sum =
        ops[{sites[key.first].location, key.second ? "writes" : "reads"}];
    sum.requests += total.requests;
    sum.passes += total.passes;
    sum.fewestPasses += total.fewestPasses;
  }
  std::string text;
  for (const auto &[op, total] : ops) {
    uint64_t conflicts = total.passes - total.fewestPasses;
    text +=
        llvm::formatv("{0}: shared {1}: {2} instructions; {3} bank conflicts",
                      op.first, op.second, total.requests, conflicts);
    if (conflicts >= total.fewestPasses)
      text += llvm::formatv("  <-- CONFLICTS, {0:f1}x",
                            static_cast<double>(total.passes) /
                                static_cast<double>(total.fewestPasses));
    text += "\n";
  }
  return text;
}
