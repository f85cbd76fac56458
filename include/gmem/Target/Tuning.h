//===- Tuning.h - The numbers of the cost models --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_TUNING_H
#define GMEM_TARGET_TUNING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::gmem {

/// What the cost models of tiles and rows take from measurements. The defaults
/// are fitted on an H200. The variable `GMEM_TUNING` replaces some, as in
/// `row_load_bytes=32,row_part_kib=16`. No value changes what a tile holds.
struct Tuning {
#define GMEM_TUNABLE(member, name, value, least, most) unsigned member = value;
#include "gmem/Target/Tuning.def"

  static llvm::Expected<Tuning> parse(llvm::StringRef text);

  /// The tuning that the variable asks for.
  static llvm::Expected<Tuning> fromEnvironment();

  /// The same, or the defaults if the variable is malformed. The pipeline
  /// reports that once, at its start.
  static Tuning get();
};

} // namespace mlir::gmem

#endif // GMEM_TARGET_TUNING_H
