// Opening and closing a file takes a lock on the process's table of descriptors, for which many threads queue.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "engine/core/base/threads.h"

namespace pqsign {

// Works for one other thread, with a table of its own. That table begins empty, and so never keeps a descriptor of the
// process open. Where the system refuses one, the caller's thread does the work.
class FileThread {
 public:
  FileThread() = default;
  FileThread(const FileThread&) = delete;
  FileThread& operator=(const FileThread&) = delete;
  ~FileThread();

  // Waits for `work`, and throws what it throws. It may use only descriptors that it opens itself, and must close them
  // even if it throws. So it must not call a listener or a device. No signal interrupts it. It may call run() in turn.
  void run(const std::function<void()>& work);

 private:
  void start();
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  std::exception_ptr failure_;
  bool ending_ = false;
  bool has_table_ = false;
  bool started_ = false;
  std::thread::id id_;
  Crew crew_;  // last, so that it is joined first
};

}  // namespace pqsign
