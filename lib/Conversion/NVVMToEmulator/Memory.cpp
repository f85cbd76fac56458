//===- Memory.cpp - Checked memory accesses -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each access becomes a call that checks it, and then the host's own load or
// store. A predicated instruction needs no branch: if it is off, the check is
// of no bytes, and the access goes to a temporary on the stack.
//
//   gmem.ld %a if %c, with a fill
//
//   gmemEmuAccess(site, %a, %c ? bytes : 0)
//   %v = load (%c ? %a : temporary)
//   result = %c ? %v : fill
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "gmem/Target/Hardware.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;
using namespace mlir::gmem::emulator;

Value EmulatorConverter::getTemporary(uint64_t bytes) {
  auto function = cast<LLVM::LLVMFuncOp>(builder.getBlock()->getParentOp());
  auto type = LLVM::LLVMArrayType::get(builder.getI8Type(), bytes);
  LLVM::AllocaOp &slot = temporaries[function];
  if (!slot) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&function.front());
    slot = LLVM::AllocaOp::create(builder,
                                  builder.getType<LLVM::LLVMPointerType>(),
                                  type, i32(1), /*alignment=*/8);
  }
  if (cast<LLVM::LLVMArrayType>(slot.getElemType()).getNumElements() < bytes)
    slot.setElemType(type);
  return slot;
}

static Value advance(ImplicitLocOpBuilder &builder, Value pointer, Type type,
                     size_t count) {
  return LLVM::GEPOp::create(builder, pointer.getType(), type, pointer,
                             LLVM::GEPArg(static_cast<int32_t>(count)));
}

