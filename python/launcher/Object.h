//===- Object.h - Python's objects, by its stable ABI ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_OBJECT_H
#define GMEM_LAUNCHER_OBJECT_H

#include <Python.h>

#include <cstdint>
#include <memory>

namespace gmem::launcher {

struct Release {
  void operator()(PyObject *object) const { Py_DECREF(object); }
};
/// A strong reference. It is null if the call that should give it has raised.
using Owned = std::unique_ptr<PyObject, Release>;

inline Owned own(PyObject *borrowed) { return Owned(Py_XNewRef(borrowed)); }

template <typename... Arguments>
Owned call(PyObject *function, Arguments *...arguments) {
  return Owned(PyObject_CallFunctionObjArgs(function, arguments..., nullptr));
}

/// A tuple whose layout is known, as the package has made it or checked it.
class Tuple {
public:
  explicit Tuple(PyObject *object) : object(object) {}

  Py_ssize_t size() const { return PyTuple_Size(object); }
  PyObject *operator[](Py_ssize_t index) const {
    return PyTuple_GetItem(object, index);
  }
  Tuple getTuple(Py_ssize_t index) const { return Tuple((*this)[index]); }
  bool getBool(Py_ssize_t index) const { return (*this)[index] == Py_True; }
  /// The low 64 bits of an `int`.
  int64_t getInteger(Py_ssize_t index) const {
    return static_cast<int64_t>(PyLong_AsUnsignedLongLongMask((*this)[index]));
  }

private:
  PyObject *object;
};

/// Reads an `int` of the user's, unless it is something else or is too large.
inline bool readInteger(PyObject *object, int64_t &value) {
  if (!PyLong_CheckExact(object))
    return false;
  int overflows = 0;
  value = PyLong_AsLongLongAndOverflow(object, &overflows);
  return !overflows;
}

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_OBJECT_H
