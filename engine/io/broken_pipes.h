#pragma once

#include <cerrno>
#include <csignal>

namespace pqsign {

// While it lasts, this thread's writes raise no SIGPIPE, which a program that uses this library may not be ignoring.
class BrokenPipesIgnored {
 public:
  BrokenPipesIgnored() {
    sigemptyset(&broken_pipe_);
    sigaddset(&broken_pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe_, &before_);
  }

  BrokenPipesIgnored(const BrokenPipesIgnored&) = delete;
  BrokenPipesIgnored& operator=(const BrokenPipesIgnored&) = delete;

  ~BrokenPipesIgnored() {
    const int error = errno;
    constexpr timespec at_once{};
    sigtimedwait(&broken_pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    errno = error;
  }

 private:
  sigset_t broken_pipe_;
  sigset_t before_;
};

}  // namespace pqsign
