#include "engine/jobs/seals/log_tree.h"

#include <fmt/core.h>
#include <unistd.h>

#include <future>

#include "engine/core/base/pipeline.h"
#include "formats/envelopes/seal/checkpoint.h"
#include "formats/text/text.h"

namespace pqsign {

constexpr uint64_t log_block_size = uint64_t{512} << 10;  // it stays in a core's own cache from reading to hashing
constexpr uint64_t longest_run = 4096;  // of lines, which bounds a worker's memory where they are short

struct LogBlock {
  uint64_t offset = 0;
  size_t unread = 0;  // bytes that the worker is to read
  TextBuffer text;
  std::vector<uint32_t> line_ends;

  std::shared_future<uint64_t> lines_before;
  std::promise<uint64_t> lines_after;

  std::vector<merkle::Subtree> subtrees;  // of pieces 1 to line_ends.size() - 1

  // The text before LF `index`, or after the last. The first piece may end a line, and the last may begin one.
  ByteView piece(size_t index) const {
    const size_t start = index == 0 ? 0 : line_ends[index - 1] + 1;
    return as_bytes(text.view()).subspan(start, (index < line_ends.size() ? line_ends[index] : text.size()) - start);
  }
};

namespace {

class BlockHasher {
 public:
  BlockHasher(Job& job, const File& log, const DigestAlgorithm& digest, const LogTree::Observer* observer)
      : job_(job), log_(log), observer_(observer), hasher_(digest, job.devices().sha2()) {}

  void operator()(LogBlock& block) {
    Job::Timer timer(job_, Stage::Read);
    const uint64_t before = load(block);
    timer.next(Stage::Compute);
    block.subtrees.clear();
    const uint64_t last_end = before + block.line_ends.size();
    for (uint64_t first = before + 1, end = 0; first < last_end; first = end) {
      end = std::min(last_end, (first / longest_run + 1) * longest_run);
      if (observer_ != nullptr) end = std::min(end, observer_->next_cut(first));
      leaves_.resize(end - first);
      for (size_t i = 0; i < leaves_.size(); ++i) leaves_[i] = block.piece(first - before + i);
      hasher_.hash(first, leaves_, block.subtrees);
    }
  }

 private:
  // Gives the count of lines that end before the block, once the blocks before it have been counted.
  uint64_t load(LogBlock& block) const {
    try {
      log_.read_at(block.text.extend(block.unread), block.offset);
      const std::string_view text = block.text.view();
      block.line_ends.clear();
      for (size_t end = text.find('\n'); end != npos; end = text.find('\n', end + 1)) block.line_ends.push_back(end);
      const uint64_t before = block.lines_before.get();
      block.lines_after.set_value(before + block.line_ends.size());
      return before;
    } catch (...) {
      block.lines_after.set_exception(std::current_exception());
      throw;
    }
  }

  Job& job_;
  const File& log_;
  const LogTree::Observer* observer_;
  merkle::RunHasher hasher_;
  std::vector<ByteView> leaves_;
};

}  // namespace

// One call of read(), as the pipeline wants it.
class LogTree::Pass {
 public:
  using Chunk = LogBlock;

  Pass(LogTree& tree, const Cancellation& cancellation, Observer* observer)
      : tree_(tree),
        job_(tree.job_),
        cancellation_(cancellation),
        observer_(observer),
        seekable_(tree.rereadable_ && !tree.gzip_),
        workers_(job_.devices().threads()) {
    std::promise<uint64_t> so_far;
    so_far.set_value(tree.lines_);
    counted_ = so_far.get_future();
    if (!seekable_) return;
    end_ = std::max<uint64_t>(tree.offset_, tree.log_.status().st_size);
    workers_ = std::clamp<uint64_t>(divide_up(end_ - tree.offset_, log_block_size), 1, workers_);
  }

  unsigned workers() const { return workers_; }

  bool read(LogBlock& block, const std::stop_token& stop) {
    if (cancellation_.requested()) return false;
    block.offset = tree_.offset_;
    block.text.truncate(0);
    block.unread = seekable_ ? std::min(log_block_size, end_ - block.offset) : 0;
    if (!seekable_) read_from_stream(block.text, stop);
    tree_.offset_ += block.unread + block.text.size();
    if (tree_.offset_ == block.offset) return false;
    block.lines_after = {};
    block.lines_before = std::exchange(counted_, block.lines_after.get_future());
    return true;
  }

  BlockHasher make_worker() const { return {job_, tree_.log_, tree_.digest_, observer_}; }

