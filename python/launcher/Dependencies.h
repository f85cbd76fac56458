//===- Dependencies.h - Whether a kernel's globals have changed -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef GMEM_LAUNCHER_DEPENDENCIES_H
#define GMEM_LAUNCHER_DEPENDENCIES_H

#include "Object.h"

namespace gmem::launcher {

/// Whether `scope[name]` is `value`, which is `missing` for an absent name.
inline bool holds(PyObject *scope, PyObject *name, PyObject *value,
                  PyObject *missing) {
  if (PyDict_CheckExact(scope)) {
    PyObject *now = PyDict_GetItemWithError(scope, name);
    return now ? now == value : value == missing && !PyErr_Occurred();
  }
  if (value == missing)
    return PySequence_Contains(scope, name) == 0;
  return Owned(PyObject_GetItem(scope, name)).get() == value;
}

/// Whether all in a `Watched` of dependencies.py is as it was. If not, it may
/// have left an exception.
inline bool areCurrent(Tuple watched) {
  Tuple entries = watched.getTuple(0);
  Tuple objects = watched.getTuple(1);
  PyObject *checkContents = watched[2];
  PyObject *missing = watched[3];
  for (Py_ssize_t i = 0, end = entries.size(); i < end; ++i)
    if (Tuple entry = entries.getTuple(i);
        !holds(entry[0], entry[1], entry[2], missing))
      return false;
  for (Py_ssize_t i = 0, end = objects.size(); i < end; ++i)
    if (Tuple object = objects.getTuple(i); call(object[0]).get() != object[1])
      return false;
  return checkContents == Py_None || call(checkContents).get() == Py_True;
}

} // namespace gmem::launcher

#endif // GMEM_LAUNCHER_DEPENDENCIES_H
