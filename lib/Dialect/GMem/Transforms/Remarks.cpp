//===- Remarks.cpp - How wide each access became --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transfer.h"

#include "gmem/Analysis/AlignmentAnalysis.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace mlir::gmem;

void gmem::remarkOnWidth(AccessOpInterface op, unsigned maxBytes) {
  if (!op->getContext()->getRemarkEngine())
    return;
  unsigned size = op.getRunLength() * op.getElementBytes();
  Congruence known = getKnownAddress(op);
  Dispatch dispatch = planDispatch(
      {size, op.getElementBytes(), known, !op.getAlignment(), maxBytes});
  unsigned best = getWidestPiece(size, maxBytes);
  unsigned sure = 0;
  for (Piece piece : planPieces(size, known, maxBytes))
    sure = std::max(sure, piece.bytes);

  bool isTested = !dispatch.tests.empty();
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
