//===- Torch.h - Reading PyTorch's tensors --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_TORCH_H
#define GMEM_LAUNCHER_TORCH_H

#include "Object.h"

#include <array>

namespace gmem::launcher {

struct Tensor {
  static constexpr int kMaxRank = 8;

  int64_t address;
  /// Each of these two is equal for tensors that agree in it, and says no more.
  int64_t dtype, place;
  int64_t itemBytes;
  int32_t device;
  int rank;
  std::array<int64_t, kMaxRank> sizes, strides;

  /// From the first element's start to the last one's end. No stride is
  /// negative in PyTorch.
  int64_t getSpanItems() const;
};

/// The `Hooks` of tensors.py. Nothing here is compiled against PyTorch. A
/// function that returns false may have left an exception.
class Torch {
public:
  explicit Torch(Tuple hooks);

  bool isTensor(PyObject *object) const;

  /// Fails for a tensor that is empty, or whose elements are not where its
  /// address and strides say.
  bool read(PyObject *object, Tensor &tensor) const;

  /// Whether autograd is not recording what is done with it.
  bool isUnrecorded(PyObject *object) const;

  /// PyTorch's current stream on the tensor's device.
  bool getStream(const Tensor &tensor, uint64_t &stream) const;

  /// Counts up the versions of a tuple of tensors.
  bool noteWritten(PyObject *tensors) const;

private:
  struct Exchange;

  bool readExchanged(PyObject *object, Tensor &tensor) const;
  bool readDescribed(PyObject *object, Tensor &tensor) const;

  Tuple hooks;
  const Exchange *exchange = nullptr;
};

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_TORCH_H
