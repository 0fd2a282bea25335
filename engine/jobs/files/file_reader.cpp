#include "engine/jobs/files/file_reader.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "engine/device/parallel_digest.h"

namespace pqsign {
namespace {

// Whole pages and whole blocks; eight of these stay in the second-level cache.
constexpr size_t piece_size = size_t{4096} * 17;

// For a table of descriptors that is the reader's own.
constexpr size_t files_that_repay_a_thread = 64;
constexpr unsigned threads_that_queue = 3;

std::span<const Digest> listed_digests(const InputFile& file) {
  return file.details ? std::span<const Digest>(file.details->digests) : std::span<const Digest>();
}

bool is_untagged(const ListedDetails& details, const Digest& listed) {
  return details.untagged && listed.algorithm == find_digest("sha512");
}

}  // namespace

void FileTask::reset(const InputFile& input) {
  file = &input;
  failure = input.failure();
  clear();
}

// An Error is the failure of the lane's file alone, and ends the reading of it.
template <class Step>
void FileReader::attempt(Lane& lane, Step step) {
  if (lane.task->failure) return;
  try {
    step();
  } catch (const Error& error) {
    lane.task->failure = Failure::of(error);
  }
}

// Gives the lanes of SHA-2 some files that need only its digest.
class FileReader::DigestLanes final : public keccak::Messages {
 public:
  DigestLanes(FileReader& reader, const DigestAlgorithm& algorithm, std::span<FileTask*> tasks)
      : reader_(reader), algorithm_(algorithm), tasks_(tasks) {}

  bool start(int index) override {
    Lane& lane = reader_.lanes_[index];
    while (!tasks_.empty()) {
      lane.task = tasks_.front();
      tasks_ = tasks_.subspan(1);
      attempt(lane, [&] { reader_.open(lane); });
      if (!lane.task->failure) return true;
    }
    return false;
  }

  ByteView read(int index) override { return reader_.read(index); }

  void finish(int index, ByteView digest) override {
    Lane& lane = reader_.lanes_[index];
    std::ranges::copy(digest, lane.sole_digest.emplace(Digest{&algorithm_}).bytes.begin());
    reader_.finish(index);
  }

