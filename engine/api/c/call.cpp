#include "engine/api/c/call.h"

#include <openssl/err.h>
#include <pthread.h>

#include <chrono>

#include "engine/api/c/exit.h"
#include "engine/core/base/threads.h"
#include "engine/io/paths.h"
#include "formats/text/text.h"

namespace pqsign::api {
namespace {

constexpr size_t needed_stack = size_t{1} << 20;
constexpr std::chrono::milliseconds watching_interval{50};

thread_local const pqsign_watcher* this_watcher = nullptr;

template <class T>
class Temporarily {
 public:
  Temporarily(T& place, T value) : place_(place), before_(std::exchange(place, value)) {}
  Temporarily(const Temporarily&) = delete;
  Temporarily& operator=(const Temporarily&) = delete;
  ~Temporarily() { place_ = before_; }

 private:
  T& place_;
  T before_;
};

// False too on a stack that is not the thread's own, such as a coroutine's.
bool stack_has_room() {
  thread_local const std::pair<void*, size_t> stack = [] {
    std::pair<void*, size_t> found{};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return found;
    pthread_attr_getstack(&attributes, &found.first, &found.second);
    pthread_attr_destroy(&attributes);
    return found;
  }();
  const size_t below =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(stack.first);
  return below >= needed_stack && below < stack.second;
}

timespec after(std::chrono::nanoseconds wait) {
  const std::chrono::nanoseconds moment = std::chrono::system_clock::now().time_since_epoch() + wait;
  return {.tv_sec = moment.count() / std::nano::den, .tv_nsec = moment.count() % std::nano::den};
}

class Performance {
 public:
  Performance(const Manner& manner, const std::function<Result(Call&)>& work) : manner_(manner), work_(work) {
    call_->mailbox.spelling = manner.spelling;
  }

  Result run() {
    const Temporarily<const pqsign_watcher*> unwatched(this_watcher, nullptr);  // for the watcher's own calls
    watch_for_exit();
    if (!manner_.is_brief || !run_here()) {
      const int refusal = run_apart();
      if (refusal != 0 && !run_here()) throw system_error("cannot start a thread for the call", refusal);
    }

    watch_for_exit();
    pass_on_warnings();
    try {
      if (failure_) std::rethrow_exception(failure_);
      return std::move(result_);
    } catch (const std::exception& exception) {
      return Result::of(exception, manner_.spelling);
    }
  }

 private:
  // False if the caller's thread would not be left as it was. Only an empty queue of libcrypto's errors can be
  // restored.
  bool run_here() {
    const ExitDelay delay(call_->cancellation, ExitDelay::Work::Here);
    if (!stack_has_room() || ERR_peek_error() != 0) return false;
    work();
    ERR_clear_error();
    return true;
  }

  void work() noexcept {
    try {
      result_ = work_(*call_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  // Returns 0, or why no thread could start.
  int run_apart() {
    ExitDelay delay(call_->cancellation, ExitDelay::Work::Apart);
    const std::function<void()> start = [&] {
      work();
      delay.note_stopped();
    };
    pthread_t thread{};
    if (const int refusal = start_with_full_stack(thread, start); refusal != 0) return refusal;

    for (;;) {
      const timespec deadline = after(watching_interval);
      if (pthread_timedjoin_np(thread, nullptr, &deadline) != ETIMEDOUT) return 0;
      watch();
    }
  }

  void watch() noexcept {
    watch_for_exit();
    pass_on_warnings();
    if (watcher_ == nullptr || watcher_->should_stop == nullptr || call_->cancellation.requested()) return;
    if (watcher_->should_stop(watcher_->data)) call_->cancellation.request();
  }

  // The engine's are left for a call that is watched.
  void pass_on_warnings() noexcept {
    if (watcher_ == nullptr || watcher_->warn == nullptr) return;
    report(nullptr, [this] {
      for (Mailbox* mailbox : {manner_.devices, &call_->mailbox}) {
        if (mailbox == nullptr) continue;
        for (const auto& [message, hint] : mailbox->take_warnings()) {
          watcher_->warn(watcher_->data, printable(message).c_str(), printable(hint.spelled(manner_.spelling)).c_str());
        }
      }
      return Result();
    });
  }

  const Manner& manner_;
  const std::function<Result(Call&)>& work_;
  const pqsign_watcher* const watcher_ = this_watcher;
  const std::shared_ptr<Call> call_ = std::make_shared<Call>();
  Result result_;
  std::exception_ptr failure_;
};

}  // namespace

void Mailbox::warning(const std::string& message, const Hint& hint) {
  constexpr size_t most_unread = 1000;
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < most_unread) warnings_.push_back({message, hint});
}

std::vector<Mailbox::Warning> Mailbox::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

void Mailbox::job_failed(const std::exception& cause) {
  const std::lock_guard lock(mutex_);
  if (!first_failure_) first_failure_ = Result::of(cause, spelling);
}

std::optional<SecretBytes> Mailbox::ask_passphrase(const std::string& /*key_name*/, bool is_new) {
  if (const auto older = secrets.find("--from-passphrase"); !is_new && older != secrets.end()) return older->second;
  if (const auto given = secrets.find("--passphrase"); given != secrets.end()) return given->second;
  if (is_new) throw KeyError("a new passphrase is needed", "give {--passphrase}, or {--no-passphrase}");
  throw KeyError("the key is encrypted, and no passphrase was given");
}

std::optional<SecretBytes> Mailbox::ask_pin(const std::string& /*key_name*/) {
  if (const auto given = secrets.find("--pin"); given != secrets.end()) return given->second;
  throw KeyError("no PIN was given");
}

// A thread that is cancelled while it waits would leave the work with a stack that is gone.
pqsign_code answer(pqsign_error* error, const Manner& manner, const std::function<Result(Call&)>& work) noexcept {
  int before = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
  const pqsign_code code = report(error, [&] { return Performance(manner, work).run(); });
  pthread_setcancelstate(before, nullptr);
  return code;
}

pqsign_code attempt(pqsign_error* error, const Manner& manner, const std::function<void(Call&)>& work) noexcept {
  return answer(error, manner, [&](Call& call) {
    work(call);
    return Result();
  });
}

}  // namespace pqsign::api

const pqsign_watcher* pqsign_watch(const pqsign_watcher* watcher) {
  return std::exchange(pqsign::api::this_watcher, watcher);
}
