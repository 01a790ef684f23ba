#include "cuda/emulator/block.h"

#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <span>

#include <kernelgate/device.h>

namespace kg::emulator {
namespace {

constexpr Index kStackBytes = 128 << 10;

using JumpBuffer = std::array<void*, 5>;

[[noreturn, gnu::noinline]] void jump(JumpBuffer& to) { __builtin_longjmp(to.data(), 1); }

// swapcontext makes a system call, and one warp instruction takes 64 switches.
[[gnu::noinline]] void switch_stacks(JumpBuffer& from, JumpBuffer& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

enum class State : std::uint8_t { ready, at_warp_operation, at_barrier, finished };

struct Fiber {
  Region stack = host_device().allocate(kStackBytes, false);
  JumpBuffer place{};
  bool has_started = false;
  State state = State::finished;
  void (*operation)(const Lanes&) = nullptr;
  void* argument = nullptr;
};

struct Machine {
  std::deque<Fiber> fibers;
  Region shared = host_device().allocate(kMostSharedBytes, false);
  std::byte* shared_start = nullptr;
  JumpBuffer scheduler{};
  std::function<void()> thread;
  cudaError_t error = cudaSuccess;
};

Machine& machine() {
  static Machine only;
  return only;
}

void stop(State state) {
  Machine& m = machine();
  Fiber& fiber = m.fibers[threadIdx.x];
  fiber.state = state;
  switch_stacks(fiber.place, m.scheduler);
}

[[noreturn]] void live() {
  while (true) {
    machine().thread();
    stop(State::finished);
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.start.get();
  context.uc_stack.ss_size = kStackBytes;
  makecontext(&context, live, 0);
  fiber.has_started = true;
  setcontext(&context);
}

[[gnu::noinline]] void resume(Machine& m, int thread) {
  Fiber& fiber = m.fibers[thread];
  threadIdx.x = thread;
  if (__builtin_setjmp(m.scheduler.data()) != 0) return;
  if (!fiber.has_started) start(fiber);
  jump(fiber.place);
}

// Until each lane has finished or waits at the barrier.
void run_warp(Machine& m, int first, int lanes) {
  while (true) {
    Lanes arguments{};
    int arrived = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const Fiber& fiber = m.fibers[first + lane];
      if (fiber.state != State::finished) resume(m, first + lane);
      if (m.error != cudaSuccess) return;
      if (fiber.state != State::at_warp_operation) continue;
      arguments[lane] = fiber.argument;
      arrived += fiber.operation == m.fibers[first].operation ? 1 : kWarp + 1;
    }
    if (arrived == 0) return;
    if (arrived != kWarp) {
      m.error = cudaErrorIllegalInstruction;
      return;
    }
    m.fibers[first].operation(arguments);
  }
}

void run_block(Machine& m, int threads, bool backwards) {
  const auto end = m.fibers.begin() + threads;
  std::for_each(m.fibers.begin(), end, [](Fiber& fiber) { fiber.state = State::ready; });
  const auto warps = static_cast<int>(divide_up(threads, kWarp));
  const auto is_live = [](const Fiber& fiber) { return fiber.state != State::finished; };
  while (m.error == cudaSuccess && std::any_of(m.fibers.begin(), end, is_live)) {
    for (int i = 0; i < warps && m.error == cudaSuccess; ++i) {
      const int first = kWarp * (backwards ? warps - 1 - i : i);
      run_warp(m, first, std::min(kWarp, threads - first));
    }
  }
}

}  // namespace

cudaError_t run_grid(const Grid& grid, const std::function<void()>& thread) {
  Machine& m = machine();
  while (std::ssize(m.fibers) < grid.threads) m.fibers.emplace_back();
  m.thread = thread;
  m.shared_start = m.shared.start.get() + m.shared.bytes - round_up(grid.shared_bytes, 16);
  blockDim.x = grid.threads;
  // Every other grid runs backwards, so a result that depends on the order does not repeat.
  static bool backwards = false;
  backwards = !backwards;
  for (Index i = 0; i < grid.blocks && m.error == cudaSuccess; ++i) {
    blockIdx.x = static_cast<unsigned>(backwards ? grid.blocks - 1 - i : i);
    std::memset(m.shared_start, 0xff, grid.shared_bytes);
    run_block(m, grid.threads, backwards);
  }
  return m.error;
}

void* shared_memory() { return machine().shared_start; }

void block_barrier() { stop(State::at_barrier); }

void fault(cudaError_t error) {
  machine().error = error;
  jump(machine().scheduler);
}

void warp_operation(void (*operation)(const Lanes&), void* argument) {
  Fiber& fiber = machine().fibers[threadIdx.x];
  fiber.operation = operation;
  fiber.argument = argument;
  stop(State::at_warp_operation);
}

}  // namespace kg::emulator