  void write(const LogBlock& block) {
    const Job::Timer timer(job_, Stage::Compute);
    const uint64_t before = tree_.lines_;
    if (block.offset == 0) tree_.start_ = block.text.view().substr(0, 8);
    const size_t ends = block.line_ends.size();
    tree_.continue_line(block.piece(0));
    if (ends > 0) {
      append({before, 1, tree_.unfinished_.finish()});
      for (const merkle::Subtree& subtree : block.subtrees) append(subtree);
      if (const uint64_t kept = tree_.kept_number_; before + 1 < kept && kept <= before + ends) {
        tree_.keep(block.piece(kept - before - 1));
      }
      merkle::start_leaf(tree_.unfinished_, tree_.digest_);
      tree_.unfinished_size_ = 0;
      tree_.continue_line(block.piece(ends));
    }
    if (observer_ != nullptr) observer_->catch_up();
    const auto done = static_cast<double>(block.offset + block.text.size());
    job_.environment().listener.progress(tree_.lines_,
                                         end_ > 0 ? std::optional(done / static_cast<double>(end_)) : std::nullopt);
  }

 private:
  // What came before a cancellation is kept: a pipe cannot give it again.
  void read_from_stream(TextBuffer& text, const std::stop_token& stop) {
    const Job::Timer timer(job_, Stage::Read);
    const ByteSpan room = text.extend(log_block_size);
    size_t size = 0;
    try {
      while (!stream_ended_ && size < room.size()) {
        const ByteSpan rest = room.subspan(size);
        const size_t count = tree_.gzip_ ? tree_.gzip_->read_some(rest, stop) : tree_.log_.read_some(rest, stop);
        stream_ended_ = count == 0;
        size += count;
      }
    } catch (const Interrupted&) {
      if (!cancellation_.requested()) throw;
    }
    text.truncate(size);
  }

  void append(const merkle::Subtree& subtree) {
    tree_.tree_.append(subtree);
    tree_.has_leaves_ = true;
    tree_.lines_ = subtree.end();
    if (observer_ != nullptr) observer_->see(subtree);
  }

  LogTree& tree_;
  Job& job_;
  const Cancellation& cancellation_;
  Observer* observer_;
  const bool seekable_;
  unsigned workers_;
  uint64_t end_ = 0;  // of a file that can be read anywhere
  bool stream_ended_ = false;
  std::shared_future<uint64_t> counted_;
};

LogTree::LogTree(Job& job, const File& log, const DigestAlgorithm& digest)
    : job_(job),
      log_(log),
      digest_(digest),
      growth_(log),
      rereadable_(S_ISREG(log.status().st_mode) && lseek(log.descriptor(), 0, SEEK_CUR) == 0) {
  if (has_gzip_name(log.name())) gzip_.emplace(log);
  merkle::start_leaf(unfinished_, digest_);
}

void LogTree::read(const Cancellation& cancellation, Observer* observer) {
  Pass pass(*this, cancellation, observer);
  Pipeline(pass).run();
  growth_.check(log_);
}

void LogTree::read_whole(Observer& observer) {
  read(job_.cancellation(), &observer);
  job_.cancellation().throw_if_requested();
  check_at_end();
}

std::optional<merkle::Subtree> LogTree::close() {
  if (!has_unfinished_line()) return std::nullopt;
  const merkle::Subtree leaf{lines_, 1, unfinished_.finish()};
  tree_.append(leaf);
  has_leaves_ = true;
  return leaf;
}

// RFC 9162, section 2.1.1: the hash of no leaves is that of the empty string.
Digest LogTree::root() const { return !has_leaves_ ? Hasher().digest(digest_, {}) : tree_.root(); }

std::unique_ptr<merkle::RootHasher> LogTree::root_hasher() const {
  return std::make_unique<merkle::RootHasher>(digest_, job_.devices().sha2());
}

bool begins_as_compressed(std::string_view start) {
  constexpr std::array<std::string_view, 5> marks = {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh",
                                                     "\x04\x22\x4d\x18"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return start.starts_with(mark); });
}

void LogTree::continue_line(ByteView piece) {
  unfinished_.update(piece);
  unfinished_size_ += piece.size();
  if (lines_ + 1 == kept_number_) keep(piece);
}

void LogTree::keep(ByteView piece) {
  if (kept_.size() + piece.size() > longest_proven_line) {
    throw InputError(
        fmt::format("line {} is longer than the limit of {} MiB for a proof", kept_number_, longest_proven_line >> 20));
  }
  append(kept_, piece);
}

}  // namespace pqsign
