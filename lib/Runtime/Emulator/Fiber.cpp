//===- Fiber.cpp - A stack that one thread runs on ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fiber.h"

#include "llvm/Support/Compiler.h"

#include <boost/context/fiber.hpp>
#include <sys/mman.h>

#if LLVM_ADDRESS_SANITIZER_BUILD
#include <sanitizer/common_interface_defs.h>
#endif

using namespace mlir::gmem::emulator;
namespace context = boost::context;

/// A GPU thread has at most 512 KiB of local memory. Only pages in use count.
static constexpr size_t kStackBytes = size_t{640} * 1024;
static constexpr size_t kGuardBytes = size_t{64} * 1024;

struct Fiber::State {
  State() : other() {}
  State(const State &) = delete;
  State &operator=(const State &) = delete;
  ~State() { munmap(stack, kStackBytes); }

  // ASan must be told before and after each change of stack.
#if LLVM_ADDRESS_SANITIZER_BUILD
  void leave(void **kept) const {
    __sanitizer_start_switch_fiber(kept, otherStack, otherBytes);
  }
  void arrive(void *kept) {
    __sanitizer_finish_switch_fiber(kept, &otherStack, &otherBytes);
  }
#else
  void leave(void **) const {}
  void arrive(void *) {}
#endif
  const void *otherStack = nullptr;
  size_t otherBytes = kStackBytes;

  char *stack = nullptr;
  std::function<void()> body;
  /// The side that is not running. The union keeps it from being unwound.
  union {
    context::fiber other;
  };
};

namespace {
struct BorrowedStack {
  void deallocate(context::stack_context &) {}
};
} // namespace

Fiber::Fiber(std::unique_ptr<State> state) : state(std::move(state)) {}
Fiber::~Fiber() = default;

std::unique_ptr<Fiber> Fiber::create(std::function<void()> body) {
  void *stack =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    return nullptr;
  mprotect(stack, kGuardBytes, PROT_NONE);
  auto state = std::make_unique<State>();
  state->stack = static_cast<char *>(stack);
  state->otherStack = stack;
  state->body = std::move(body);
  context::stack_context area;
  area.sp = state->stack + kStackBytes;
  area.size = kStackBytes - kGuardBytes;
  state->other = context::fiber(
      std::allocator_arg, context::preallocated(area.sp, area.size, area),
      BorrowedStack(), [self = state.get()](context::fiber &&caller) {
        self->arrive(nullptr);
        self->other = std::move(caller);
        self->body();
        return std::move(self->other);
      });
  return std::unique_ptr<Fiber>(new Fiber(std::move(state)));
}

void Fiber::resume() {
  void *kept = nullptr;
  state->leave(&kept);
  state->other = std::move(state->other).resume();
  state->arrive(kept);
}

void Fiber::suspend() { resume(); }

bool Fiber::isOnStack(uint64_t address, uint64_t size) const {
  uint64_t offset = address - reinterpret_cast<uint64_t>(state->stack);
  return offset >= kGuardBytes && offset < kStackBytes &&
         offset + size <= kStackBytes;
}
