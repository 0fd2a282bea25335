// How a caller asks a job to stop.
#pragma once

#include <atomic>
#include <stdexcept>

namespace pqsign {

// Not an Error, which could be taken for the failure of one item.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

class Cancellation {
 public:
  // Any thread may call it, and so may a signal handler.
  void request() { requested_ = true; }

  bool requested() const { return requested_; }
  void throw_if_requested() const {
    if (requested_) throw Interrupted();
  }

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace pqsign
