//===- Call.cpp - The arguments of one call, and its key ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

#include <algorithm>
#include <cstring>

using namespace gmem::launcher;

namespace {
enum TableField : uint8_t {
  kPlans,
  kHooks,
  kNames,
  kDefaults,
  kRoles,
  kIsRows,
  kIndex32
};

/// What follows in a key. A constant starts with the address of its type.
enum Tag : uint8_t { kTensor, kInteger, kFloat, kBool, kResults, kOverlap };
} // namespace

static bool readExtent(PyObject *sizes, int64_t (&extent)[3]) {
  extent[1] = extent[2] = 1;
  if (!PyTuple_CheckExact(sizes))
    return readInteger(sizes, extent[0]);
  Tuple given(sizes);
  if (given.size() < 1 || given.size() > 3)
    return false;
  for (Py_ssize_t axis = 0; axis < given.size(); ++axis)
    if (!readInteger(given[axis], extent[axis]))
      return false;
  return true;
}

bool gmem::launcher::readShape(PyObject *shape, GMemLaunch &launch) {
  Tuple parts(shape);
  Py_ssize_t count = PyTuple_Check(shape) ? parts.size() : 0;
  return (count == 2 ||
          (count == 3 && readInteger(parts[2], launch.dynamicSharedBytes))) &&
         readExtent(parts[0], launch.grid) &&
         readExtent(parts[1], launch.block) && launch.grid[0] &&
         launch.grid[1] && launch.grid[2];
}

static int64_t getBits(PyObject *number) {
  double value = PyFloat_AsDouble(number);
  int64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

Call::Call(Tuple table)
    : torch(table.getTuple(kHooks)), table(table),
      isRows(table.getBool(kIsRows)) {
  constexpr size_t kUsualArguments = 12;
  constexpr size_t kUsualKeyWords = 128;
  arguments.reserve(kUsualArguments);
  key.reserve(kUsualKeyWords);
}

/// Numbers, strings and tuples count by value, and all else by its address. A
/// plan keeps its constants alive, so no other object comes to have that.
bool Call::addConstant(PyObject *value, int depth) {
  constexpr int kMaxDepth = 8;
  key.push_back(reinterpret_cast<int64_t>(Py_TYPE(value)));
  if (PyLong_CheckExact(value))
    return readInteger(value, key.emplace_back());
  if (PyUnicode_CheckExact(value)) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    if (!text)
      return false;
    key.push_back(size);
    key.insert(key.end(), text, text + size);
    return true;
  }
  if (PyTuple_Check(value)) {
    Tuple parts(value);
    key.push_back(parts.size());
    for (Py_ssize_t i = 0; i < parts.size(); ++i)
      if (depth == kMaxDepth || !addConstant(parts[i], depth + 1))
        return false;
    return true;
  }
  key.push_back(PyFloat_CheckExact(value) ? getBits(value)
                                          : reinterpret_cast<int64_t>(value));
  return true;
}

bool Call::addTensor(PyObject *value) {
  if (first < 0)
    first = static_cast<Py_ssize_t>(arguments.size());
  Argument &argument = arguments.emplace_back();
  argument.object = own(value);
  Tensor &tensor = argument.tensor;
  if (!torch.read(value, tensor) || !torch.isUnrecorded(value))
    return false;
  const int64_t *sizes = tensor.sizes.data();
  const int64_t *strides = tensor.strides.data();
  int rank = tensor.rank;
  bool isUnit = !rank || strides[rank - 1] == 1 || sizes[rank - 1] == 1;
  key.push_back(kTensor | isUnit << 8 | rank << 16 | tensor.place << 24 |
                int64_t{tensor.device} << 32);
  key.push_back(tensor.dtype);
  // A row function's variant, grid and layout follow from the very sizes.
  if (isRows) {
    key.insert(key.end(), sizes, sizes + rank);
    key.insert(key.end(), strides, strides + rank);
  }
  auto fits = [](int64_t items) { return items <= INT32_MAX; };
  return !table.getBool(kIndex32) || (fits(tensor.getSpanItems()) &&
                                      std::all_of(sizes, sizes + rank, fits));
}

