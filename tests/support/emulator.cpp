#include "tests/support/emulator.h"

#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <utility>

#include "engine/core/gpu/checksum.h"
#include "engine/core/gpu/small_copy.h"

namespace pqsign {
namespace {

using gpu::block_threads;
using gpu::warp_size;

[[noreturn]] void fault(const char* what) {
  std::fprintf(stderr, "emulated GPU: %s\n", what);
  std::abort();
}

enum class Waiting { No, ForWarp, ForBlock, Ended };

// A place to go on from. swapcontext() asks the kernel for the signal mask, which takes most of the emulator's time, so
// the compiler's own jumps serve where they can.
struct Context {
  ucontext_t full;
  std::array<void*, 5> registers;
  bool started;
};

#if defined(__x86_64__) && !defined(PQSIGN_SANITIZED)
__attribute__((noinline)) void resume(Context& to) {
  if (std::exchange(to.started, true)) __builtin_longjmp(to.registers.data(), 1);
  setcontext(&to.full);
}

__attribute__((noinline)) void switch_context(Context& from, Context& to) {
  from.started = true;
  if (__builtin_setjmp(from.registers.data()) == 0) resume(to);
}
#else
void switch_context(Context& from, Context& to) { swapcontext(&from.full, &to.full); }
#endif

struct Fiber {
  Context context;
  Waiting waiting;
  unsigned collectives;
  std::array<uint8_t, size_t{128} * 1024> stack;
};

// What each lane brings to a collective operation.
using LaneOffer = std::array<uint32_t, 6>;

struct Block {
  Context scheduler;
  std::array<Fiber, block_threads> fibers;
  std::array<LaneOffer, block_threads> offers[2];  // a lane may be one collective ahead of another
  const std::function<void()>* body;
  uint32_t index;
  int current;
  bool backwards;
};

Block& block() {
  thread_local const auto instance = std::make_unique<Block>();
  return *instance;
}

void wait(Waiting what) {
  Fiber& fiber = block().fibers[block().current];
  fiber.waiting = what;
  switch_context(fiber.context, block().scheduler);
}

std::span<const LaneOffer> trade(const LaneOffer& offer) {
  auto& offers = block().offers[block().fibers[block().current].collectives++ % 2];
  offers[block().current] = offer;
  wait(Waiting::ForWarp);
  return std::span(offers).subspan(size_t{warp_size} * gpu::warp_index(), warp_size);
}

// Runs the warp to its next block barrier or its end. The order of the lanes keeps changing, so that a missing
// sync_warp shows whichever way the data flows.
Waiting run_warp(int warp) {
  Block& state = block();
  for (;;) {
    state.backwards = !state.backwards;
    for (int step = 0; step < warp_size; ++step) {
      state.current = warp * warp_size + (state.backwards ? warp_size - 1 - step : step);
      switch_context(state.scheduler, state.fibers[state.current].context);
    }
    const auto lanes = std::span(state.fibers).subspan(size_t{warp_size} * warp, warp_size);
    if (std::ranges::count(lanes, lanes[0].waiting, &Fiber::waiting) != warp_size)
      fault("a warp diverged at a barrier");
    if (lanes[0].waiting != Waiting::ForWarp) return lanes[0].waiting;
  }
}

void prepare(Fiber& fiber) {
  getcontext(&fiber.context.full);
  fiber.context.started = false;
  fiber.context.full.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = fiber.stack.size()};
  fiber.collectives = 0;
  const auto start = [] {
    (*block().body)();
    wait(Waiting::Ended);
  };
  makecontext(&fiber.context.full, start, 0);
}

}  // namespace

void test::run_block(uint32_t index, const std::function<void()>& thread) {
  block().index = index;
  block().body = &thread;
  for (Fiber& fiber : block().fibers) prepare(fiber);
  for (Waiting first = Waiting::No; first != Waiting::Ended;) {
    first = run_warp(0);
    for (int warp = 1; warp < gpu::block_warps; ++warp) {
      if (run_warp(warp) != first) fault("some warps ended while others wait for them");
    }
  }
}

uint32_t test::EmulatedStream::finish(const uint32_t* watched) {
  const uint32_t value = watched != nullptr ? *watched : 0;
  left_behind_.clear();
  for (const ByteView buffer : std::exchange(public_buffers_, {})) append(left_behind_, buffer);
  buffers_.clear();
  return value;
}

void* test::EmulatedStream::allocate_bytes(size_t size, gpu::Secrecy secrecy) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 256, size + gpu::buffer_slack) != 0) throw std::bad_alloc();
  buffers_.emplace_back(memory, std::free);
  if (secrecy == gpu::Secrecy::Public) public_buffers_.emplace_back(static_cast<uint8_t*>(memory), size);
  return std::memset(memory, poison, size + gpu::buffer_slack);
}

void test::EmulatedStream::copy_in(void* device, const void* host, size_t size) {
  std::copy_n(static_cast<const uint8_t*>(host), size, static_cast<uint8_t*>(device));
}

bool test::EmulatedStream::copy_by_kernel(void* to, const void* from, size_t size) {
  const gpu::SmallCopy copy{to, from, size};
  if (copy.possible()) launch(copy);
  return copy.possible();
}

const uint64_t* test::EmulatedStream::queue_checksum(const uint8_t* device, size_t size) {
  gpu::download_checksum(*this, device, size, checksum_);
  return &checksum_;
}

int gpu::thread_index() { return block().current; }
uint32_t gpu::block_index() { return block().index; }
void gpu::sync_block() { wait(Waiting::ForBlock); }
void gpu::sync_warp() { wait(Waiting::ForWarp); }
uint32_t gpu::shuffle(uint32_t value, int from_lane) { return trade({value})[from_lane][0]; }
uint32_t gpu::atomic_add(uint32_t* counter, uint32_t amount) { return std::exchange(*counter, *counter + amount); }
void gpu::atomic_add(uint64_t* sum, uint64_t amount) { *sum += amount; }

uint32_t gpu::ballot(bool vote) {
  uint32_t votes = 0;
  for (const LaneOffer& offer : trade({static_cast<uint32_t>(vote) << lane_index()})) votes |= offer[0];
  return votes;
}

void gpu::matrix_multiply_add(MatrixSum& sum, const MatrixA& a, const MatrixB& b) {
  const auto lanes = trade({a[0], a[1], a[2], a[3], b[0], b[1]});
  for (int i = 0; i < 4; ++i) {
    const int row = lane_index() / 4 + 8 * (i / 2);
    const int column = 2 * (lane_index() % 4) + i % 2;
    for (int k = 0; k < 32; ++k) {
      const uint32_t from_a = lanes[row % 8 * 4 + k % 16 / 4][row / 8 + 2 * (k / 16)];
      const uint32_t from_b = lanes[column * 4 + k % 16 / 4][4 + k / 16];
      sum[i] += static_cast<int8_t>(from_a >> 8 * (k % 4)) * static_cast<int8_t>(from_b >> 8 * (k % 4));
    }
  }
}

void gpu::require_alignment(const void* address, size_t alignment) {
  if (reinterpret_cast<uintptr_t>(address) % alignment != 0) fault("misaligned address");
}

}  // namespace pqsign
