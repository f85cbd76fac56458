//===- AtomicLowering.cpp - Atomics, as instructions ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An atomic is cut into aligned pieces, as a store is, and its address is
// tested where that allows wider ones. A piece that the guards cut through goes
// an element at a time:
//
//   10 x bf16, valid = 9, 2 bytes past a word's boundary
//
//   memory       . a|b c|d e|f g|h i|. .
//   pieces         2 4   4   4   4   2     the last is switched off
//
// Each piece is one `gmem.atom` if the chip has that (AtomicPlan.cpp), and
// otherwise a loop:
//
//   before = load;  while ((found = swap(before, kind(before, v))) != before)
//   ...
//
// A piece that is switched off gives zeros, so results are joined by `or`.
//
//===----------------------------------------------------------------------===//

#include "AccessLowering.h"

#include "gmem/Dialect/GMem/Transforms/AtomicPlan.h"
#include "gmem/Support/MemorySpace.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::gmem;

static LLVM::AtomicOrdering toLLVM(std::optional<Ordering> order) {
  if (order == Ordering::Acquire)
    return LLVM::AtomicOrdering::acquire;
  if (order == Ordering::Release)
    return LLVM::AtomicOrdering::release;
  return order == Ordering::AcqRel ? LLVM::AtomicOrdering::acq_rel
                                   : LLVM::AtomicOrdering::monotonic;
}

/// LLVM's name for a scope. That of `sys` is empty.
static StringRef toLLVM(std::optional<Scope> scope) {
  if (scope == Scope::CTA)
    return "block";
  if (scope == Scope::Cluster)
    return "cluster";
  return scope == Scope::Sys ? "" : "device";
}

namespace {
class UpdateLowering {
public:
  template <typename Op>
  UpdateLowering(ImplicitLocOpBuilder &builder, Op op, AtomicKind kind,
                 Value expected, Address address, const Chip &chip);
  void run();

private:
  /// Each of these gives what the bytes held, or nothing if that is not used.
  Words emitTests(unsigned tested);
  Words emitPieces(Congruence at);
  Words emitGuarded(Piece piece);
  /// Gives zeros unless it `isOn`.
  Words emitPiece(Piece piece, Int isOn);
  Words emitLoop(Piece piece);

  Words branch(Int condition, unsigned size, function_ref<Words()> ifTrue,
               function_ref<Words()> ifFalse = {});
  Value getPointer(Piece piece);
  /// Gives what the bits were.
  Int buildSwap(Value pointer, Value from, Value to);
  Int toBits(const Words &words);
  Words toWords(Int bits);

  ImplicitLocOpBuilder &builder;
  AccessOpInterface op;
  const Chip &chip;
  Address address;
  Update update;
  std::optional<Ordering> order;
  std::optional<Scope> scope;
  unsigned elementBytes, registerBytes;
  bool isUsed;
  /// `expected` is empty unless it is a compare-and-exchange.
  Words operand, expected;
  /// Whether the guards allow each element.
  SmallVector<Int> wanted;
};
} // namespace

template <typename Op>
UpdateLowering::UpdateLowering(ImplicitLocOpBuilder &builder, Op source,
                               AtomicKind kind, Value compared, Address address,
                               const Chip &chip)
    : builder(builder), op(source), chip(chip), address(address),
      update{kind, op.getBase().getType().getElementType(), isShared(op)},
      order(source.getOrder()), scope(source.getScope()),
      elementBytes(op.getElementBytes()),
      registerBytes(std::max(elementBytes, 4U)), isUsed(!op->use_empty()),
      operand(Words::pack(builder, source.getValue(), registerBytes)) {
  if (compared)
    expected = Words::pack(builder, compared, registerBytes);
  wanted.assign(op.getLength(), op.getCondition()
                                    ? Int(builder, op.getCondition())
                                    : Int::i1(builder, true));
  if (op.getMask())
    for (auto [isOn, bit] :
         llvm::zip(wanted, getElements(builder, op.getMask())))
      isOn = isOn & bit;
  if (op.getValid())
    for (auto [i, isOn] : llvm::enumerate(wanted))
      isOn = isOn & (Int(builder, op.getValid()) > static_cast<int64_t>(i));
}

Words UpdateLowering::branch(Int condition, unsigned size,
                             function_ref<Words()> ifTrue,
                             function_ref<Words()> ifFalse) {
  size = isUsed ? size : 0;
  auto build = [&](function_ref<Words()> side) {
    Words old = side ? side() : Words();
    if (isUsed && !side)
      old = Words::zeros(builder, size, registerBytes);
    return old.registers;
  };
  return {buildIf(
              condition, [&] { return build(ifTrue); },
              [&] { return build(ifFalse); }),
          size};
}

Int UpdateLowering::toBits(const Words &words) {
  return words.registers[0].zext(builder.getIntegerType(8 * words.size));
}

Words UpdateLowering::toWords(Int bits) {
  return {{bits.zext(builder.getIntegerType(8 * registerBytes))},
          getElementBytes(bits.getType())};
}

Value UpdateLowering::getPointer(Piece piece) {
  auto space =
      static_cast<unsigned>(update.isShared ? Space::Shared : Space::Global);
  return LLVM::IntToPtrOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(space),
      (address.base + (address.offset + piece.offset)).get());
}

Int UpdateLowering::buildSwap(Value pointer, Value from, Value to) {
  LLVM::AtomicOrdering success = toLLVM(order);
  bool acquires = success == LLVM::AtomicOrdering::acquire ||
                  success == LLVM::AtomicOrdering::acq_rel;
  Value outcome =
      LLVM::AtomicCmpXchgOp::create(builder, pointer, from, to, success,
                                    acquires ? LLVM::AtomicOrdering::acquire
                                             : LLVM::AtomicOrdering::monotonic,
                                    toLLVM(scope));
  return {builder, LLVM::ExtractValueOp::create(builder, outcome, 0)};
}

