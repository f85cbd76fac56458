//===- Toolkit.h - ptxas and libdevice ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_TARGET_TOOLKIT_H
#define GMEM_TARGET_TOOLKIT_H

#include "mlir/IR/Location.h"

#include <memory>
#include <string>

namespace mlir::gmem {

class Chip;

/// The path of libdevice, or an error at `loc` that says what to install.
///
/// `GMEM_CUDA_PATH`, if set, is the only toolkit tried. Otherwise they are
/// NVIDIA's Python packages beside gmem's own, `cuda` in the build directory,
/// `CUDA_HOME`, `CUDA_PATH`, `CUDA_ROOT`, the one whose ptxas is on `PATH`, and
/// `/usr/local/cuda`.
FailureOr<std::string> findLibdevice(Location loc);

/// The path of ptxas, which is found in the same way.
std::optional<std::string> findPtxas();
/// The same, with an error at `loc` that says what to install.
FailureOr<std::string> requirePtxas(Location loc);

/// What one kernel takes of a multiprocessor.
struct KernelResources {
  std::string name;
  unsigned registers = 0;
  unsigned sharedBytes = 0;
  unsigned spillStoreBytes = 0;
  unsigned spillLoadBytes = 0;
};

struct Cubin {
  std::string bytes;
  std::vector<KernelResources> kernels;
};

/// Whether `bytes` is a cubin that has not been cut short. The driver is told
/// no size, and would read past the end of one that has.
bool isWholeCubin(StringRef bytes);

/// How many parameters a cubin lists for a kernel.
size_t countParameters(StringRef cubin, StringRef kernel);

/// Runs ptxas for the target that `ptx` names. `options` are further arguments,
/// as a shell would split them.
FailureOr<Cubin> assemble(StringRef ptx, Location loc, StringRef options = {});

/// Does the same sooner, by starting ptxas while its PTX is still being made.
class EarlyAssembler {
public:
  /// `target` and `hasLines` are a guess at the PTX. A wrong one costs time.
  EarlyAssembler(StringRef target, bool hasLines, StringRef options);
  ~EarlyAssembler();

  FailureOr<Cubin> assemble(StringRef ptx, Location loc);

private:
  struct Waiting;
  std::string options;
  std::unique_ptr<Waiting> waiting;
};

/// Gives `cubin`, which is `ptx` assembled, or one whose large blocks take a
/// few registers fewer, so that a multiprocessor holds two. A user who gives
/// ptxas `options` gets what those make.
Cubin makeRoomForTwoBlocks(Cubin cubin, StringRef ptx, const Chip &chip,
                           Location loc, StringRef options);

/// A user's PTX, with a comment by which `assemble` reports its faults at
/// `loc`.
std::string markInlinePtx(StringRef text, Location loc);

} // namespace mlir::gmem

#endif // GMEM_TARGET_TOOLKIT_H
