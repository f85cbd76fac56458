//===- Torch.cpp - Reading PyTorch's tensors ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// From release 2.10, PyTorch offers DLPack's C exchange API: a table of
// functions that give a tensor's layout and the current stream without entering
// Python. With an older release, the hooks ask for them in Python.
//
//===----------------------------------------------------------------------===//

#include "Torch.h"

using namespace gmem::launcher;

namespace {
enum Hook : uint8_t {
  kTensorType,
  kParameterType,
  kExchange,
  kDescribe,
  kGetStream,
  kIsNegated,
  kIsGradEnabled,
  kNoteWritten
};

/// A `DLTensor`.
struct Exchanged {
  char *data;
  int32_t deviceType, device;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *sizes, *strides;
  uint64_t byteOffset;
};
} // namespace

/// A `DLPackExchangeAPI`. Its functions return zero, or raise.
struct Torch::Exchange {
  uint32_t major, minor;
  void *older, *allocate, *exportOwned, *importOwned;
  int (*borrow)(void *object, Exchanged *tensor);
  int (*getStream)(int32_t deviceType, int32_t device, void **stream);
};

int64_t Tensor::getSpanItems() const {
  int64_t items = 1;
  for (int dim = 0; dim < rank; ++dim)
    items += (sizes[dim] - 1) * strides[dim];
  return items;
}

Torch::Torch(Tuple hooks) : hooks(hooks) {
  static constexpr char kName[] = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(hooks[kExchange], kName))
    return;
  const auto *offered = static_cast<const Exchange *>(
      PyCapsule_GetPointer(hooks[kExchange], kName));
  if (offered->major == 1 && offered->borrow)
    exchange = offered;
}

bool Torch::isTensor(PyObject *object) const {
  auto *type = reinterpret_cast<PyObject *>(Py_TYPE(object));
  return type == hooks[kTensorType] || type == hooks[kParameterType];
}

bool Torch::readExchanged(PyObject *object, Tensor &tensor) const {
  Exchanged given{};
  if (exchange->borrow(object, &given) || given.rank > Tensor::kMaxRank ||
      (given.rank && !given.strides))
    return false;
  tensor.address = reinterpret_cast<int64_t>(given.data) +
                   static_cast<int64_t>(given.byteOffset);
  tensor.dtype = int64_t{given.lanes} << 16 | given.code << 8 | given.bits;
  tensor.itemBytes = given.bits / 8;
  tensor.place = given.deviceType;
  tensor.device = given.device;
  tensor.rank = given.rank;
  for (int dim = 0; dim < tensor.rank; ++dim) {
    tensor.sizes[dim] = given.sizes[dim];
    tensor.strides[dim] = given.strides[dim];
  }
  return true;
}

bool Torch::readDescribed(PyObject *object, Tensor &tensor) const {
  Owned description = call(hooks[kDescribe], object);
  if (!description)
    return false;
  Tuple fields(description.get());
  Tuple sizes = fields.getTuple(5);
  Tuple strides = fields.getTuple(6);
  if (sizes.size() > Tensor::kMaxRank)
    return false;
  tensor.address = fields.getInteger(0);
  tensor.dtype = fields.getInteger(1);
  tensor.itemBytes = fields.getInteger(2);
  tensor.place = fields.getInteger(3);
  tensor.device = static_cast<int32_t>(fields.getInteger(4));
  tensor.rank = static_cast<int>(sizes.size());
  for (int dim = 0; dim < tensor.rank; ++dim) {
    tensor.sizes[dim] = sizes.getInteger(dim);
    tensor.strides[dim] = strides.getInteger(dim);
  }
  return !PyErr_Occurred();
}

/// A view of a storage that has been freed has its offset for an address. Real
/// addresses are seldom as low as an offset can be, so few need the question.
static bool hasStorage(PyObject *object, const Tensor &tensor) {
  constexpr int64_t kLargestStorage = int64_t{1} << 40;
  if (tensor.address >= kLargestStorage)
    return true;
  Owned offset(PyObject_CallMethod(object, "storage_offset", nullptr));
  int64_t items = 0;
  return tensor.address && offset && readInteger(offset.get(), items) &&
         items * tensor.itemBytes != tensor.address;
}

bool Torch::read(PyObject *object, Tensor &tensor) const {
  if (!(exchange ? readExchanged(object, tensor)
                 : readDescribed(object, tensor)))
    return false;
  for (int dim = 0; dim < tensor.rank; ++dim)
    if (!tensor.sizes[dim])
      return false;
  return tensor.itemBytes && !(tensor.address & (tensor.itemBytes - 1)) &&
         hasStorage(object, tensor) &&
         call(hooks[kIsNegated], object).get() == Py_False;
}

bool Torch::isUnrecorded(PyObject *object) const {
  static PyObject *const name = PyUnicode_InternFromString("requires_grad");
  Owned needs(PyObject_GetAttr(object, name));
  return needs && (needs.get() == Py_False ||
                   call(hooks[kIsGradEnabled]).get() == Py_False);
}

bool Torch::getStream(const Tensor &tensor, uint64_t &stream) const {
  if (exchange) {
    void *handle = nullptr;
    int status = exchange->getStream(static_cast<int32_t>(tensor.place),
                                     tensor.device, &handle);
    stream = reinterpret_cast<uint64_t>(handle);
    return !status;
  }
  Owned handle(PyObject_CallFunction(hooks[kGetStream], "i", tensor.device));
  stream = handle ? PyLong_AsUnsignedLongLongMask(handle.get()) : 0;
  return !PyErr_Occurred();
}

bool Torch::noteWritten(PyObject *tensors) const {
  return call(hooks[kNoteWritten], tensors) != nullptr;
}
