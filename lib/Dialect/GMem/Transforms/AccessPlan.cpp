//===- AccessPlan.cpp - Splitting an access -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"

using namespace mlir;
using namespace mlir::gmem;

unsigned gmem::getWidestPiece(unsigned size, unsigned maxBytes) {
  return std::min(llvm::bit_floor(size), maxBytes);
}

SmallVector<Piece> gmem::planPieces(unsigned size, Congruence address,
                                    unsigned maxBytes) {
  SmallVector<Piece> pieces;
  for (unsigned offset = 0; offset < size; offset += pieces.back().bytes) {
    uint64_t bytes = std::min<uint64_t>(getWidestPiece(size - offset, maxBytes),
                                        (address + offset).getAlignment());
    pieces.push_back({offset, static_cast<unsigned>(bytes)});
  }
  return pieces;
}

Dispatch gmem::planDispatch(const DispatchQuery &query) {
  Dispatch dispatch;
  uint64_t known = query.address.modulus;
  unsigned widest = getWidestPiece(query.size, query.maxBytes);
  // The narrow path moves aligned words itself, so a test for 4 bytes or less
  // pays only if that is the widest there is.
  if (query.mayTest && query.address.residue == 0)
    for (unsigned bytes = widest;
         bytes > known && bytes >= std::min(widest, 8U); bytes /= 2)
      dispatch.tests.push_back(bytes);

  bool beatsElements =
      planPieces(query.size, query.address, query.maxBytes).size() <
      query.size / query.elementBytes;
  bool knowsWords = known >= std::min(widest, 4U);
  dispatch.splitsRest = beatsElements && (knowsWords || !query.mayTest);
  return dispatch;
}
