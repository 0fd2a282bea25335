#include "engine/jobs/files/signature_queue.h"

#include "engine/jobs/files/file_source.h"

namespace pqsign {
namespace {

constexpr size_t largest_group = size_t{64} << 20;
constexpr std::chrono::seconds longest_wait_for_a_group{2};
constexpr size_t renames_in_a_run = 512;

unsigned renamers_for(Job& job) {
  constexpr size_t descriptors_of_each = 3;
  const size_t descriptors = spare_descriptors() / part_of_descriptors_for_the_sink;
  return static_cast<unsigned>(std::clamp<size_t>(descriptors / descriptors_of_each, 1, job.devices().threads()));
}

}  // namespace

SignatureQueue::SignatureQueue(Job& job, SignatureWriter& writer, std::span<const InputFile> files)
    : job_(job), writer_(writer), renamers_(renamers_for(job)), next_(files.data()) {}

SignatureQueue::~SignatureQueue() {
  abandon(group_);
  for (const auto& [first, run] : early_) abandon(run);
}

void SignatureQueue::abandon(std::span<const Item> items) const {
  for (const Item& item : items) {
    if (item.replacement) writer_.abandon(*item.file);
  }
}

void SignatureQueue::add(std::vector<Item> run) {
  const std::lock_guard lock(mutex_);
  const InputFile* first = run.front().file;
  early_.emplace(first, std::move(run));
}

void SignatureQueue::advance() {
  const auto now = std::chrono::steady_clock::now();
  if (group_.empty()) group_began_ = now;

  bool is_fatal = false;
  for (const std::lock_guard lock(mutex_); !is_fatal && early_.contains(next_);) {
    auto run = early_.extract(next_);
    next_ += run.mapped().size();
    for (Item& item : run.mapped()) {
      if (item.replacement) waiting_bytes_ += item.replacement->text.size();
      if (item.replacement || (!item.failure && job_.ledger().tells_passes())) waiting_bytes_ += sizeof item;
      is_fatal = is_fatal || (item.failure && item.failure->fatal);
      group_.push_back(std::move(item));
    }
  }

  const bool is_due = waiting_bytes_ >= largest_group || now - group_began_ >= longest_wait_for_a_group;
  if (waiting_bytes_ == 0 || is_due || is_fatal) finish_group();
}

void SignatureQueue::finish_group() {
  if (std::exchange(waiting_bytes_, 0) != 0) {
    const Job::Timer timer(job_, Stage::Write);
    try {
      writer_.sync();
      for_each_run(std::span(group_), renames_in_a_run, renamers_,
                   [this] { return [this](std::span<Item> run) { replace(run); }; });
    } catch (...) {
      abandon(std::exchange(group_, {}));
      throw;
    }
  }

  Page page;
  for (const Item& item : group_) {
    if (item.failure) {
      job_.failed(page, item.file->label(), *item.failure);
    } else {
      job_.ledger().passed(page, item.file->label(), item.key, item.bytes);
    }
  }
  group_.clear();
  job_.ledger().enter(page);
}

void SignatureQueue::replace(std::span<Item> items) const {
  for (Item& item : items) {
    if (!item.replacement) continue;
    try {
      writer_.replace(*item.file, *item.replacement);
    } catch (const Error& error) {
      item.failure = Failure::of(error);
      writer_.abandon(*item.file);
    }
    item.replacement.reset();
  }
}

}  // namespace pqsign
