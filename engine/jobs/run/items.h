// Runs a job's items through the session's driver, and their verdicts into its ledger.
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

#include "engine/jobs/run/job.h"
#include "engine/session/driver.h"

namespace pqsign {

struct DriveOptions {
  unsigned most_workers = any_number_of_workers;
  bool parts_are_items = true;            // each of which must get exactly one verdict
  std::function<void()> after_page;       // each time that one has been delivered, on the same thread
  std::function<void()> after_last_page;  // unless the job has failed
};

template <class Source, class MakeWorker>
class ItemWork {
 public:
  struct Chunk {
    typename Source::Part part;
    std::optional<double> fraction_done;
    Page page;
  };

  ItemWork(Job& job, Source& source, MakeWorker& make_worker, const DriveOptions& options)
      : job_(job), source_(source), make_worker_(make_worker), options_(options) {}

  bool read(Chunk& chunk, const Devices::Device& device, const std::stop_token& stop) {
    const Job::Timer timer(job_, Stage::Read);
    if constexpr (requires { source_.aim_at(device); }) source_.aim_at(device);
    if (!source_.read(chunk.part, job_.batch_size(device), stop)) return false;
    chunk.fraction_done = source_.fraction_read();
    return true;
  }

  std::optional<double> items_left() const { return source_.items_left(); }

  auto make_worker() {
    return [this, worker = make_worker_()](Chunk& chunk, const Devices::Device& device) mutable {
      {
        const Job::Timer timer(job_, Stage::Read);
        source_.load(chunk.part);
      }
      worker(chunk.part, device, chunk.page);
      if (options_.parts_are_items && chunk.page.verdicts() != chunk.part.size()) {
        throw std::logic_error("an item was given no verdict, or more than one");
      }
    };
  }

  void write(Chunk& chunk) {
    job_.deliver(chunk.page, chunk.fraction_done);
    if (options_.after_page) options_.after_page();
  }

 private:
  Job& job_;
  Source& source_;
  MakeWorker& make_worker_;
  const DriveOptions& options_;
};

template <class Source, class MakeWorker>
void drive_items(Job& job, Source& source, MakeWorker make_worker, const DriveOptions& options = {}) {
  job.begin();
  ItemWork<Source, MakeWorker> work(job, source, make_worker, options);
  drive(job.session(), work, options.most_workers);
  if (options.after_last_page) options.after_last_page();
}

}  // namespace pqsign