static void storeAll(ImplicitLocOpBuilder &builder, Value pointer,
                     ValueRange values) {
  for (auto [i, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(builder, value,
                          advance(builder, pointer, value.getType(), i));
}

/// Checks an instruction and returns its address, or a harmless one if its
/// predicate is false.
template <typename Op>
static Value checkInstruction(EmulatorConverter &c, Op op, unsigned bytes,
                              unsigned flags) {
  ImplicitLocOpBuilder &builder = c.builder;
  Value address = LLVM::AddOp::create(
      builder, op.getAddress(),
      LLVM::ConstantOp::create(builder, builder.getI64Type(),
                               op.getOffsetAttr().getInt()));
  Value pointer = LLVM::IntToPtrOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(), address);
  Value size = c.i32(bytes);
  if (Value on = op.getCondition()) {
    size = LLVM::SelectOp::create(builder, on, size, c.i32(0));
    pointer = LLVM::SelectOp::create(builder, on, pointer,
                                     c.getTemporary(Hardware::kAccess256Bytes));
  }
  flags |= getOrderFlags(op);
  std::optional<int> site = c.sites.getMark(op);
  c.call("gmemEmuAccess", {},
         {c.i32(site ? *site : c.sites.add(op)), c.i32(c.numInstructions++),
          address, size, c.i32(bytes),
          c.i32(site ? flags | kRequested : flags)});
  return pointer;
}

static void convertLoad(EmulatorConverter &c, LdOp op) {
  ImplicitLocOpBuilder &builder = c.builder;
  c.hasReadOnlyLoads |= op.getReadOnly();
  Value pointer = checkInstruction(c, op, op.getBytes(),
                                   (op.getOrder() ? kPolls : 0) |
                                       (op.getReadOnly() ? kReadOnly : 0));
  for (auto [i, result] : llvm::enumerate(op.getResults())) {
    Type word = result.getType();
    Type type =
        op.getBytes() < 4 ? builder.getIntegerType(8 * op.getBytes()) : word;
    Value value =
        LLVM::LoadOp::create(builder, type, advance(builder, pointer, type, i));
    if (type != word && op.getSignExtend())
      value = LLVM::SExtOp::create(builder, word, value);
    else if (type != word)
      value = LLVM::ZExtOp::create(builder, word, value);
    if (op.getCondition())
      value = LLVM::SelectOp::create(builder, op.getCondition(), value,
                                     op.getFill()[i]);
    result.replaceAllUsesWith(value);
  }
}

static void convertStore(EmulatorConverter &c, StOp op) {
  SmallVector<Value> words = op.getWords();
  if (op.getBytes() < 4)
    words[0] = LLVM::TruncOp::create(
        c.builder, c.builder.getIntegerType(8 * op.getBytes()), words[0]);
  unsigned flags =
      op->hasAttr(GMemDialect::kJointAttrName) ? kWrites | kJoint : kWrites;
  storeAll(c.builder, checkInstruction(c, op, op.getBytes(), flags), words);
}

/// A prefetch whose site is not a `gmem.prefetch` was added by the compiler
/// ahead of a store, so it is checked against that store's request.
static void convertPrefetch(EmulatorConverter &c, PfOp op) {
  std::optional<int> site = c.sites.getMark(op);
  bool isAhead =
      site && c.sites.getOpName(*site) != PrefetchOp::getOperationName();
  checkInstruction(c, op, 1, isAhead ? kPrefetches | kAhead : kPrefetches);
}

static void convertRequest(EmulatorConverter &c, RequestOp op) {
  Value fields = c.getTemporary(8 * op.getFields().size());
  storeAll(c.builder, fields, op.getFields());
  c.call("gmemEmuRequest", {}, {c.i32(op.getSite()), fields});
}

/// Checks an upstream load, store or atomic, which stays as it is.
template <typename Op>
static void checkPlain(EmulatorConverter &c, Op op, Value pointer, Type type,
                       unsigned flags) {
  auto bytes = static_cast<int64_t>(c.layout.getTypeSize(type).getFixedValue());
  // The data layout pads a vector, but an access moves only its elements.
  if (auto vector = dyn_cast<VectorType>(type))
    bytes = llvm::divideCeilSigned(
        vector.getNumElements() *
            static_cast<int64_t>(
                c.layout.getTypeSizeInBits(vector.getElementType())),
        8);
  bool isScalar = type.isIntOrFloat() && llvm::isPowerOf2_64(bytes);
  flags |= getOrderFlags(op);
  op.removeSyncscopeAttr();
  unsigned space =
      cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace();
  if (space != NVVM::NVVMMemorySpace::Global)
    flags |= kAnySpace;
  if (space == NVVM::NVVMMemorySpace::Shared ||
      space == NVVM::NVVMMemorySpace::SharedCluster)
    flags |= kSharedOnly;
  // The compare-and-swap loop of a `gmem.atomic` is held to its request.
  std::optional<int> site = c.sites.getMark(op);
  if (site && flags & kPolls)
    flags |= kRequested;
  c.call(
      "gmemEmuAccess", {},
      {c.i32(flags & kRequested ? *site
                                : c.sites.add(op, c.sites.getSourceName(op))),
       c.i32(c.numInstructions++), c.toAddress(pointer), c.i32(bytes),
       c.i32(op.getAlignment().value_or(isScalar ? bytes : 1)), c.i32(flags)});
}

/// Checks a copy or a fill, which stays as it is.
static void checkBulk(EmulatorConverter &c, Operation *op) {
  Type i64 = c.builder.getI64Type();
  auto fixed = op->getAttrOfType<IntegerAttr>("len");
  Value bytes = fixed ? c.i64(fixed.getInt()) : op->getOperand(2);
  if (bytes.getType().getIntOrFloatBitWidth() != 64)
    bytes = LLVM::ZExtOp::create(c.builder, i64, bytes);
  for (OpOperand &operand : op->getOpOperands())
    if (isa<LLVM::LLVMPointerType>(operand.get().getType()))
      c.call("gmemEmuAccessRange", {},
             {c.i32(c.sites.add(op)), c.toAddress(operand.get()), bytes,
              c.i32(operand.getOperandNumber() ? 0 : kWrites)});
}

/// Makes a float atomic treat subnormals and zeros as a GPU does.
static void convertFloatAtomic(EmulatorConverter &c, LLVM::AtomicRMWOp op) {
  ImplicitLocOpBuilder &builder = c.builder;
  Type type = op.getType();
  LLVM::AtomicBinOp kind = op.getBinOp();
  Value old;
  if (kind == LLVM::AtomicBinOp::fadd && type.isF32()) {
    old = c.call("gmemEmuAtomicAdd", type,
                 {c.toAddress(op.getPtr()), op.getVal()});
  } else if (kind == LLVM::AtomicBinOp::fmax ||
             kind == LLVM::AtomicBinOp::fmin) {
    // No other thread of the launch runs in between.
    old = LLVM::LoadOp::create(builder, type, op.getPtr());
    LLVM::StoreOp::create(
        builder,
        c.buildExtremum(kind == LLVM::AtomicBinOp::fmax, old, op.getVal()),
        op.getPtr());
  } else {
    return;
  }
  op.replaceAllUsesWith(old);
  op.erase();
}

static LLVM::AtomicBinOp getOperation(AtomOp op) {
  using Kind = AtomicKind;
  using Op = LLVM::AtomicBinOp;
  static constexpr std::pair<Kind, Op> kOperations[] = {
      {Kind::Add, Op::add},      {Kind::MinUI, Op::umin},
      {Kind::MinSI, Op::min},    {Kind::MinNumF, Op::fmin},
      {Kind::MaxUI, Op::umax},   {Kind::MaxSI, Op::max},
      {Kind::MaxNumF, Op::fmax}, {Kind::And, Op::_and},
      {Kind::Or, Op::_or},       {Kind::Xor, Op::_xor},
      {Kind::Assign, Op::xchg}};
  if (op.getKind() == Kind::Add && isa<FloatType>(op.getElement()))
    return Op::fadd;
  return llvm::find_if(kOperations,
                       [&](auto entry) { return entry.first == op.getKind(); })
      ->second;
}

/// Becomes one of the host's atomics for each element.
static void convertAtom(EmulatorConverter &c, AtomOp op) {
  ImplicitLocOpBuilder &builder = c.builder;
  Value pointer = checkInstruction(
      c, op, op.getBytes(),
      kWrites | kPolls | (op.getShared() ? kAnySpace | kSharedOnly : 0));
  unsigned bits = 8 * getElementBytes(op.getElement());
  Type integer = builder.getIntegerType(bits);
  Type type =
      isa<FloatType>(op.getElement()) && op.getKind() != AtomicKind::Assign
          ? op.getElement()
          : integer;
  size_t position = 0;
  for (auto [i, word] : llvm::enumerate(op.getWords())) {
    Type wide = word.getType();
    Value zero = LLVM::ZeroOp::create(builder, wide);
    Value old = zero;
    unsigned used = std::min(wide.getIntOrFloatBitWidth(), 8 * op.getBytes());
    for (int64_t at = 0; at < used; at += bits) {
      Value shift = LLVM::ConstantOp::create(builder, wide, at);
      Value value = LLVM::LShrOp::create(builder, word, shift);
      if (wide != integer)
        value = LLVM::TruncOp::create(builder, integer, value);
      auto update = LLVM::AtomicRMWOp::create(
          builder, getOperation(op),
          advance(builder, pointer, integer, position++),
          LLVM::BitcastOp::create(builder, type, value),
          LLVM::AtomicOrdering::seq_cst);
      value = LLVM::BitcastOp::create(builder, integer, update);
      if (wide != integer)
        value = LLVM::ZExtOp::create(builder, wide, value);
      old = LLVM::OrOp::create(builder, old,
                               LLVM::ShlOp::create(builder, value, shift));
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(update);
      convertFloatAtomic(c, update);
    }
    if (op.getCondition())
      old = LLVM::SelectOp::create(builder, op.getCondition(), old, zero);
    if (!op.getOld().empty())
      op.getOld()[i].replaceAllUsesWith(old);
  }
}

bool EmulatorConverter::convertMemoryOp(Operation *op) {
  bool isHandled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](LdOp op) { convertLoad(*this, op); })
      .Case([&](StOp op) { convertStore(*this, op); })
      .Case([&](AtomOp op) { convertAtom(*this, op); })
      .Case<FenceOp, LLVM::FenceOp, NVVM::MembarOp, NVVM::FenceScClusterOp>(
          [&](Operation *) {
            call("gmemEmuFence", {}, i32(getOrderFlags(op)));
            LLVM::FenceOp::create(builder, LLVM::AtomicOrdering::seq_cst);
          })
      .Case([&](PfOp op) { convertPrefetch(*this, op); })
      .Case([&](RequestOp op) { convertRequest(*this, op); })
      .Case([&](PolicyOp op) {
        op->replaceAllUsesWith(LLVM::ZeroOp::create(builder, op.getType()));
      })
      .Case([&](LLVM::LoadOp op) {
        bool polls = op.getVolatile_() ||
                     op.getOrdering() != LLVM::AtomicOrdering::not_atomic;
        checkPlain(*this, op, op.getAddr(), op.getType(),
                   (polls ? kPolls : 0) | (op.getInvariant() ? kReadOnly : 0));
        hasReadOnlyLoads |= op.getInvariant();
      })
      .Case([&](LLVM::StoreOp op) {
        checkPlain(*this, op, op.getAddr(), op.getValue().getType(), kWrites);
      })
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp>([&](auto op) {
        checkPlain(*this, op, op.getPtr(), op.getVal().getType(),
                   kWrites | kPolls);
      })
      .Case<LLVM::MemcpyOp, LLVM::MemmoveOp, LLVM::MemcpyInlineOp,
            LLVM::MemsetOp, LLVM::MemsetInlineOp>(
          [&](auto op) { checkBulk(*this, op); })
      .Default([&](Operation *) { isHandled = false; });
  if (auto atomic = dyn_cast<LLVM::AtomicRMWOp>(op))
    convertFloatAtomic(*this, atomic);
  else if (isHandled && (!isa<LLVM::LLVMDialect>(op->getDialect()) ||
                         isa<LLVM::FenceOp>(op)))
    op->erase();
  return isHandled;
}
