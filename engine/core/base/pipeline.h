// source -> workers -> sink, in chunks, in order, in bounded memory.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "engine/core/base/threads.h"

namespace pqsign {

// Without a sink, each worker puts its results in their places, and no chunk waits for a slower one before it.
enum class Sink { InOrder, None };

// Each thread reads a chunk, does all of the work on it, and leaves it for the sink. A Job supplies:
//
//   Chunk                            what passes from source to sink; chunks are reused, with their buffers
//   unsigned workers()               how many threads may run; it may grow
//   bool read(Chunk&, stop_token)    one thread at a time; false at the end
//   bool seems_spent()               optional: after a read, that another thread would probably find nothing
//   make_worker()                    for each thread, something to call with each of that thread's chunks
//   void write(Chunk&)               one thread at a time, in the order of reading; not with Sink::None
//
// A thread is started only when a chunk has been read, so a small job starts few, and fewer serve if the system will
// start no more. A slow sink holds the source back, since only so many chunks exist. The first exception stops the job,
// and run() throws it.
template <class Job, Sink Results = Sink::InOrder>
class Pipeline {
 public:
  explicit Pipeline(Job& job) : job_(job) {}

  void run() {
    work();
    {
      const std::lock_guard lock(source_mutex_);
      ended_ = true;  // no thread starts after this
    }
    crew_.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Chunk = typename Job::Chunk;

  void work() {
    std::unique_ptr<Chunk> chunk;  // it outlasts the handler, since its end may make a later chunk fail for lack of it
    try {
      auto worker = job_.make_worker();
      while ((chunk = take_spare())) {
        size_t number = 0;
        if (!read(*chunk, number)) return give_back(std::move(chunk));
        worker(*chunk);
        if constexpr (Results == Sink::InOrder) {
          deliver(number, std::move(chunk));
        } else {
          give_back(std::move(chunk));
        }
      }
    } catch (...) {
      const std::lock_guard lock(sink_mutex_);
      if (!failure_) failure_ = std::current_exception();
      stop_.request_stop();
      spare_returned_.notify_all();
    }
  }

  // Null once the job has failed.
  std::unique_ptr<Chunk> take_spare() {
    std::unique_lock lock(sink_mutex_);
    spare_returned_.wait(lock, [&] { return failure_ || !spare_.empty() || chunks_ < job_.workers() * 9 / 8 + 1; });
    if (failure_) return nullptr;
    if (spare_.empty()) {
      ++chunks_;
      return std::make_unique<Chunk>();
    }
    std::unique_ptr<Chunk> chunk = std::move(spare_.back());
    spare_.pop_back();
    return chunk;
  }

  void give_back(std::unique_ptr<Chunk> chunk) {
    const std::lock_guard lock(sink_mutex_);
    spare_.push_back(std::move(chunk));
    spare_returned_.notify_one();
  }

  bool read(Chunk& chunk, size_t& number) {
    const std::lock_guard lock(source_mutex_);
    if (std::exchange(ended_, true) || stop_.stop_requested() || !job_.read(chunk, stop_.get_token())) return false;
    ended_ = false;  // it stays set if the source ends or throws
    number = read_++;
    if (crew_.size() + 1 < job_.workers() && may_have_more()) crew_.add([this] { work(); });
    return true;
  }

  bool may_have_more() const {
    if constexpr (requires { job_.seems_spent(); }) return !job_.seems_spent();
    return true;
  }

  // Whoever brings the chunk that is next in order also writes those that were waiting behind it.
  void deliver(size_t number, std::unique_ptr<Chunk> chunk) {
    std::unique_lock lock(sink_mutex_);
    waiting_.emplace(number, std::move(chunk));
    while (!failure_ && waiting_.contains(written_)) {
      chunk = std::move(waiting_.extract(written_).mapped());
      lock.unlock();
      job_.write(*chunk);
      give_back(std::move(chunk));
      lock.lock();
      ++written_;
    }
  }

  Job& job_;
  std::stop_source stop_;

  std::mutex source_mutex_;
  size_t read_ = 0;
  bool ended_ = false;
  Crew crew_;

  std::mutex sink_mutex_;
  std::condition_variable spare_returned_;
  std::vector<std::unique_ptr<Chunk>> spare_;
  std::map<size_t, std::unique_ptr<Chunk>> waiting_;
  size_t chunks_ = 0;
  size_t written_ = 0;
  std::exception_ptr failure_;
};

// Gives runs of at most `run_size` values to `threads` workers, each made by `make_worker()`.
template <class T, class MakeWorker>
void for_each_run(std::span<T> values, size_t run_size, unsigned threads, MakeWorker make_worker) {
  struct Runs {
    using Chunk = std::span<T>;

    std::span<T> left;
    size_t size;
    unsigned count;
    MakeWorker make_worker;

    unsigned workers() const { return count; }
    bool read(Chunk& run, const std::stop_token& /*stop*/) {
      run = left.first(std::min(size, left.size()));
      left = left.subspan(run.size());
      return !run.empty();
    }
  } runs{values, run_size, values.size() > run_size ? threads : 1, make_worker};
  Pipeline<Runs, Sink::None>(runs).run();
}

}  // namespace pqsign