Words UpdateLowering::emitLoop(Piece piece) {
  Value pointer = getPointer(piece);
  Words own = operand.slice(piece.offset, piece.bytes);
  if (expected.size)
    return toWords(buildSwap(pointer,
                             toBits(expected.slice(piece.offset, piece.bytes)),
                             toBits(own)));

  Type type = update.element;
  if (piece.bytes > elementBytes)
    type = VectorType::get(piece.bytes / elementBytes, type);
  Value value = own.unpack(type);
  Type bits = builder.getIntegerType(8 * piece.bytes);
  Value guess = LLVM::LoadOp::create(builder, bits, pointer, piece.bytes,
                                     /*isVolatile=*/true);
  auto attempt = [&](OpBuilder &, Location, ValueRange arguments) {
    Int before(builder, arguments[0]);
    Value after = value;
    if (auto kind = vector::symbolizeCombiningKind(stringifyEnum(update.kind)))
      after = vector::makeArithReduction(builder, builder.getLoc(), *kind,
                                         toWords(before).unpack(type), value);
    Int found = buildSwap(pointer, before,
                          toBits(Words::pack(builder, after, registerBytes)));
    scf::ConditionOp::create(builder, (found != before).get(), found.get());
  };
  auto loop =
      scf::WhileOp::create(builder, bits, guess, attempt,
                           [&](OpBuilder &, Location, ValueRange found) {
                             scf::YieldOp::create(builder, found);
                           });
  return toWords({builder, loop.getResult(0)});
}

Words UpdateLowering::emitPiece(Piece piece, Int isOn) {
  if (isOn.isFalse() || expected.size || !update.isNative(piece.bytes, chip))
    return branch(isOn, piece.bytes, [&] {
      Words old = emitLoop(piece);
      return isUsed ? old : Words();
    });
  auto registers = llvm::to_vector_of<Value>(
      operand.slice(piece.offset, piece.bytes).registers);
  bool isRed = !isUsed && canBeRed(update.kind, order);
  auto atom = AtomOp::create(
      builder, isRed ? TypeRange() : TypeRange(ValueRange(registers)),
      address.base.get(), address.offset + piece.offset,
      isOn.isTrue() ? Value() : isOn.get(), registers, update.kind, piece.bytes,
      update.element, update.isShared, OrderingAttr(), ScopeAttr());
  atom.setOrder(order);
  atom.setScope(scope);
  if (!isUsed)
    return {};
  return {llvm::map_to_vector(atom.getOld(),
                              [&](Value word) { return Int(builder, word); }),
          piece.bytes};
}

Words UpdateLowering::emitGuarded(Piece piece) {
  ArrayRef<Int> own = ArrayRef(wanted).slice(piece.offset / elementBytes,
                                             piece.bytes / elementBytes);
  if (llvm::all_of(own, [&](Int isOn) { return isOn.get() == own[0].get(); }))
    return emitPiece(piece, own[0]);
  // Without a mask, the elements that are on come first.
  Int all = own.back();
  Int any = own.front();
  if (op.getMask())
    for (Int isOn : own) {
      all = all & isOn;
      any = any | isOn;
    }
  Words whole = emitPiece(piece, all);
  Words ragged = branch(any & ~all, piece.bytes, [&] {
    Words old;
    for (auto [i, isOn] : llvm::enumerate(own))
      if (Words one =
              emitPiece({piece.offset + static_cast<unsigned>(i) * elementBytes,
                         elementBytes},
                        isOn);
          isUsed)
        old.append(one);
    return old;
  });
  for (auto [word, other] : llvm::zip(whole.registers, ragged.registers))
    word = word | other;
  return whole;
}

Words UpdateLowering::emitPieces(Congruence at) {
  Words old;
  for (Piece piece :
       planPieces(operand.size, at,
                  expected.size ? elementBytes : update.getWidest(chip)))
    if (Words one = emitGuarded(piece); isUsed)
      old.append(one);
  return old;
}

Words UpdateLowering::emitTests(unsigned tested) {
  Congruence known = getKnownAddress(op);
  if (tested <= known.modulus || known.residue || tested < 4)
    return emitPieces(known);
  return branch(
      address.getLowBits(tested) == 0, operand.size,
      [&] { return emitPieces({0, tested}); },
      [&] {
        // What is left of halves lies 2 bytes past a word's boundary.
        return tested == 4 && known.modulus == 2 ? emitPieces({2, 4})
                                                 : emitTests(tested / 2);
      });
}

void UpdateLowering::run() {
  bool mayTest = !op.getAlignment() && !expected.size;
  Words old = emitTests(
      mayTest ? getWidestPiece(operand.size, update.getWidest(chip)) : 1);
  if (isUsed)
    op->getResult(0).replaceAllUsesWith(old.unpack(op.getValueType()));
  op->erase();
}

LogicalResult gmem::lowerUpdate(ImplicitLocOpBuilder &builder,
                                AccessOpInterface op, Address address,
                                const Chip &chip) {
  auto lower = [&](auto source, AtomicKind kind, Value expected) {
    if (source.getScope() == Scope::Cluster &&
        failed(requireFeature(op, Feature::ClusterScope)))
      return failure();
    UpdateLowering(builder, source, kind, expected, address, chip).run();
    return success();
  };
  if (auto atomic = dyn_cast<AtomicOp>(*op))
    return lower(atomic, atomic.getKind(), {});
  auto exchange = cast<CompareExchangeOp>(*op);
  return lower(exchange, AtomicKind::Assign, exchange.getExpected());
}
