// A list of files as the source of a job's chunks.
#pragma once

#include "engine/core/base/integers.h"
#include "engine/jobs/files/input_file.h"
#include "engine/jobs/run/items.h"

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

  void aim_at(const Devices::Device& device) { least_share_ = device.gpu ? least_share_of_a_gpu : 0; }

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    const uint64_t before = done_;
    const uint64_t share = std::max(share_, least_share_);
    size_t count = 0;
    while (count < std::min(files_.size(), limit) && (done_ - before < share || count % fewest_ != 0)) {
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
  static constexpr uint64_t least_share_of_a_gpu = uint64_t{4} << 20;  // a few small files would leave it idle

  // Opening and signing a file costs about as much as hashing this many more bytes.
  static uint64_t cost(const InputFile& file) { return file.stamp.size + 32768; }

  Part files_;
  size_t fewest_;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
  uint64_t share_ = 0;
  uint64_t least_share_ = 0;
};

// A thread that hashes for signatures has a file open in each of its lanes; one that takes digests has one open.
enum class Hashing { InLanes, OneAtATime };

// Gives every file to a worker, and then makes sure that none has changed.
template <class MakeWorker>
void drive_files(Job& job, const Root& root, std::span<const InputFile> files, Hashing hashing,
                 MakeWorker make_worker) {
  constexpr size_t descriptors_kept_free = 8;   // for the job's outputs, and its syncs
  constexpr size_t descriptors_for_output = 3;  // a directory, and a signature file with its lock
  job.begin();
  const size_t lanes = hashing == Hashing::InLanes ? job.devices().absorber().lanes : 1;
  const size_t descriptors = std::max(spare_descriptors(), descriptors_kept_free) - descriptors_kept_free;
  const auto most_workers = static_cast<unsigned>(
      std::clamp<size_t>(descriptors / std::max(lanes, descriptors_for_output), 1, DriveOptions().most_workers));
  FileSource source(files, std::min(job.devices().threads(), most_workers), lanes);
  drive_items(job, source, make_worker, {.most_workers = most_workers});
  confirm_unchanged(job, root, files);
}

}  // namespace pqsign
