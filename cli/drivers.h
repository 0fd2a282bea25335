// Runs a job's files or lines through the pipeline. `make_worker()` gives each thread something to call with a part of
// the input, the device chosen for it, and the Results to fill.
#pragma once

#include "cli/file_list.h"
#include "cli/line_reader.h"
#include "cli/process.h"
#include "engine/core/pipeline.h"

namespace pqsign {

// Hands out runs of files that are even in cost, and enough of them to fill `lanes`.
class FileSource {
 public:
  using Part = std::span<const InputFile>;

  FileSource(Part files, unsigned threads, size_t lanes)
      : files_(files), fewest_(std::min(lanes, divide_up<size_t>(files.size(), threads))) {
    for (const InputFile& file : files) total_ += cost(file);
    share_ = std::min(total_ / (threads == 1 ? 1 : 8 * threads), largest_share);
  }

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    const uint64_t before = done_;
    size_t count = 0;
    while (count < std::min(files_.size(), limit) && (done_ - before < share_ || count % fewest_ != 0)) {
      done_ += cost(files_[count++]);
    }
    part = files_.first(count);
    files_ = files_.subspan(count);
    return count > 0;
  }

  void load(Part& /*part*/) {}

  std::optional<double> fraction_read() const { return static_cast<double>(done_) / static_cast<double>(total_); }
  std::optional<double> items_left() const { return files_.size(); }

 private:
  static constexpr uint64_t largest_share = uint64_t{1} << 30;

  // Opening and signing a file costs about as much as hashing this many more bytes.
  static uint64_t cost(const InputFile& file) { return file.size + 32768; }

  Part files_;
  size_t fewest_;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
  uint64_t share_ = 0;
};

template <class Source, class MakeWorker>
class Driver {
 public:
  struct Chunk {
    typename Source::Part part;
    const Devices::Device* device = nullptr;
    std::optional<double> fraction_done;
    Results results;
  };

  Driver(Job& job, Source& source, MakeWorker& make_worker) : job_(job), source_(source), make_worker_(make_worker) {}

  unsigned workers() const { return job_.devices().workers(); }

  bool read(Chunk& chunk, const std::stop_token& stop) {
    const Job::Timer timer(job_, Stage::Read);
    chunk.device = &job_.devices().choose();
    try {
      if (interrupted() || !source_.read(chunk.part, chunk.device->batch_size, stop)) return false;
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
      worker(chunk.part, *chunk.device, chunk.results);
    };
  }

  void write(Chunk& chunk) { job_.deliver(chunk.results, chunk.fraction_done); }

 private:
  Job& job_;
  Source& source_;
  MakeWorker& make_worker_;
};

template <class Source, class MakeWorker>
void drive(Job& job, Source& source, MakeWorker make_worker) {
  job.begin();
  Driver<Source, MakeWorker> driver(job, source, make_worker);
  Pipeline(driver).run();
  if (interrupted()) throw Interrupted();
}

template <class MakeWorker>
void drive_files(Job& job, std::span<const InputFile> files, bool in_lanes, MakeWorker make_worker) {
  FileSource source(files, job.devices().threads(), in_lanes ? job.devices().absorber().lanes : 1);
  drive(job, source, make_worker);
}

// Makes an item of each line, which `fill(item, text)` parses with `parser`. An Error is that item's failure alone.
template <class Item, class Parser, class Fill>
void read_items(const Lines& chunk, const Parser& parser, std::vector<Item>& items, Fill fill) {
  items.clear();
  for (const Lines::Line& line : chunk) {
    Item& item = items.emplace_back(Item{{.line = line.number}});
    try {
      fill(item, chunk[line]);
    } catch (const Error& error) {
      item.failure = Failure::of(error);
    }
    if (!line.too_long) item.label.id = parser.id();
  }
}

// The stream of --jsonl or --lines.
inline LineReader open_stream(const JobOptions& options, LineReader::Reading reading) {
  return {File::open_input(*options.stream()),
          options.jsonl ? LineReader::Content::Json : LineReader::Content::AnyBytes, reading,
          options.shard.value_or(Shard())};
}

}  // namespace pqsign