/// `role` is None for a `constexpr`, and otherwise the limits of an integer.
bool Call::addValue(PyObject *value, PyObject *role) {
  if (role == Py_None)
    return addConstant(value);
  if (torch.isTensor(value))
    return addTensor(value);
  int64_t word = 0;
  if (PyLong_CheckExact(value)) {
    Tuple limits(role);
    if (!readInteger(value, word) || word < limits.getInteger(0) ||
        word > limits.getInteger(1))
      return false;
    key.push_back(kInteger);
  } else if (PyFloat_CheckExact(value)) {
    word = getBits(value);
    key.push_back(kFloat);
  } else if (PyBool_Check(value) && !isRows) {
    word = value == Py_True;
    key.push_back(kBool);
  } else {
    return addConstant(value);
  }
  arguments.emplace_back().word = word;
  return true;
}

bool Call::addParameters(Tuple args, PyObject *kwargs) {
  Tuple names = table.getTuple(kNames);
  Tuple defaults = table.getTuple(kDefaults);
  Tuple roles = table.getTuple(kRoles);
  Py_ssize_t count = names.size();
  Py_ssize_t given = args.size();
  Py_ssize_t unused = PyDict_Size(kwargs);
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyObject *value = i < given ? args[i] : PyDict_GetItem(kwargs, names[i]);
    unused -= value && i >= given;
    // A missing argument becomes `Parameter.empty`, which is in no plan's key.
    if (!addValue(value ? value : defaults[i], roles[i]))
      return false;
  }
  return given <= count && !unused && first >= 0;
}

bool Call::addResults(PyObject *out) {
  if (out == Py_None)
    return true;
  bool isSeveral = PyTuple_CheckExact(out) || PyList_CheckExact(out);
  Owned all(isSeveral ? PySequence_Tuple(out) : PyTuple_Pack(1, out));
  if (!all)
    return false;
  Tuple results(all.get());
  key.push_back(kResults);
  for (Py_ssize_t i = 0; i < results.size(); ++i) {
    if (!torch.isTensor(results[i]) || !addTensor(results[i]))
      return false;
    // Where two spans meet, their distance decides whether elements are shared.
    const Tensor &result = arguments.back().tensor;
    int64_t bytes = result.getSpanItems() * result.itemBytes;
    for (size_t j = 0; j + 1 < arguments.size(); ++j) {
      const Tensor &other = arguments[j].tensor;
      int64_t distance = other.address - result.address;
      if (arguments[j].object && distance < bytes &&
          -distance < other.getSpanItems() * other.itemBytes)
        key.insert(key.end(), {kOverlap, static_cast<int64_t>(j), distance});
    }
  }
  return true;
}

bool Call::read(PyObject *target, PyObject *args, PyObject *kwargs) {
  if (isRows)
    return addParameters(Tuple(args), kwargs) && addResults(target);
  if (!readShape(target, launch))
    return false;
  key.assign(std::begin(launch.block), std::end(launch.block));
  return addParameters(Tuple(args), kwargs);
}

Owned Call::getKey() const {
  return Owned(PyBytes_FromStringAndSize(
      reinterpret_cast<const char *>(key.data()),
      static_cast<Py_ssize_t>(key.size() * sizeof(int64_t))));
}

Owned Call::findPlan() const {
  Owned bytes = getKey();
  return own(bytes ? PyDict_GetItemWithError(table[kPlans], bytes.get())
                   : nullptr);
}

bool Call::addAllocated(Owned object) {
  // A mode of PyTorch's may give a fake tensor, or one on another device.
  if (!object || !torch.isTensor(object.get()))
    return false;
  Argument &argument = arguments.emplace_back();
  argument.object = std::move(object);
  Tensor &tensor = argument.tensor;
  return torch.read(argument.object.get(), tensor) &&
         tensor.place == getFirst().place && tensor.device == getFirst().device;
}
