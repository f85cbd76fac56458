//===- Collectives.cpp - NVVM ops as emulator calls -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Converter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gmem;
using emulator::Collective;

static std::optional<Collective> getCollective(Operation *op) {
  using Result = std::optional<Collective>;
  auto pick = [](auto op) {
    return llvm::StringSwitch<Result>(NVVM::stringifyEnum(op.getKind()));
  };
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case([&](NVVM::ShflOp op) {
        return pick(op)
            .Case("idx", Collective::ShuffleIdx)
            .Case("up", Collective::ShuffleUp)
            .Case("down", Collective::ShuffleDown)
            .Default(Collective::ShuffleXor);
      })
      .Case([&](NVVM::VoteSyncOp op) {
        return pick(op)
            .Case("any", Collective::VoteAny)
            .Case("all", Collective::VoteAll)
            .Case("uni", Collective::VoteUniform)
            .Default(Collective::Ballot);
      })
      .Case([&](NVVM::MatchSyncOp op) {
        return pick(op)
            .Case("any", Collective::MatchAny)
            .Default(Collective::MatchAll);
      })
      .Case([&](NVVM::ReduxOp op) -> Result {
        if (op.getAbs())
          return std::nullopt;
        return pick(op)
            .Case("add", Collective::Add)
            .Case("and", Collective::And)
            .Case("or", Collective::Or)
            .Case("xor", Collective::Xor)
            .Case("min", Collective::MinSigned)
            .Case("max", Collective::MaxSigned)
            .Case("umin", Collective::MinUnsigned)
            .Case("umax", Collective::MaxUnsigned)
            .Case("fmin",
                  op.getNan() ? Collective::Minimum : Collective::MinNumber)
            .Default(op.getNan() ? Collective::Maximum : Collective::MaxNumber);
      })
      .Case([](NVVM::SyncWarpOp) { return Collective::Sync; })
      .Default(std::nullopt);
}

/// The inverse of what `gmemEmuMeet` does to a result.
static Value decode(ImplicitLocOpBuilder &builder, Value bits, Type type) {
  if (auto pair = dyn_cast<LLVM::LLVMStructType>(type)) {
    Value flag = LLVM::LShrOp::create(
        builder, bits, LLVM::ConstantOp::create(builder, bits.getType(), 32));
    Value result = LLVM::PoisonOp::create(builder, type);
    for (auto [i, part] : llvm::enumerate(std::array{bits, flag}))
      result = LLVM::InsertValueOp::create(
          builder, result, decode(builder, part, pair.getBody()[i]),
          static_cast<int64_t>(i));
    return result;
  }
  Value narrow = LLVM::TruncOp::create(
      builder, builder.getIntegerType(type.getIntOrFloatBitWidth()), bits);
  return builder.createOrFold<LLVM::BitcastOp>(type, narrow);
}

static Value buildCollectiveCall(EmulatorConverter &c, Operation *op,
                                 Collective collective) {
  ImplicitLocOpBuilder &builder = c.builder;
  SmallVector<Value> operands = op->getOperands();
  if (isa<NVVM::ReduxOp>(op))
    std::swap(operands[0], operands[1]);
  operands.resize(4, c.i32(0));
  Value &value = operands[1];
  if (value.getType().isF32())
    value = LLVM::BitcastOp::create(builder, builder.getI32Type(), value);
  // A lane that takes no part may hold poison, which must not spread.
  value = LLVM::FreezeOp::create(builder, value);
  if (!value.getType().isInteger(64))
    value = LLVM::ZExtOp::create(builder, builder.getI64Type(), value);
  operands.insert(operands.begin(),
                  {c.i32(c.sites.add(op, c.sites.getSourceName(op))),
                   c.i32(static_cast<int>(collective))});
  Value bits = c.call("gmemEmuMeet", builder.getI64Type(), operands);
  return op->getNumResults() ? decode(builder, bits, op->getResultTypes()[0])
                             : Value();
}

/// A barrier that is part of a collective needs all threads of the block.
static void buildBarrier(EmulatorConverter &c, Operation *op) {
  StringRef source = c.sites.getSourceName(op);
  c.call(source.empty() ? "gmemEmuBarrier" : "gmemEmuFullBarrier", {},
         c.i32(c.sites.add(op, source)));
}

bool EmulatorConverter::convertCollective(Operation *op) {
  StringRef name = op->getName().getStringRef();
  const auto *special = std::end(emulator::kRegisters);
  if (name.consume_front("nvvm.read.ptx.sreg."))
    special = llvm::find(emulator::kRegisters, name);

  Value result;
  if (special != std::end(emulator::kRegisters))
    result = call("gmemEmuRegister", builder.getI32Type(),
                  i32(special - emulator::kRegisters));
  else if (auto intrinsic = dyn_cast<LLVM::CallIntrinsicOp>(op);
           intrinsic && intrinsic.getIntrin() == emulator::kActiveMask)
    result =
        call("gmemEmuActiveMask", builder.getI32Type(), i32(sites.add(op)));
  else if (std::optional<Collective> collective = getCollective(op))
    result = buildCollectiveCall(*this, op, *collective);
  else if (isa<NVVM::Barrier0Op, NVVM::BarrierOp>(op) &&
           op->getNumOperands() == 0)
    buildBarrier(*this, op);
  else if (!isa<NVVM::NanosleepOp>(op))
    return false;
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
  op->erase();
  return true;
}
