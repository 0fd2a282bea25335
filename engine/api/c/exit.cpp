#include "engine/api/c/exit.h"

#include <openssl/crypto.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>

#include "engine/device/gpu/history.h"

namespace pqsign::api {
namespace {

// Only a call that is blocked in the system takes so long to stop, and such a one does no harm.
constexpr std::chrono::seconds longest_wait_at_exit{5};
constexpr std::chrono::milliseconds time_for_handlers{500};

struct RunningCalls {
  std::recursive_mutex mutex;  // a signal handler may exit while its thread holds it
  std::set<ExitDelay*> delays;
  std::thread::id exiting_thread;
  bool are_over = false;  // so that the handlers after ours may be running
};

// It is never destroyed. A child has none of its parent's calls, and its locks may be held, so it starts afresh.
RunningCalls* running_calls() {
  static auto* calls = new RunningCalls;
  return calls;
}

bool stop_calls() {
  RunningCalls& calls = *running_calls();
  const std::lock_guard lock(calls.mutex);
  calls.exiting_thread = std::this_thread::get_id();
  return std::ranges::count(calls.delays, false, &ExitDelay::stop) == 0;
}

void await_calls() {
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_at_exit;
  while (!stop_calls() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const std::lock_guard lock(running_calls()->mutex);
  running_calls()->are_over = true;
}

// When a thread ends, libcrypto frees what it kept for it. Its handler frees that for every thread too, and nothing
// keeps the two apart. So a thread that ends does so before that handler can begin, or else gives it time to finish.
struct ThreadEnd {
  ~ThreadEnd() {
    RunningCalls& calls = *running_calls();
    std::unique_lock lock(calls.mutex);
    if (calls.are_over) {
      lock.unlock();
      std::this_thread::sleep_for(time_for_handlers);
    } else {
      OPENSSL_thread_stop();
    }
  }
};

}  // namespace

// Handlers run in reverse order, so ours is registered after libcrypto's, and again after CUDA's.
void watch_for_exit() {
  [[maybe_unused]] static const bool after_libcrypto = [] {
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, nullptr);
    running_calls();
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(running_calls()); });
    return std::atexit(await_calls) == 0;
  }();
  if (!gpu::has_been_opened) return;
  [[maybe_unused]] static const bool after_cuda = std::atexit(await_calls) == 0;
}

ExitDelay::ExitDelay(Cancellation& cancellation, Work work)
    : cancellation_(cancellation), worker_(work == Work::Here ? std::this_thread::get_id() : std::thread::id()) {
  thread_local const ThreadEnd thread_end;
  RunningCalls& calls = *running_calls();
  const std::lock_guard lock(calls.mutex);
  if (calls.exiting_thread != std::thread::id() && calls.exiting_thread != std::this_thread::get_id())
    throw Interrupted();
  calls.delays.insert(this);
}

ExitDelay::~ExitDelay() {
  RunningCalls& calls = *running_calls();
  const std::lock_guard lock(calls.mutex);
  calls.delays.erase(this);
}

void ExitDelay::note_stopped() {
  OPENSSL_thread_stop();  // or else the thread's end would do it, while the exit goes on
  has_stopped_ = true;
}

bool ExitDelay::stop() {
  cancellation_.request();
  return has_stopped_ || worker_ == std::this_thread::get_id();
}

}  // namespace pqsign::api
