//===- Module.cpp - The native half of a launch from Python ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This module packs every launch, and repeats known launches on PyTorch's
// tensors by itself. It decides nothing. The general path, in Python, checks
// and compiles each new kind of call, and leaves a plan under the call's key:
//
//   arguments -> key -> plan -> globals unchanged? -> pack -> gmemLaunch
//                 |      |             |
//                 +------+-------------+--> otherwise, the general path
//
// All its state is in Python's own tuples and dictionaries, which the garbage
// collector can see. _launcher.pyi lists its functions.
//
//===----------------------------------------------------------------------===//

#include "Call.h"
#include "Dependencies.h"
#include "Packing.h"

using namespace gmem::launcher;

namespace {
/// The fields of a `Plan`.
enum PlanField : uint8_t {
  kLaunchFunction,
  kRaiseError,
  kKernel,
  kWatched,
  kWritten,
  kRows
};

/// Those of a `RowPlan`.
enum RowField : uint8_t { kShape, kParameters, kAllocations, kPhases, kReturn };
} // namespace

/// Returns `answer` for work that was given up. The general path will meet the
/// same error and explain it, so only the likes of Ctrl-C are passed on.
static PyObject *giveUp(PyObject *answer) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
    return nullptr;
  PyErr_Clear();
  return Py_NewRef(answer);
}

/// A tuple of the tensors at some indices.
static Owned select(const Call &call, Tuple indices) {
  Owned tensors(PyTuple_New(indices.size()));
  for (Py_ssize_t i = 0; tensors && i < indices.size(); ++i)
    PyTuple_SetItem(
        tensors.get(), i,
        Py_NewRef(call.arguments[indices.getInteger(i)].object.get()));
  return tensors;
}

static bool noteWritten(const Call &call, Tuple plan) {
  if (!plan.getTuple(kWritten).size())
    return true;
  Owned written = select(call, plan.getTuple(kWritten));
  return written && call.torch.noteWritten(written.get());
}

/// Queues the launch, or raises.
static bool queue(Tuple plan, const GMemLaunch *launch) {
  auto *function = reinterpret_cast<decltype(gmemLaunch) *>(
      plan.getInteger(kLaunchFunction));
  auto *kernel = reinterpret_cast<GMemKernel *>(plan.getInteger(kKernel));
  // The driver blocks when its queue is full.
  PyThreadState *thread = PyEval_SaveThread();
  bool isQueued = function(kernel, launch);
  PyEval_RestoreThread(thread);
  if (!isQueued)
    call(plan[kRaiseError]);
  return isQueued;
}

static PyObject *launchKernel(const Call &call, Tuple plan) {
  Packing packing;
  for (const Argument &argument : call.arguments) {
    const Tensor &tensor = argument.tensor;
    if (argument.object)
      packing.addArray(
          tensor.address, tensor.rank,
          [&](Py_ssize_t dim) { return tensor.sizes[dim]; },
          [&](Py_ssize_t dim) { return tensor.strides[dim]; });
    else
      packing.addScalar(argument.word);
  }
  return queue(plan, packing.finish(call.launch)) ? Py_NewRef(Py_True)
                                                  : nullptr;
}

static bool allocate(Call &given, Tuple allocations) {
  for (Py_ssize_t i = 0; i < allocations.size(); ++i) {
    Tuple allocation = allocations.getTuple(i);
    PyObject *like = given.arguments[allocation.getInteger(0)].object.get();
    if (!given.addAllocated(call(allocation[1], like)))
      return false;
  }
  return true;
}

