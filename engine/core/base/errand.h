#pragma once

#include <future>

#include "engine/core/base/threads.h"

namespace pqsign {

// Work whose result is wanted later. It is done meanwhile if that is asked for and a thread can start, and otherwise by
// get(). The destructor waits for that thread.
template <class Result>
class Errand {
 public:
  Errand(bool meanwhile, std::function<Result()> work)
      : task_(std::move(work)), result_(task_.get_future()), started_(meanwhile && crew_.add([this] { task_(); })) {}

  // Once only. Throws what the work threw.
  Result get() {
    if (!started_) task_();
    return result_.get();
  }

 private:
  std::packaged_task<Result()> task_;
  std::future<Result> result_;
  Crew crew_;
  const bool started_;
};

}  // namespace pqsign
