// Exiting frees what libcrypto and CUDA are using. So it first stops the calls that are running, and refuses new ones.
#pragma once

#include <atomic>
#include <thread>

#include "engine/io/cancellation.h"

namespace pqsign::api {

// For the start of each call, and again whenever a GPU may have been opened.
void watch_for_exit();

// On the caller's thread, for as long as a call lasts. Throws Interrupted if another thread is exiting. That thread
// itself may still make calls, from the handlers that follow ours.
class ExitDelay {
 public:
  enum class Work { Here, Apart };

  ExitDelay(Cancellation& cancellation, Work work);
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();

  // For the thread that works apart. The caller's may never return: it could be the one that exits, from a signal
  // handler, or be stuck in its watcher.
  void note_stopped();

  // Asks the work to stop, and says whether it has.
  bool stop();

 private:
  Cancellation& cancellation_;
  const std::thread::id worker_;  // if that is the caller
  std::atomic<bool> has_stopped_ = false;
};

}  // namespace pqsign::api
