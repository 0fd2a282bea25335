// Starting threads, where a container or a batch system may allow fewer than there are cores.
#pragma once

#include <pthread.h>

#include <functional>
#include <list>
#include <string>
#include <system_error>
#include <thread>

#include "engine/core/base/error.h"

namespace pqsign {

// For work that can be done without. The thread is not joinable if the system would not start it.
template <class Work>
std::jthread try_thread(Work work) {
  try {
    return std::jthread(std::move(work));
  } catch (const std::system_error&) {
    return {};
  }
}

// For work that cannot. Throws Error.
template <class Work>
std::jthread start_thread(const std::string& purpose, Work work) {
  std::jthread thread = try_thread(std::move(work));
  if (thread.joinable()) return thread;
  throw SystemError("cannot start a thread " + purpose, "raise the limit on processes or on memory; see 'ulimit -a'");
}

// With room on its stack for any back end, whatever the process's default. Returns 0, or why it could not start.
// `work` must not throw, and must last until the thread is joined.
int start_with_full_stack(pthread_t& thread, const std::function<void()>& work);

// Threads that share their starter's work, and so only make it faster. They are joined on destruction.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { join(); }

  // False if the system has no room for one more. It is then not asked again.
  bool add(const std::function<void()>& work);

  size_t size() const { return members_.size(); }
  void join();

 private:
  struct Member {
    std::function<void()> work;
    pthread_t thread{};
  };

  std::list<Member> members_;
  bool full_ = false;
};

}  // namespace pqsign