/// A row function's kernel sees its arrays with their leading dimensions
/// merged, so only addresses and numbers come from the call.
static PyObject *launchRows(Call &call, Tuple plan) {
  Tuple rows = plan.getTuple(kRows);
  if (!allocate(call, rows.getTuple(kAllocations)) ||
      !readShape(rows[kShape], call.launch))
    return giveUp(Py_None);
  Packing packing;
  Tuple parameters = rows.getTuple(kParameters);
  Py_ssize_t index = 0;
  for (const Argument &argument : call.arguments) {
    if (argument.object)
      packing.addArray(argument.tensor.address, parameters.getTuple(index));
    else
      packing.addScalar(argument.word);
    ++index;
  }
  // A kernel with no workspace has no parameter for the phase, and ignores it.
  for (int64_t phase = 0; phase < rows.getInteger(kPhases); ++phase) {
    packing.addScalar(phase);
    if (!queue(plan, packing.finish(call.launch)))
      return nullptr;
    packing.removeScalar();
  }
  if (PyTuple_Check(rows[kReturn]))
    return select(call, rows.getTuple(kReturn)).release();
  return call.arguments[rows.getInteger(kReturn)].object.release();
}

static bool isCall(PyObject *const *given, Py_ssize_t count) {
  if (count == 4 && PyTuple_Check(given[0]) && PyTuple_Check(given[2]) &&
      PyDict_Check(given[3]))
    return true;
  PyErr_SetString(PyExc_TypeError, "expected (table, target, args, kwargs)");
  return false;
}

static PyObject *repeat(PyObject *, PyObject *const *given, Py_ssize_t count) {
  if (!isCall(given, count))
    return nullptr;
  Call call{Tuple(given[0])};
  // This reference keeps the kernel loaded if another thread replaces it.
  Owned found =
      call.read(given[1], given[2], given[3]) ? call.findPlan() : nullptr;
  Tuple plan(found.get());
  if (!found || !areCurrent(plan.getTuple(kWatched)) ||
      !call.torch.getStream(call.getFirst(), call.launch.stream) ||
      !noteWritten(call, plan))
    return giveUp(Py_None);
  return plan[kRows] == Py_None ? launchKernel(call, plan)
                                : launchRows(call, plan);
}

static PyObject *findKey(PyObject *, PyObject *const *given, Py_ssize_t count) {
  if (!isCall(given, count))
    return nullptr;
  Call call{Tuple(given[0])};
  return call.read(given[1], given[2], given[3]) ? call.getKey().release()
                                                 : giveUp(Py_None);
}

static PyObject *checkWatched(PyObject *, PyObject *watched) {
  return areCurrent(Tuple(watched)) ? Py_NewRef(Py_True) : giveUp(Py_False);
}

static PyObject *pack(PyObject *, PyObject *args) {
  long long grid[3];
  long long block[3];
  long long sharedBytes = 0;
  unsigned long long stream = 0;
  PyObject *all = nullptr;
  if (!PyArg_ParseTuple(args, "(LLL)(LLL)LKO!", &grid[0], &grid[1], &grid[2],
                        &block[0], &block[1], &block[2], &sharedBytes, &stream,
                        &PyTuple_Type, &all))
    return nullptr;
  Packing packing;
  Tuple parameters(all);
  for (Py_ssize_t i = 0; i < parameters.size(); ++i) {
    if (Tuple view = parameters.getTuple(i); PyTuple_Check(parameters[i]))
      packing.addArray(view.getInteger(0), view);
    else
      packing.addScalar(parameters.getInteger(i));
  }
  if (PyErr_Occurred())
    return nullptr;
  const GMemLaunch *launch = packing.finish({{grid[0], grid[1], grid[2]},
                                             {block[0], block[1], block[2]},
                                             sharedBytes,
                                             stream,
                                             0});
  return PyBytes_FromStringAndSize(reinterpret_cast<const char *>(launch),
                                   static_cast<Py_ssize_t>(packing.getBytes()));
}

/// Python's table of methods has one type for functions of every signature.
template <typename Function>
static PyCFunction asMethod(Function *function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
PyMODINIT_FUNC PyInit__launcher() {
  static PyMethodDef methods[] = {
      {"repeat", asMethod(repeat), METH_FASTCALL, nullptr},
      {"find_key", asMethod(findKey), METH_FASTCALL, nullptr},
      {"are_current", checkWatched, METH_O, nullptr},
      {"pack", pack, METH_VARARGS, nullptr},
      {}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT,
                               "_launcher",
                               nullptr,
                               0,
                               methods,
                               nullptr,
                               nullptr,
                               nullptr,
                               nullptr};
  return PyModuleDef_Init(&module);
}
