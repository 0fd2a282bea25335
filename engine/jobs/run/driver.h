// Runs a job's items through the pipeline, in chunks.
//
// A Source cuts the input into Parts, one thread at a time:
//
//   bool read(Part&, size_t limit, stop_token)   about `limit` items; false at the end
//   void aim_at(const Device&)                   optional: the device that the next Part is for
//   void load(Part&)                             finishes the reading, on any thread
//   fraction_read(), items_left()                where they are known
//
// `make_worker()` gives each thread something to call with a Part, the device chosen for it, and the Page to fill.
#pragma once

#include <limits>

#include "engine/core/base/pipeline.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

struct DriveOptions {
  unsigned most_workers = std::numeric_limits<unsigned>::max();
  bool parts_are_items = true;  // each of which must get exactly one verdict
};

template <class Source, class MakeWorker>
class Driver {
 public:
  struct Chunk {
    typename Source::Part part;
    const Devices::Device* device = nullptr;
    std::optional<double> fraction_done;
    Page page;
  };

  Driver(Job& job, Source& source, MakeWorker& make_worker, DriveOptions options)
      : job_(job), source_(source), make_worker_(make_worker), options_(options) {}

  unsigned workers() const { return std::min(job_.devices().workers(), options_.most_workers); }

  bool read(Chunk& chunk, const std::stop_token& stop) {
    const Job::Timer timer(job_, Stage::Read);
    chunk.device = &job_.devices().choose();
    if constexpr (requires { source_.aim_at(*chunk.device); }) source_.aim_at(*chunk.device);
    try {
      job_.cancellation().throw_if_requested();
      if (!source_.read(chunk.part, job_.batch_size(*chunk.device), stop)) return false;
    } catch (const Interrupted&) {
      return false;  // what has been read is still finished and written
    }
    chunk.fraction_done = source_.fraction_read();
    job_.devices().progress(source_.items_left());
    return true;
  }

  auto make_worker() {
    return [this, worker = make_worker_()](Chunk& chunk) mutable {
      {
        const Job::Timer timer(job_, Stage::Read);
        source_.load(chunk.part);
      }
      worker(chunk.part, *chunk.device, chunk.page);
      if (options_.parts_are_items && chunk.page.verdicts() != chunk.part.size()) {
        throw std::logic_error("an item was given no verdict, or more than one");
      }
    };
  }

  void write(Chunk& chunk) { job_.deliver(chunk.page, chunk.fraction_done); }

 private:
  Job& job_;
  Source& source_;
  MakeWorker& make_worker_;
  const DriveOptions options_;
};

template <class Source, class MakeWorker>
void drive(Job& job, Source& source, MakeWorker make_worker, DriveOptions options = {}) {
  job.begin();
  Driver<Source, MakeWorker> driver(job, source, make_worker, options);
  Pipeline(driver).run();
  job.cancellation().throw_if_requested();
}

}  // namespace pqsign
