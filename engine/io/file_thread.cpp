#include "engine/io/file_thread.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <utility>

namespace pqsign {
namespace {

// Not by unshare(), which containers forbid, and which would copy every descriptor.
bool take_empty_table() {
  // ThreadSanitizer takes equal numbers in two tables for one descriptor, and its use for a race.
#ifdef __SANITIZE_THREAD__
  return true;
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
  return true;
#endif
#endif

  constexpr long close_range_call = 436;  // on every architecture, since Linux 5.9
  constexpr unsigned unshare_first = 2;   // CLOSE_RANGE_UNSHARE
  if (syscall(close_range_call, 0U, ~0U, unshare_first) != 0) return false;

  // No file may be taken for a standard stream.
  for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; ++standard) open("/", O_PATH | O_CLOEXEC);

  // Each open file counts as a user of the thread's credentials. Setting anything in them makes a private copy.
  prctl(PR_SET_KEEPCAPS, prctl(PR_GET_KEEPCAPS));
  return true;
}

// A new thread inherits this. A signal handler that ran there would not find its descriptors.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

FileThread::~FileThread() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
}

void FileThread::start() {
  started_ = true;
  const auto taken = std::make_shared<std::promise<bool>>();
  std::future<bool> answer = taken->get_future();
  const SignalsBlocked blocked;
  const bool runs = crew_.add([this, taken] {
    id_ = std::this_thread::get_id();
    const bool has_table = take_empty_table();
    taken->set_value(has_table);
    if (has_table) serve();
  });
  has_table_ = runs && answer.get();
}

void FileThread::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ending_ || work_ != nullptr; });
    if (ending_) return;

    try {
      (*work_)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    work_ = nullptr;
    lock.unlock();
    changed_.notify_one();
  }
}

void FileThread::run(const std::function<void()>& work) {
  if (!started_) start();
  if (!has_table_ || std::this_thread::get_id() == id_) return work();

  std::unique_lock lock(mutex_);
  work_ = &work;
  changed_.notify_one();
  changed_.wait(lock, [&] { return work_ == nullptr; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace pqsign
