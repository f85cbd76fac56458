//===- Fiber.cpp - A stack that one thread runs on ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A *fiber* is a function with a stack of its own, which runs only between a
// `resume` by its caller and its own `suspend`. Both calls do the same thing:
// they swap the running context with the saved one.
//
//   low addresses  | guard |      <-- the stack grows down |  high addresses
//
// The guard cannot be read or written, so an overflow faults.
//
//===----------------------------------------------------------------------===//

#include "gmem/Support/Fiber.h"

#include "llvm/Support/Compiler.h"
#include "llvm/Support/MathExtras.h"

#include <boost/context/fiber.hpp>
#include <sys/mman.h>

#if LLVM_ADDRESS_SANITIZER_BUILD
#include <sanitizer/common_interface_defs.h>
#endif

using namespace mlir::gmem;
namespace context = boost::context;

static constexpr size_t kGuardBytes = size_t{64} * 1024;

struct Fiber::State {
  State() : other() {}
  State(const State &) = delete;
  State &operator=(const State &) = delete;
  ~State() { munmap(stack, mappedBytes); }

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
  size_t otherBytes = 0;

  char *stack = nullptr;
  size_t mappedBytes = 0;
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

std::unique_ptr<Fiber> Fiber::create(size_t stackBytes,
                                     std::function<void()> body) {
  size_t mappedBytes = llvm::alignTo(stackBytes, kGuardBytes) + kGuardBytes;
  void *stack =
      mmap(nullptr, mappedBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    return nullptr;
  mprotect(stack, kGuardBytes, PROT_NONE);
  auto state = std::make_unique<State>();
  state->stack = static_cast<char *>(stack);
  state->mappedBytes = state->otherBytes = mappedBytes;
  state->otherStack = stack;
  state->body = std::move(body);
  context::stack_context area;
  area.sp = state->stack + mappedBytes;
  area.size = mappedBytes - kGuardBytes;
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
  return offset >= kGuardBytes && offset < state->mappedBytes &&
         size <= state->mappedBytes - offset;
}

uint64_t Fiber::getRoom() const {
  return static_cast<char *>(__builtin_frame_address(0)) - state->stack -
         kGuardBytes;
}
