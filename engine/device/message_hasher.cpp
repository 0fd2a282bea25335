#include "engine/device/message_hasher.h"

#include <algorithm>
#include <deque>
#include <tuple>

namespace pqsign {

// Not anonymous, since MessageHasher::Buffers holds some of these.
namespace passes {

using Function = MessageHash::Function;
using Parts = std::span<const ByteView>;

// The next pass of some hashes, sorted into computations: the runs that want one function of the same bytes.
class PassPlan {
 public:
  struct Want {
    MessageHash* hash;
    Parts parts;  // where the message is in memory
    Function function;
    size_t prefix_offset;
    size_t prefix_size;
  };
  using Computation = std::span<const Want>;

  void clear() {
    wipe(prefixes_);
    prefixes_.clear();
    wants_.clear();
    computations_.clear();
  }

  void add(MessageHash& hash, Parts parts) {
    const size_t offset = prefixes_.size();
    const Function function = hash.next_pass(prefixes_);
    wants_.push_back({&hash, parts, function, offset, prefixes_.size() - offset});
  }

  // Those of SHAKE256 come first.
  std::span<const Computation> sort() {
    const auto identity = [&](const Want& want) {
      // Where randomness went in, the prefix may be secret, so it is compared with no other.
      const bool alone = want.hash->deterministic().has_value() && want.prefix_size != 0;
      return std::tuple(want.function, want.parts.data(), alone ? want.hash : nullptr,
                        alone ? std::string_view() : as_text(prefix(want)));
    };
    std::ranges::sort(wants_, {}, identity);
    for (auto first = wants_.begin(); first != wants_.end();) {
      const auto last =
          std::find_if(first + 1, wants_.end(), [&](const Want& want) { return identity(want) != identity(*first); });
      computations_.emplace_back(first, last);
      first = last;
    }
    return computations_;
  }

  ByteView prefix(const Want& want) const { return ByteView(prefixes_).subspan(want.prefix_offset, want.prefix_size); }

 private:
  SecretBytes prefixes_;
  std::vector<Want> wants_;
  std::vector<Computation> computations_;
};

using Computation = PassPlan::Computation;

bool fits_a_lane(Computation computation) { return computation.front().function.kind == Function::Shake256; }

template <class Output>
void deliver(Computation computation, const Output& output) {
  for (const PassPlan::Want& want : computation) want.hash->finish_pass(output);
}

// Does one computation after another, without the lanes.
class LoneHasher {
 public:
  LoneHasher() = default;
  LoneHasher(const LoneHasher&) = delete;
  LoneHasher& operator=(const LoneHasher&) = delete;
  ~LoneHasher() { explicit_bzero(&sponge_, sizeof sponge_); }

  void start(const PassPlan& plan, Computation computation) {
    computation_ = computation;
    switch (function().kind) {
      case Function::Shake256: sponge_ = keccak::shake256(); break;
      case Function::Digest: (hasher_ ? *hasher_ : hasher_.emplace()).start(*function().digest); break;
      case Function::Copy: copy_ = std::make_shared<Bytes>(); break;
    }
    update(plan.prefix(computation.front()));
  }

  void update(ByteView piece) {
    switch (function().kind) {
      case Function::Shake256: sponge_.absorb(piece); break;
      case Function::Digest: hasher_->update(piece); break;
      case Function::Copy: append(*copy_, piece); break;
    }
  }

  void finish() {
    switch (function().kind) {
      case Function::Shake256: deliver(computation_, sponge_.finish()); break;
      case Function::Digest: deliver(computation_, hasher_->finish().view()); break;
      case Function::Copy: deliver(computation_, std::shared_ptr<const Bytes>(std::move(copy_))); break;
    }
  }

 private:
  const Function& function() const { return computation_.front().function; }

  Computation computation_;
  keccak::Sponge sponge_ = keccak::shake256();
  std::optional<Hasher> hasher_;
  std::shared_ptr<Bytes> copy_;
};

// One pass over texts in memory, each computation in a lane.
class TextsInLanes final : public keccak::Messages {
 public:
  TextsInLanes(const PassPlan& plan, std::span<const Computation> computations) : plan_(plan), waiting_(computations) {}

  bool start(int lane) override {
    if (waiting_.empty()) return false;
    const PassPlan::Want& first = waiting_.front().front();
    lanes_[lane] = {waiting_.front(), plan_.prefix(first), first.parts};
    waiting_ = waiting_.subspan(1);
    return true;
  }

  ByteView read(int index) override {
    Lane& lane = lanes_[index];
    for (; lane.next.empty() && !lane.later.empty(); lane.later = lane.later.subspan(1)) lane.next = lane.later.front();
    return std::exchange(lane.next, {});
  }

  void finish(int lane, ByteView state) override { deliver(lanes_[lane].computation, state); }

 private:
  struct Lane {
    Computation computation;
    ByteView next;
    Parts later;
  };

