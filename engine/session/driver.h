// Spreads work over a session's threads and devices, in chunks. Jobs and the library's batches all run on it.
//
// The Work supplies:
//
//   Chunk                                         what one thread works on at a time; chunks are reused
//   bool read(Chunk&, const Device&, stop_token)  cuts the next one for that device; false at the end
//   items_left()                                  where that is known, so that `auto` can start a GPU in time
//   make_worker()                                 for each thread, something to call with a chunk and its device
//   void write(Chunk&)                            optional: one thread at a time, in the order of reading
#pragma once

#include <limits>

#include "engine/core/base/pipeline.h"
#include "engine/session/session.h"

namespace pqsign {

constexpr unsigned any_number_of_workers = std::numeric_limits<unsigned>::max();

template <class Work>
class Driver {
 public:
  struct Chunk {
    typename Work::Chunk work;
    const Devices::Device* device = nullptr;
  };

  Driver(Session& session, Work& work, unsigned most_workers)
      : cancellation_(session.environment().cancellation),
        devices_(session.devices()),
        work_(work),
        most_workers_(most_workers) {}

  unsigned workers() const { return std::min(devices_.workers(), most_workers_); }

  bool read(Chunk& chunk, const std::stop_token& stop) {
    chunk.device = &devices_.choose();
    try {
      cancellation_.throw_if_requested();
      if (!work_.read(chunk.work, *chunk.device, stop)) return false;
    } catch (const Interrupted&) {
      return false;
    }
    devices_.progress(work_.items_left());
    return true;
  }

  bool seems_spent() const { return work_.items_left() == 0; }

  auto make_worker() {
    return [worker = work_.make_worker()](Chunk& chunk) mutable { worker(chunk.work, *chunk.device); };
  }

  void write(Chunk& chunk) { work_.write(chunk.work); }

 private:
  const Cancellation& cancellation_;
  Devices& devices_;
  Work& work_;
  const unsigned most_workers_;
};

// After a cancellation, what has been read is still finished and written, and then this throws Interrupted.
template <class Work>
void drive(Session& session, Work& work, unsigned most_workers = any_number_of_workers) {
  constexpr bool has_sink = requires(typename Work::Chunk chunk) { work.write(chunk); };
  Driver<Work> driver(session, work, most_workers);
  Pipeline<Driver<Work>, has_sink ? Sink::InOrder : Sink::None>(driver).run();
  session.environment().cancellation.throw_if_requested();
}

}  // namespace pqsign
