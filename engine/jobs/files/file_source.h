// A list of files as the source of a job's chunks.
#pragma once

#include "engine/core/base/integers.h"
#include "engine/core/hashes/sha2/lane_digests.h"
#include "engine/jobs/files/input_file.h"
#include "engine/jobs/run/items.h"

namespace pqsign {

// A lane of Keccak is about as quick as a whole core. One of SHA-2 is not, so files that could each have had a core
// must not be gathered to fill those.
struct LaneUse {
  size_t lanes;
  bool at_any_cost;

  static LaneUse for_signatures(Job& job) { return {static_cast<size_t>(job.devices().absorber().lanes), true}; }

  static LaneUse for_digest(Job& job, const DigestAlgorithm& algorithm) {
    const auto digests = sha2::LaneDigests::find(algorithm, job.devices().sha2());
    return {digests && digests->lanes_that_pay() <= digests->lanes() ? digests->lanes() : 1, false};
  }
};

// Hands out runs of files that are even in cost, and enough of them to fill the lanes.
class FileSource {
 public:
  using Part = std::span<const InputFile>;

  FileSource(Part files, unsigned threads, LaneUse use)
      : files_(files), fewest_(std::min(use.lanes, divide_up<size_t>(files.size(), threads))) {
    for (const InputFile& file : files) total_ += cost(file);
    share_ = std::min(total_ / (threads == 1 ? 1 : 8 * threads), largest_share);
    most_for_lanes_ = use.at_any_cost ? total_ : total_ / threads;
  }

  void aim_at(const Devices::Device& device) { least_share_ = device.gpu ? least_share_of_a_gpu : 0; }

  bool read(Part& part, size_t limit, const std::stop_token& /*stop*/) {
    const uint64_t before = done_;
    const uint64_t share = std::max(share_, least_share_);
    size_t count = 0;
    const auto fills_a_lane = [&] {
      return count % fewest_ != 0 && done_ - before + cost(files_[count]) / 2 <= most_for_lanes_;
    };
    while (count < std::min(files_.size(), limit) && (done_ - before < share || fills_a_lane())) {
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
  uint64_t most_for_lanes_ = 0;
};

// The workers leave one in so many of the spare descriptors to DriveOptions::after_page.
constexpr size_t part_of_descriptors_for_the_sink = 16;

// Gives every file to a worker, and then makes sure that none has changed.
template <class MakeWorker>
void drive_files(Job& job, const Root& root, std::span<const InputFile> files, LaneUse use, MakeWorker make_worker,
                 DriveOptions options = {}) {
  constexpr size_t descriptors_kept_free = 8;   // for the job's outputs, and its syncs
  constexpr size_t descriptors_for_output = 3;  // a directory, and a signature file with its lock
  job.begin();
  const size_t spare = spare_descriptors();
  const size_t descriptors = spare - std::min(spare, descriptors_kept_free + spare / part_of_descriptors_for_the_sink);
  options.most_workers = static_cast<unsigned>(
      std::clamp<size_t>(descriptors / std::max(use.lanes, descriptors_for_output), 1, options.most_workers));

  FileSource source(files, std::min(job.devices().threads(), options.most_workers), use);
  drive_items(job, source, make_worker, options);
  confirm_unchanged(job, root, files);
}

}  // namespace pqsign