 private:
  FileReader& reader_;
  const DigestAlgorithm& algorithm_;
  std::span<FileTask*> tasks_;
};

// A pipe is always a job's only file, and so is never read on the other thread.
void FileReader::open_many(size_t files, const std::function<void()>& work) {
  if (files < files_that_repay_a_thread || job_.devices().threads() < threads_that_queue) return work();
  thread_.run(work);
}

void FileReader::read(std::span<FileTask> tasks) {
  waiting_.clear();
  for (size_t i = tasks.size(); i-- > 0;) {
    if (!tasks[i].failure) waiting_.push_back(&tasks[i]);
  }

  open_many(waiting_.size(), [&] {
    const auto close_all = [](FileReader* reader) {
      for (Lane& lane : reader->lanes_) lane.file = {};
      reader->timer_.reset();
    };
    const std::unique_ptr<FileReader, decltype(close_all)> on_leaving(this, close_all);
    timer_.emplace(job_, Stage::Hash);
    digest_in_lanes();
    hasher_.hash(*this);
  });
}

// Null unless all that is wanted of a regular file is one digest.
const DigestAlgorithm* FileReader::sole_algorithm(const FileTask& task) const {
  const std::span<const Digest> listed = listed_digests(*task.file);
  if (task.file->is_pipe || !task.hashes.empty() || !task.taps.empty() || task.digests.size() + listed.size() != 1)
    return nullptr;
  return listed.empty() ? task.digests.front().algorithm : &reading_of(*task.file->details, listed.front());
}

// One lane is slower than libcrypto. So the longest files go first, and one that too few others would accompany to its
// end is left waiting.
void FileReader::digest_in_lanes() {
  const DigestAlgorithm* algorithm = waiting_.empty() ? nullptr : sole_algorithm(*waiting_.back());
  const auto digests = algorithm ? sha2::LaneDigests::find(*algorithm, job_.devices().sha2()) : std::nullopt;
  if (!digests || digests->lanes_that_pay() > digests->lanes()) return;

  const auto first_alike = std::stable_partition(
      waiting_.begin(), waiting_.end(), [&](const FileTask* task) { return sole_algorithm(*task) != algorithm; });
  std::span<FileTask*> chosen(first_alike, waiting_.end());
  const auto size_of = [](const FileTask* task) { return task->file->stamp.size + 1; };
  std::ranges::sort(chosen, [&](const FileTask* a, const FileTask* b) {
    return size_of(a) != size_of(b) ? size_of(a) > size_of(b) : a < b;
  });

  uint64_t total = 0;
  for (const FileTask* task : chosen) total += size_of(task);
  while (!chosen.empty() && size_of(chosen.front()) > total / digests->lanes_that_pay()) {
    total -= size_of(chosen.front());
    chosen = chosen.subspan(1);
  }

  DigestLanes in_lanes(*this, *algorithm, chosen);
  digests->hash(in_lanes);
  waiting_.resize(waiting_.size() - chosen.size());
}

std::optional<std::span<MessageHash>> FileReader::start(int index) {
  Lane& lane = lanes_[index];
  while (!waiting_.empty()) {
    lane.task = waiting_.back();
    waiting_.pop_back();
    attempt(lane, [&] {
      open(lane);
      if (wants_all_cores(*lane.task)) return read_on_all_cores(lane);
      start_digests(lane);
    });
    if (!lane.task->failure) return lane.task->hashes;
  }
  return std::nullopt;
}

void FileReader::open(Lane& lane) {
  const InputFile& file = *lane.task->file;
  const Cancellation* cancellation = &job_.cancellation();
  if (!file.is_pipe) {
    lane.file = File(::open(root_.locate(file.path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "it", cancellation);
    if (!lane.file) throw system_error("cannot read it");
  } else {
    lane.file = File::open_input(file.path == "-" ? file.path : root_.locate(file.path), cancellation);
    lane.pipe_began_as = lane.file.status();
  }

  const bool rewinds_input = file.is_pipe && needs_rewinding(lane.task->hashes);
  const std::optional<uint64_t> origin = rewinds_input ? lane.file.offset_to_return_to() : std::nullopt;
  lane.origin = origin.value_or(0);
  if (rewinds_input && !origin) {
    File copy = File::scratch("a temporary copy of the input", cancellation);
    lane.file.copy_rest_to(copy);
    confirm_same(lane);
    copy.seek(0);
    lane.file = std::move(copy);
    lane.pipe_began_as = lane.file.status();
  }
  lane.buffer.resize(piece_size);
  lane.position = 0;
  lane.at_end = false;
  lane.hashers_in_use = 0;
  lane.sole_digest.reset();
}

const DigestAlgorithm& FileReader::reading_of(const ListedDetails& details, const Digest& listed) const {
  return is_untagged(details, listed) ? *untagged_[0] : *listed.algorithm;
}

void FileReader::start_digests(Lane& lane) const {
  const FileTask& task = *lane.task;
  lane.hashers_in_use = task.digests.size() + listed_digests(*task.file).size();
  while (lane.hashers.size() < lane.hashers_in_use) lane.hashers.emplace_back(job_.devices().absorber());
  auto hasher = lane.hashers.begin();
  for (const Digest& wanted : task.digests) (hasher++)->start(*wanted.algorithm);
  for (const Digest& listed : listed_digests(*task.file)) (hasher++)->start(reading_of(*task.file->details, listed));
}

// Whether all that is wanted of the file is a digest that cores can share, and each core would have enough to do.
bool FileReader::wants_all_cores(const FileTask& task) const {
  return sole_algorithm(task) == &parallelhash256() &&
         is_worth_sharing(task.file->stamp.size, job_.devices().threads());
}

void FileReader::read_on_all_cores(Lane& lane) {
  const std::lock_guard turn(job_.all_cores());
  lane.position = lane.task->file->stamp.size;
  lane.at_end = true;
  lane.sole_digest = parallel_digest(job_.devices().absorber(), job_.devices().threads(), lane.position,
                                     [&](uint64_t offset, ByteSpan part) {
                                       job_.cancellation().throw_if_requested();
                                       lane.file.read_at(part, offset);
                                     });
}

ByteView FileReader::read(int index) {
  Lane& lane = lanes_[index];
  ByteView piece;
  attempt(lane, [&] { piece = read_piece(lane); });
  for (Hasher& hasher : std::span(lane.hashers).first(lane.hashers_in_use)) hasher.update(piece);
  return piece;
}

ByteView FileReader::read_piece(Lane& lane) {
  if (lane.at_end) return {};
  const InputFile& file = *lane.task->file;
  timer_->next(Stage::Read);
  const size_t count = file.is_pipe ? lane.file.read_some(lane.buffer) : lane.file.read_without_waiting(lane.buffer);
  timer_->next(Stage::Hash);
  if (lane.position == lane.task->start.view().size()) lane.task->keep_start(ByteView(lane.buffer).first(count));
  lane.position += count;
  for (Tap* tap : lane.task->taps) tap->take(ByteView(lane.buffer).first(count));
  for (const MessageHash& hash : lane.task->hashes) hash.check_size(std::max(lane.position, file.stamp.size));
  // A file that has reached its size needs no further read to show its end; one that outgrows it may never end.
  lane.at_end = count == 0 || (!file.is_pipe && file.stamp.size > 0 && lane.position >= file.stamp.size);
  return ByteView(lane.buffer).first(count);
}

void FileReader::rewind(int index) {
  Lane& lane = lanes_[index];
  attempt(lane, [&] {
    end_pass(lane);
    seek_to_start(lane);
  });
}

// A change during the reading explains a wrong digest, and so takes the place of that failure.
void FileReader::end_pass(Lane& lane) {
  finish_digests(lane);
  confirm_same(lane);
}

void FileReader::seek_to_start(Lane& lane) {
  lane.task->taps.clear();
  lane.file.seek(lane.origin);
  lane.position = 0;
  lane.at_end = false;
}

void FileReader::finish(int index) {
  Lane& lane = lanes_[index];
  FileTask& task = *lane.task;
  task.bytes = lane.position;
  attempt(lane, [&] { end_pass(lane); });
  lane.hashers_in_use = 0;
  task.file->was_read = !task.failure;
  lane.file = {};
}

// Standard input too may be a regular file.
void FileReader::confirm_same(const Lane& lane) {
  const InputFile& file = *lane.task->file;
  if (file.is_pipe && !S_ISREG(lane.pipe_began_as.st_mode)) return;
  const FileStamp before = file.is_pipe ? stamp_of(lane.pipe_began_as) : file.stamp;
  if (stamp_of(lane.file.status()) != before) throw changed_while_read("the file");
}

void FileReader::finish_digests(Lane& lane) {
  if (std::exchange(lane.hashers_in_use, 0) == 0 && !lane.sole_digest) return;
  FileTask& task = *lane.task;
  auto hasher = lane.hashers.begin();
  const auto next_digest = [&] { return lane.sole_digest ? *lane.sole_digest : (hasher++)->finish(); };
  for (Digest& wanted : task.digests) wanted = next_digest();
  for (const Digest& listed : listed_digests(*task.file)) {
    const Digest found = next_digest();
    if (found.bytes == listed.bytes) continue;
    if (is_untagged(*task.file->details, listed) && matches_other_reading(lane, listed, *found.algorithm)) continue;
    task.failure = digest_mismatch(*listed.algorithm);
    if (task.file->details->lacks_tag)
      task.failure->hint = "a digest without a tag is taken for SHA-2; for SHA-3 or another, the list needs tags";
    return;
  }
}

bool FileReader::matches_other_reading(Lane& lane, const Digest& listed, const DigestAlgorithm& tried) {
  const DigestAlgorithm& other = *untagged_[untagged_[0] == &tried ? 1 : 0];
  Hasher hasher;
  hasher.start(other);
  seek_to_start(lane);
  for (ByteView piece; !(piece = read_piece(lane)).empty();) hasher.update(piece);
  if (hasher.finish().bytes != listed.bytes) return false;
  untagged_ = {&other, &tried};
  return true;
}

}  // namespace pqsign
