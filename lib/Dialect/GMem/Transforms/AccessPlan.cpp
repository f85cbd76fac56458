//===- AccessPlan.cpp - Splitting an access -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An instruction moves a power of two of bytes, at an address that is a
// multiple of that size. A *piece* is the part of an access that one
// instruction moves. Going from left to right, each piece is the widest that
// its address and the remaining bytes allow:
//
//   22 bytes at an address that is 4 modulo 16
//
//   address    0       4       8               16              24  26
//   pieces             |-- 4 --|------ 8 ------|------ 8 ------|-2-|
//
// If too little is known of the address, a *dispatch* lists the alignments that
// are worth a test at run time. Dispatch.cpp builds those tests.
//
//===----------------------------------------------------------------------===//

#include "gmem/Dialect/GMem/Transforms/AccessPlan.h"

#include "gmem/Support/Assert.h"

using namespace mlir;
using namespace mlir::gmem;

unsigned gmem::getWidestPiece(unsigned size, unsigned maxBytes) {
  GMEM_ASSERT(size > 0, "there are no bytes to move");
  GMEM_ASSERT(llvm::isPowerOf2_32(maxBytes),
              "the widest access is not a power of two");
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

unsigned gmem::getLaneAlignment(unsigned size, unsigned elementBytes,
                                std::optional<int64_t> step) {
  uint64_t distance =
      step.value_or(0) ? static_cast<uint64_t>(*step) * elementBytes : size;
  return llvm::MinAlign(distance, llvm::bit_floor(size));
}

Dispatch gmem::planDispatch(const DispatchQuery &query) {
  GMEM_ASSERT(query.elementBytes && query.size % query.elementBytes == 0,
              "the size is not a whole number of elements");
  Dispatch dispatch;
  uint64_t known = query.address.modulus;
  unsigned widest = getWidestPiece(query.size, query.maxBytes);
  // The narrow path moves aligned words itself, so a test for 4 bytes or less
  // pays only if that is the widest there is.
  unsigned tested =
      query.laneAlignment ? std::min(widest, query.laneAlignment) : widest;
  if (query.mayTest && query.address.residue == 0)
    for (unsigned bytes = tested;
         bytes > known && bytes >= std::min(tested, 8U); bytes /= 2)
      dispatch.tests.push_back(bytes);

  bool beatsElements =
      planPieces(query.size, query.address, query.maxBytes).size() <
      query.size / query.elementBytes;
  bool knowsWords = known >= std::min(widest, 4U);
  dispatch.splitsRest = beatsElements && (knowsWords || !query.mayTest);
  return dispatch;
}
