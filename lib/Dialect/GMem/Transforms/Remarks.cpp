//===- Remarks.cpp - How wide each access became --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AccessLowering.h"

#include "gmem/Analysis/AlignmentAnalysis.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::gmem;

namespace {
/// The bytes of an access's widest instruction.
struct Width {
  /// At the best address, and at any that it may have.
  unsigned best, sure;
  bool isTested;

  unsigned get() const { return isTested ? best : sure; }
};
} // namespace

static Width getWidth(AccessOpInterface op, unsigned maxBytes) {
  unsigned size = op.getRunLength() * op.getElementBytes();
  Congruence known = getKnownAddress(op);
  Dispatch dispatch =
      planDispatch({size, op.getElementBytes(), known, !op.getAlignment(),
                    maxBytes, getLaneAlignment(op)});
  unsigned best = dispatch.tests.empty() ? getWidestPiece(size, maxBytes)
                                         : dispatch.tests.front();
  unsigned sure = 0;
  for (Piece piece : planPieces(size, known, maxBytes))
    sure = std::max(sure, piece.bytes);
  return {best, sure, !dispatch.tests.empty()};
}

static void remarkOnWidth(AccessOpInterface op, unsigned maxBytes) {
  auto [best, sure, isTested] = getWidth(op, maxBytes);
  Congruence known = getKnownAddress(op);
  auto options = remark::RemarkOpts::name("Width").category("gmem");
  auto report = sure == best || isTested ? remark::passed(op.getLoc(), options)
                                         : remark::missed(op.getLoc(), options);
  report << remark::metric("Bits", 8 * (isTested ? best : sure));
  std::string advice;
  if (isTested) {
    report << remark::add("{0} bits where a run-time test finds the address "
                          "{1}-byte aligned",
                          8 * best, best);
    advice =
        llvm::formatv("promise or prove alignment {0} to drop the test", best);
  } else if (sure < best) {
    if (known.residue == 0)
      report << remark::reason(
          "the address is known only to be {0}-byte aligned", known.modulus);
    else
      report << remark::reason("the address is {0} mod {1}", known.residue,
                               known.modulus);
    advice =
        llvm::formatv("align it to {0} bytes for {1} bits", best, 8 * best);
  }
  auto also = [&](const Twine &more) {
    advice += (Twine(advice.empty() ? "" : "; ") + more).str();
  };
  if (best < maxBytes)
    also("move " + Twine(maxBytes / op.getElementBytes()) +
         " consecutive elements at once for " + Twine(8 * maxBytes) + " bits");
  if (op.getMask() && !op.getRunOffsets())
    also("use 'valid' or 'if' where they say the same as the mask");
  if (!advice.empty())
    report << remark::suggest("{0}", advice);
}

void gmem::remarkOnWidths(Operation *root) {
  if (!root->getContext()->getRemarkEngine())
    return;
  // Of the copies that raising made of one access, the widest speaks for all.
  using Source = std::pair<Location, const void *>;
  llvm::MapVector<Source, std::pair<AccessOpInterface, unsigned>> widest;
  root->walk([&](AccessOpInterface op) {
    if (!isa<LoadOp, StoreOp, GatherOp, ScatterOp>(op))
      return;
    FailureOr<Chip> chip = Chip::of(op);
    if (failed(chip))
      return;
    unsigned most = chip->getMaxAccessBytes();
    Source source{op.getLoc(), op->hasAttr(GMemDialect::kRaisedAttrName)
                                   ? op->getName().getAsOpaquePointer()
                                   : op.getOperation()};
    AccessOpInterface &kept =
        widest.try_emplace(source, op, most).first->second.first;
    auto rank = [&](AccessOpInterface copy) {
      return std::pair(getWidth(copy, most).get(),
                       getKnownAddress(copy).residue == 0);
    };
    if (rank(op) > rank(kept))
      kept = op;
  });
  for (auto [op, most] : llvm::make_second_range(widest))
    remarkOnWidth(op, most);
}
