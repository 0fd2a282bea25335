#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/core/scheme/signature.h"
#include "engine/jobs/batches/batches.h"
#include "engine/jobs/batches/runs.h"
#include "engine/session/signer.h"
#include "engine/session/verifier.h"

namespace pqsign {
namespace {

// A longer message is hashed where it lies.
constexpr size_t longest_copied_message = size_t{64} << 10;

void check_bare_mode(Algorithms algorithms, const Messages& messages) {
  for (const Algorithm* algorithm : algorithms) check_framing(*algorithm, messages.framing);
  check_mode({.external_mu = messages.are_mu}, algorithms);
}

class MessageSigner {
 public:
  MessageSigner(Session& session, const Messages& messages, ByteSpan signatures, std::span<size_t> sizes)
      : cancellation_(session.environment().cancellation),
        signer_(session),
        key_(session.keys().ring().choose({})),
        messages_(messages),
        signatures_(signatures),
        sizes_(sizes) {}

  void operator()(const Run& run, const Devices::Device& device) {
    signer_.sign(device, run.size(), [&](Signer::Attempt /*attempt*/) {
      tickets_.clear();
      tickets_.reserve(run.size());
      for (size_t i = run.first; i < run.end; ++i) tickets_.push_back(add(messages_.texts.at(i)));
    });
    for (size_t i = 0; i < run.size(); ++i) {
      const ByteView signature = signer_.signature(tickets_[i]);
      const ByteSpan place = element(signatures_, run.first + i, key_.algorithm().signature_size);
      if (i + 1 < run.size()) prefetch(signer_.signature(tickets_[i + 1]));
      copy_uncached(signature, place);
      std::ranges::fill(place.subspan(signature.size()), 0);
      sizes_[run.first + i] = signature.size();
    }
    finish_uncached_copies();
  }

 private:
  Ticket add(ByteView message) {
    if (messages_.are_mu) return signer_.add(key_, Message::external_mu(message));
    if (message.size() <= longest_copied_message) return signer_.add(key_, Message::whole(message, messages_.framing));
    cancellation_.throw_if_requested();
    return signer_.add(key_, SignedText{.body = message}, messages_.framing);
  }

  const Cancellation& cancellation_;
  Signer signer_;
  const KnownKey& key_;
  const Messages& messages_;
  const ByteSpan signatures_;
  const std::span<size_t> sizes_;
  std::vector<Ticket> tickets_;
};

class MessageChecker {
 public:
  MessageChecker(Session& session, const Messages& messages, const Texts& signatures, std::span<bool> valid,
                 std::atomic<size_t>& valid_in_all)
      : cancellation_(session.environment().cancellation),
        verifier_(session, envelope_for(session.environment().envelopes, Mode().format, Subject::Files)),
        messages_(messages),
        signatures_(signatures),
        opened_{.claims = {Claim()}, .framing = messages.framing},
        valid_(valid),
        valid_in_all_(valid_in_all) {}

  void operator()(const Run& run, const Devices::Device& device) {
    verifier_.begin(device, run.size(), run.size());
    for (size_t i = run.first; i < run.end; ++i) {
      if (i + 1 < run.end) prefetch(signatures_.at(i + 1));
      verifier_.add(open(i));
    }
    verifier_.verify([&](size_t item) -> const Opened& { return open(run.first + item); });
    size_t accepted = 0;
    verifier_.for_each_judgement([&](size_t item, const Judgement& judgement) {
      if (judgement.accepted()) {
        ++accepted;
        if (!valid_.empty()) valid_[run.first + item] = true;
      } else if (const Failure& failure = judgement.objections.front(); failure.status == Status::Error) {
        throw InputError(failure.reason, failure.hint);
      }
    });
    valid_in_all_ += accepted;
  }

 private:
  const Opened& open(size_t index) {
    const ByteView message = messages_.texts.at(index);
    Claim& claim = opened_.claims.front();
    claim.signature = signatures_.at(index);
    claim.message = messages_.are_mu ? Message::external_mu(message) : Message::whole(message, opened_.framing);
    opened_.text.reset();
    if (message.size() > longest_copied_message && !messages_.are_mu) {
      cancellation_.throw_if_requested();
      opened_.text = SignedText{.body = message};
    }
    return opened_;
  }

  const Cancellation& cancellation_;
  Verifier verifier_;
  const Messages& messages_;
  const Texts& signatures_;
  Opened opened_;
  const std::span<bool> valid_;
  std::atomic<size_t>& valid_in_all_;
};

class MuHasher {
 public:
  MuHasher(Session& session, const Key& key, const Texts& messages, const Framing& framing, ByteSpan mu)
      : hasher_(session.devices().absorber()), key_(key), messages_(messages), framing_(framing), mu_(mu) {}

  void operator()(const Run& run, const Devices::Device& /*device*/) {
    std::vector<MessageHash> hashes;
    std::vector<ByteView> bodies;
    for (size_t i = run.first; i < run.end; ++i) {
      hashes.emplace_back(key_, framing_);
      bodies.push_back(messages_.at(i));
    }
    std::vector<MessageHasher::Text> texts(run.size());
    for (size_t i = 0; i < run.size(); ++i) texts[i] = {&hashes[i], {&bodies[i], 1}};
    hasher_.hash(texts);
    for (size_t i = 0; i < run.size(); ++i) {
      std::ranges::copy(hashes[i].mu(), element(mu_, run.first + i, mu_.size() / messages_.count).begin());
    }
  }

 private:
  MessageHasher hasher_;
  const Key& key_;
  const Texts& messages_;
  const Framing& framing_;
  const ByteSpan mu_;
};

}  // namespace

void sign_messages(Session& session, const Messages& messages, ByteSpan signatures, std::span<size_t> sizes) {
  check_bare_mode(session.keys().ring().algorithms(), messages);
  drive_runs(session, shape_for_signing(session, messages.texts.count),
             [&] { return MessageSigner(session, messages, signatures, sizes); });
}

size_t verify_messages(Session& session, const Messages& messages, const Texts& signatures, std::span<bool> valid) {
  const Algorithms algorithms = session.policy().trusted().algorithms();
  check_bare_mode(algorithms, messages);
  if (algorithms.empty()) return 0;
  std::atomic<size_t> valid_in_all = 0;
  drive_runs(session, {.algorithm = *algorithms.front(), .count = messages.texts.count, .is_verified = true},
             [&] { return MessageChecker(session, messages, signatures, valid, valid_in_all); });
  return valid_in_all;
}

void compute_mu(Session& session, const Key& key, const Texts& messages, const Framing& framing, ByteSpan mu) {
  const Algorithm& algorithm = *key.algorithm;
  check_bare_mode(std::array{&algorithm}, {.framing = framing, .are_mu = true});
  drive_runs(session, {.algorithm = algorithm, .count = messages.count, .longest_run = algorithm.batch_sizes.cpu},
             [&] { return MuHasher(session, key, messages, framing, mu); });
}

}  // namespace pqsign
