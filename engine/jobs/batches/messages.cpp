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

void check_bare_mode(Algorithms algorithms, const Framing& framing) {
  for (const Algorithm* algorithm : algorithms) check_framing(*algorithm, framing);
  check_mode({}, algorithms);
}

class MessageSigner {
 public:
  MessageSigner(Session& session, const Texts& messages, const Framing& framing, ByteSpan signatures,
                std::span<size_t> sizes)
      : signer_(session),
        key_(session.keys().ring().choose({})),
        messages_(messages),
        framing_(framing),
        signatures_(signatures),
        sizes_(sizes) {}

  void operator()(const Run& run, const Devices::Device& device) {
    signer_.sign(device, run.size(), [&](Signer::Attempt /*attempt*/) {
      tickets_.clear();
      tickets_.reserve(run.size());
      for (size_t i = run.first; i < run.end; ++i) tickets_.push_back(add(messages_.at(i)));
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
    if (message.size() > longest_copied_message) return signer_.add(key_, SignedText{.body = message}, framing_);
    return signer_.add(key_, Message::whole(message, framing_));
  }

  Signer signer_;
  const KnownKey& key_;
  const Texts& messages_;
  const Framing& framing_;
  const ByteSpan signatures_;
  const std::span<size_t> sizes_;
  std::vector<Ticket> tickets_;
};

class MessageChecker {
 public:
  MessageChecker(Session& session, const Texts& messages, const Texts& signatures, const Framing& framing,
                 std::span<bool> valid, std::atomic<size_t>& valid_in_all)
      : verifier_(session, envelope_for(session.environment().envelopes, Mode().format, Subject::Files)),
        messages_(messages),
        signatures_(signatures),
        opened_{.claims = {Claim()}, .framing = framing},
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
    const ByteView message = messages_.at(index);
    Claim& claim = opened_.claims.front();
    claim.signature = signatures_.at(index);
    claim.message = Message::whole(message, opened_.framing);
    opened_.text.reset();
    if (message.size() > longest_copied_message) opened_.text = SignedText{.body = message};
    return opened_;
  }

  Verifier verifier_;
  const Texts& messages_;
  const Texts& signatures_;
  Opened opened_;
  const std::span<bool> valid_;
  std::atomic<size_t>& valid_in_all_;
};

}  // namespace

void sign_messages(Session& session, const Texts& messages, const Framing& framing, ByteSpan signatures,
                   std::span<size_t> sizes) {
  const Keyring& keys = session.keys().ring();
  check_bare_mode(keys.algorithms(), framing);
  drive_runs(session, {keys.choose({}).algorithm(), messages.count},
             [&] { return MessageSigner(session, messages, framing, signatures, sizes); });
}

size_t verify_messages(Session& session, const Texts& messages, const Texts& signatures, const Framing& framing,
                       std::span<bool> valid) {
  const Algorithms algorithms = session.policy().trusted().algorithms();
  check_bare_mode(algorithms, framing);
  if (algorithms.empty()) return 0;
  std::atomic<size_t> valid_in_all = 0;
  drive_runs(session, {.algorithm = *algorithms.front(), .count = messages.count, .is_verified = true},
             [&] { return MessageChecker(session, messages, signatures, framing, valid, valid_in_all); });
  return valid_in_all;
}

}  // namespace pqsign
