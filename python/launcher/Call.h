//===- Call.h - The arguments of one call, and its key --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_CALL_H
#define GMEM_LAUNCHER_CALL_H

#include "Scratch.h"
#include "Torch.h"
#include "gmem-c/Runtime.h"

#include <vector>

namespace gmem::launcher {

/// An argument that the kernel gets at run time: a tensor, or else a number.
struct Argument {
  /// Null for a number.
  Owned object;
  int64_t word;
  Tensor tensor;
};

/// Reads `(blocks, threads)` or `(blocks, threads, shared bytes)`. It fails for
/// all but plain integers, and for a grid of no blocks.
bool readShape(PyObject *shape, GMemLaunch &launch);

/// Two calls with one key pass the same checks and run the same code, so the
/// key holds all that the general path looks at. A function that returns false
/// leaves the call to that path, and may have left an exception.
class Call {
  Scratch scratch;

public:
  /// `table` is a `Table` of launcher.py.
  explicit Call(Tuple table);

  /// `target` is the shape of a kernel's launch, or a row function's `out`.
  bool read(PyObject *target, PyObject *args, PyObject *kwargs);

  Owned getKey() const;
  /// The plan that the table has for the key, if any.
  Owned findPlan() const;

  /// Adds a tensor that has just been allocated beside the first one.
  bool addAllocated(Owned object);

  /// The first tensor, of a call that has been read.
  const Tensor &getFirst() const { return arguments[first].tensor; }

  Torch torch;
  GMemLaunch launch{};
  std::pmr::vector<Argument> arguments{&scratch};

private:
  bool addParameters(Tuple args, PyObject *kwargs);
  bool addValue(PyObject *value, PyObject *role);
  bool addTensor(PyObject *value);
  bool addConstant(PyObject *value, int depth = 0);
  bool addResults(PyObject *out);

  Tuple table;
  bool isRows;
  Py_ssize_t first = -1;
  std::pmr::vector<int64_t> key{&scratch};
};

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_CALL_H
