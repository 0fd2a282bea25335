#include "engine/jobs/bundles/draft_hasher.h"

#include "engine/core/base/pipeline.h"
#include "engine/device/message_hasher.h"

namespace pqsign {

// Gives out the text as it becomes final.
class DraftHasher::Follower final : public MessageSource {
 public:
  Follower(DraftHasher& owner, std::span<MessageHash> hashes) : owner_(owner), hashes_(hashes) {}

  std::optional<std::span<MessageHash>> start(int /*lane*/) override { return std::exchange(hashes_, std::nullopt); }

  ByteView read(int /*lane*/) override {
    const SignedText& text = owner_.text_;
    if (!std::exchange(gave_header_, true) && !text.header.empty()) return as_bytes(text.header);
    if (subjects_ < owner_.has_digest_.size()) subjects_ = owner_.await_more_than(subjects_);

    const size_t start = std::exchange(given_, owner_.draft_.final_size(subjects_));
    return text.body.subspan(start, given_ - start);
  }

  void rewind(int /*lane*/) override {
    gave_header_ = false;
    given_ = 0;
  }

  void finish(int /*lane*/) override {}

 private:
  DraftHasher& owner_;
  std::optional<std::span<MessageHash>> hashes_;
  bool gave_header_ = false;
  size_t subjects_ = 0;
  size_t given_ = 0;
};

DraftHasher::DraftHasher(Job& job, DraftBundle& draft, size_t subjects, std::span<MessageHash> hashes)
    : draft_(draft), text_(draft.open().text.value()), has_digest_(subjects) {
  constexpr size_t worth_a_thread = size_t{256} << 10;
  const unsigned threads = text_.size() < worth_a_thread ? 1 : job.devices().threads();
  const auto hash_run = [this, &absorber = job.devices().absorber()](std::span<MessageHash> run) {
    Follower follower(*this, run);
    MessageHasher(absorber).hash(follower);
  };

  hashing_.emplace(threads > 1, [=] { for_each_run(hashes, 1, threads, [&] { return hash_run; }); });
}

DraftHasher::~DraftHasher() { end_digests(); }

void DraftHasher::set_digest(size_t subject, const Digest& digest) {
  draft_.set_digest(subject, digest);
  has_digest_[subject].store(true, std::memory_order_release);
}

void DraftHasher::announce() {
  const std::lock_guard lock(mutex_);
  announced_.notify_all();
}

void DraftHasher::end_digests() {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  announced_.notify_all();
}

void DraftHasher::finish() {
  end_digests();
  hashing_->get();
}

// How many of the first subjects have their digests.
size_t DraftHasher::await_more_than(size_t subjects) {
  {
    std::unique_lock lock(mutex_);
    announced_.wait(lock, [&] { return ended_ || has_digest_[subjects]; });
  }
  if (!has_digest_[subjects]) throw std::logic_error("a subject of the bundle has no digest");
  while (subjects < has_digest_.size() && has_digest_[subjects]) ++subjects;
  return subjects;
}

}  // namespace pqsign
