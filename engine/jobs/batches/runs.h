// Runs a batch that lies in memory through the session's driver.
#pragma once

#include "engine/session/driver.h"

namespace pqsign {

// The items from `first` up to `end`.
struct Run {
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
};

struct BatchShape {
  const Algorithm& algorithm;
  size_t count;
  bool is_verified = false;
  size_t longest_run = SIZE_MAX;
};

// With the session's only key. A helper may be slow, and a cancellation waits for the runs that have begun.
inline BatchShape shape_for_signing(const Session& session, size_t count) {
  constexpr size_t run_for_a_helper = 32;
  return {.algorithm = session.keys().ring().choose({}).algorithm(),
          .count = count,
          .longest_run = session.keys().held().empty() ? SIZE_MAX : run_for_a_helper};
}

template <class MakeWorker>
class Runs {
 public:
  using Chunk = Run;

  Runs(Devices& devices, BatchShape shape, MakeWorker& make_worker)
      : devices_(devices), shape_(shape), make_worker_(make_worker) {}

  bool read(Run& run, const Devices::Device& device, const std::stop_token& /*stop*/) {
    if (next_ == shape_.count) return false;
    run.first = next_;
    run.end = next_ = std::min(shape_.count, next_ + std::min(shape_.longest_run, size_of_next(device)));
    return true;
  }

  std::optional<double> items_left() const { return shape_.count - next_; }
  auto make_worker() { return make_worker_(); }

 private:
  // The cores share a small batch evenly. A GPU's first runs grow from a quarter of the size, so that it starts sooner
  // and its workers do not all copy at the same moment.
  size_t size_of_next(const Devices::Device& device) const {
    const size_t full = shape_.is_verified ? device.batch_size_for_verifying(shape_.algorithm)
                                           : device.batch_size_for(std::array{&shape_.algorithm});
    if (device.gpu) return std::min(full, divide_up<size_t>(full + next_, 4));
    return std::min(full, divide_up<size_t>(shape_.count, devices_.threads()));
  }

  Devices& devices_;
  const BatchShape shape_;
  MakeWorker& make_worker_;
  size_t next_ = 0;
};

// `make_worker()` gives each thread something to call with a run and its device.
template <class MakeWorker>
void drive_runs(Session& session, BatchShape shape, MakeWorker make_worker) {
  if (shape.count == 0) return;
  Runs<MakeWorker> runs(session.devices(), shape, make_worker);
  drive(session, runs, std::min<size_t>(shape.count, any_number_of_workers));
}

}  // namespace pqsign