  const PassPlan& plan_;
  std::span<const Computation> waiting_;
  std::array<Lane, keccak::max_lanes> lanes_{};
};

// For texts in memory.
class TextHasher {
 public:
  void hash(const keccak::Absorber& absorber, std::span<const MessageHasher::Text> texts) {
    for (;;) {
      plan_.clear();
      for (const auto& [hash, parts] : texts) {
        if (!hash->finished()) plan_.add(*hash, hash->passes_left() > 0 ? parts : Parts());
      }
      const std::span<const Computation> computations = plan_.sort();
      if (computations.empty()) return;
      const auto others = std::ranges::partition_point(computations, fits_a_lane);
      TextsInLanes in_lanes(plan_, {computations.begin(), others});
      keccak::hash_in_lanes(absorber, in_lanes);
      for (const Computation computation : std::span(others, computations.end())) {
        lone_.start(plan_, computation);
        for (const ByteView part : computation.front().parts) lone_.update(part);
        lone_.finish();
      }
    }
  }

  void hash(const keccak::Absorber& absorber, std::span<MessageHash> hashes, Parts parts) {
    texts_.clear();
    for (MessageHash& hash : hashes) texts_.push_back({&hash, parts});
    hash(absorber, texts_);
  }

 private:
  PassPlan plan_;
  LoneHasher lone_;
  std::vector<MessageHasher::Text> texts_;
};

// The message that a lane has open. The lane itself does one computation of a pass, and the others are done beside it.
struct OpenMessage {
  std::optional<std::span<MessageHash>> hashes;
  PassPlan plan;
  Computation in_lane;  // empty if no computation fits one
  ByteView prefix;      // of that, until it has been handed out
  std::deque<LoneHasher> beside;
  size_t beside_count = 0;

  void plan_pass() {
    plan.clear();
    for (MessageHash& hash : *hashes) {
      if (hash.passes_left() > 0) plan.add(hash, {});
    }
    std::span<const Computation> computations = plan.sort();
    in_lane = {};
    if (!computations.empty() && fits_a_lane(computations.front())) {
      in_lane = computations.front();
      prefix = plan.prefix(in_lane.front());
      computations = computations.subspan(1);
    }
    beside_count = computations.size();
    while (beside.size() < beside_count) beside.emplace_back();
    for (size_t i = 0; i < beside_count; ++i) beside[i].start(plan, computations[i]);
  }
};

using OpenMessages = std::array<OpenMessage, keccak::max_lanes>;

// Shows each pass over a source's messages to the lanes as a message of its own.
class PassesInLanes final : public keccak::Messages {
 public:
  PassesInLanes(const keccak::Absorber& absorber, MessageSource& source, OpenMessages& open, TextHasher& text_hasher)
      : absorber_(absorber), source_(source), open_(open), text_hasher_(text_hasher) {
    for (OpenMessage& message : open_) message.hashes.reset();  // in case an exception left one
  }

  bool start(int lane) override {
    OpenMessage& message = open_[lane];
    for (;;) {
      if (message.hashes) {
        source_.rewind(lane);
      } else {
        message.hashes = source_.start(lane);
        if (!message.hashes) return false;
      }
      message.plan_pass();
      if (!message.in_lane.empty()) return true;
      while (!read_piece(lane).empty()) {
      }
      end_pass(lane);
    }
  }

  ByteView read(int lane) override {
    const ByteView prefix = std::exchange(open_[lane].prefix, {});
    return prefix.empty() ? read_piece(lane) : prefix;
  }

  void finish(int lane, ByteView state) override {
    deliver(open_[lane].in_lane, state);
    end_pass(lane);
  }

 private:
  ByteView read_piece(int lane) {
    OpenMessage& message = open_[lane];
    const ByteView piece = source_.read(lane);
    for (size_t i = 0; i < message.beside_count; ++i) message.beside[i].update(piece);
    return piece;
  }

  void end_pass(int lane) {
    OpenMessage& message = open_[lane];
    for (size_t i = 0; i < message.beside_count; ++i) message.beside[i].finish();
    message.plan.clear();
    const std::span<MessageHash> hashes = *message.hashes;
    if (std::ranges::any_of(hashes, [](const MessageHash& hash) { return hash.passes_left() > 0; })) return;
    text_hasher_.hash(absorber_, hashes, {});  // what follows a pre-hash
    message.hashes.reset();
    source_.finish(lane);
  }

  const keccak::Absorber& absorber_;
  MessageSource& source_;
  OpenMessages& open_;
  TextHasher& text_hasher_;
};

}  // namespace passes

struct MessageHasher::Buffers {
  passes::TextHasher text_hasher;
  passes::OpenMessages open;
};

MessageHasher::MessageHasher(const keccak::Absorber& absorber)
    : absorber_(absorber), buffers_(std::make_unique<Buffers>()) {}
MessageHasher::MessageHasher(MessageHasher&&) noexcept = default;
MessageHasher::~MessageHasher() = default;

// Each of these wipes the stack, since a prefix may hold part of a private key.

void MessageHasher::hash(MessageSource& source) {
  const StackWiper wiper;
  passes::PassesInLanes in_lanes(absorber_, source, buffers_->open, buffers_->text_hasher);
  keccak::hash_in_lanes(absorber_, in_lanes);
}

void MessageHasher::hash(std::span<MessageHash> hashes, std::span<const ByteView> parts) {
  const StackWiper wiper;
  buffers_->text_hasher.hash(absorber_, hashes, parts);
}

void MessageHasher::hash(std::span<const Text> texts) {
  const StackWiper wiper;
  buffers_->text_hasher.hash(absorber_, texts);
}

}  // namespace pqsign
