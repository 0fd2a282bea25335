#include "engine/jobs/bundles/early_digests.h"

#include "engine/core/base/pipeline.h"
#include "engine/core/memory/large_vector.h"
#include "engine/jobs/files/file_reader.h"
#include "engine/jobs/run/digest_choice.h"

namespace pqsign {

// For one thread. A file with any fault is left for the job to find again, and to report.
class EarlyDigests::Reader {
 public:
  Reader(EarlyDigests& owner, Job& job, const FileList& tree, ExamineRules rules, const DigestAlgorithm& digest)
      : owner_(owner), tree_(tree), rules_(rules), digest_(digest), reader_(job, tree.root) {}

  void operator()(std::span<const InputFile> run) {
    constexpr uint64_t largest_file = uint64_t{64} << 10;  // so that stopping is quick
    if (owner_.stopped_) return;

    files_.clear();
    for (const InputFile& file : run) files_.push_back({{file.path}});
    examine_alone(tree_.root, files_, rules_);

    tasks_.resize(run.size());
    for (size_t i = 0; i < run.size(); ++i) {
      tasks_[i].reset(files_[i]);
      tasks_[i].ask_for(digest_);
      if (files_[i].stamp.size > largest_file) tasks_[i].failure = Failure{Status::Error};
    }
    reader_.read(tasks_);

    const std::span<Found> found = std::span(owner_.found_).subspan(run.data() - tree_.files.data());
    for (size_t i = 0; i < run.size(); ++i) {
      if (files_[i].was_read) found[i] = {files_[i].stamp, tasks_[i].digests.front()};
    }
  }

 private:
  EarlyDigests& owner_;
  const FileList& tree_;
  const ExamineRules rules_;
  const DigestAlgorithm& digest_;
  FileReader reader_;
  std::vector<InputFile> files_;
  std::vector<FileTask> tasks_;
};

EarlyDigests::EarlyDigests(Job& job, const FileList& tree, bool follow_links) {
  constexpr size_t fewest_files = 4096;
  constexpr size_t files_in_a_run = 512;
  const Keyring& keys = job.session().policy().trusted();
  if (tree.files.size() < fewest_files || keys.keys().empty()) return;

  // Two cores are for the bundle: one hashes it, and one parses it.
  const size_t spare_cores = std::max(job.devices().threads(), 2U) - 2;
  const auto threads = static_cast<unsigned>(std::min(spare_cores, spare_descriptors() / (2 * sha2::max_lanes)));
  if (threads == 0) return;

  const DigestAlgorithm& digest = choose_digest(nullptr, keys, job.environment().listener);
  reading_.emplace(true, [=, this, &job, &tree, &digest] {
    reserve_large(found_, tree.files.size());
    found_.resize(tree.files.size());
    for_each_run(std::span(tree.files), files_in_a_run, threads,
                 [&] { return Reader(*this, job, tree, {.confined = !follow_links}, digest); });
  });
}

std::vector<EarlyDigests::Found> EarlyDigests::stop() {
  stopped_ = true;
  if (reading_) reading_->get();
  return std::move(found_);
}

}  // namespace pqsign
