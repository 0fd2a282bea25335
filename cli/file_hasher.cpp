#include "cli/file_hasher.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace pqsign {
namespace {

// Whole pages and whole blocks; eight of these stay in the second-level cache.
constexpr size_t piece_size = size_t{4096} * 17;

std::span<const Digest> listed_digests(const InputFile& file) {
  return file.details ? file.details->digests : std::span<const Digest>();
}

}  // namespace

void FileTask::reset(const InputFile& input) {
  file = &input;
  keys.clear();
  hashes.clear();
  failure = input.failure();
  bytes = 0;
}

void FileTask::want(const Mode& mode, const KnownKey& key, ByteView signature) {
  const auto* details = file->details.get();
  const bool own_context = details != nullptr && details->context;
  hashes.emplace_back(key.key, mode.framing(own_context ? std::optional<ByteView>(*details->context) : std::nullopt),
                      signature);
  keys.push_back(&key);
}

void FileHasher::hash(std::span<FileTask> tasks) {
  waiting_ = tasks;
  timer_.emplace(job_, Stage::Hash);
  messages_.hash(*this);
  timer_.reset();
}

std::optional<std::span<MessageHash>> FileHasher::start(int index) {
  Lane& lane = lanes_[index];
  while (!waiting_.empty()) {
    FileTask& task = waiting_.front();
    waiting_ = waiting_.subspan(1);
    if (task.failure) continue;
    lane.task = &task;
    try {
      open(lane);
    } catch (const Error& error) {
      task.failure = Failure::of(error);
      continue;
    }
    return task.hashes;
  }
  return std::nullopt;
}

void FileHasher::open(Lane& lane) {
  FileTask& task = *lane.task;
  const InputFile& file = *task.file;
  if (file.is_pipe) {
    lane.file = File::open_input(file.path == "-" ? file.path : root_.locate(file.path));
  } else {
    lane.file = File(::open(root_.locate(file.path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "it");
    if (!lane.file) throw system_error("cannot read it");
  }
  lane.buffer.resize(piece_size);
  const std::span<const Digest> listed = listed_digests(file);
  lane.checksums.resize(listed.size());
  for (size_t i = 0; i < listed.size(); ++i) lane.checksums[i].start(*listed[i].algorithm);
  if (task.digest_wanted != nullptr) lane.digest.start(*task.digest_wanted);
}

// Empty at the end of the file, which is then checked and closed, and after a failure.
ByteView FileHasher::read_piece(Lane& lane) {
  FileTask& task = *lane.task;
  if (!lane.file) return {};
  try {
    timer_->next(Stage::Read);
    const size_t count =
        task.file->is_pipe ? lane.file.read_some(lane.buffer) : lane.file.read_without_waiting(lane.buffer);
    timer_->next(Stage::Hash);
    const ByteView piece = ByteView(lane.buffer).first(count);
    task.bytes += count;
    for (Hasher& checksum : lane.checksums) checksum.update(piece);
    // A file that has reached its size needs no further read to show its end; one that outgrows it may never end.
    if (count == 0 || (!task.file->is_pipe && task.file->size > 0 && task.bytes >= task.file->size)) close(lane);
    return piece;
  } catch (const Error& error) {
    task.failure = Failure::of(error);
    lane.file = {};
    return {};
  }
}

void FileHasher::close(Lane& lane) {
  FileTask& task = *lane.task;
  const InputFile& file = *task.file;
  const struct stat now = std::exchange(lane.file, {}).status();
  if (!file.is_pipe && (FileId(now) != file.id || static_cast<uint64_t>(now.st_size) != file.size ||
                        modification_time(now) != file.modified)) {
    throw RequestError("the file changed while it was read", "run the command again once nothing writes to it");
  }
  for (size_t i = 0; i < lane.checksums.size(); ++i) {
    const Digest& listed = listed_digests(file)[i];
    if (lane.checksums[i].finish() == listed) continue;
    task.failure = {Status::Invalid,
                    fmt::format("the file has changed: its {} digest does not match", listed.algorithm->name)};
  }
}

ByteView FileHasher::read(int index) {
  Lane& lane = lanes_[index];
  const ByteView piece = read_piece(lane);
  if (lane.task->digest_wanted != nullptr) lane.digest.update(piece);
  return piece;
}

void FileHasher::rewind(int /*index*/) { throw RequestError("a file cannot be read twice"); }

void FileHasher::finish(int index) {
  Lane& lane = lanes_[index];
  if (lane.task->digest_wanted != nullptr) lane.task->digest = lane.digest.finish();
}

}  // namespace pqsign
