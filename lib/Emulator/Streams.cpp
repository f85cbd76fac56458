//===- Streams.cpp - Queues of work ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir::gmem::emulator;

static Streams::State step(Streams::Stream &stream) {
  Streams::State state = stream.tasks.front()();
  if (state == Streams::State::Done)
    stream.tasks.pop_front();
  return state;
}

Streams::Stream *Streams::create() {
  streams.remove_if([](const Stream &stream) {
    return stream.isDestroyed && stream.tasks.empty();
  });
  return &streams.emplace_back();
}

void Streams::destroy(Stream *stream) {
  if (stream)
    stream->isDestroyed = true;
}

void Streams::enqueue(Stream *stream, Task task) {
  Stream &queue = resolve(stream);
  queue.tasks.push_back(std::move(task));
  while (!queue.tasks.empty() && step(queue) != State::Waiting) {
  }
}

void Streams::runUntil(llvm::function_ref<bool()> isOver) {
  while (!isOver())
    for (Stream &stream : streams)
      if (!stream.tasks.empty())
        step(stream);
}

void Streams::synchronize(Stream *stream) {
  runUntil([&] { return isIdle(stream); });
}

void Streams::synchronizeAll() {
  runUntil([&] {
    return llvm::all_of(
        streams, [](const Stream &stream) { return stream.tasks.empty(); });
  });
}
