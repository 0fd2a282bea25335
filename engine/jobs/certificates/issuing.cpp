#include "engine/jobs/certificates/issuing.h"

#include <ctime>

#include "engine/core/memory/prefetch.h"
#include "engine/core/scheme/signature.h"
#include "engine/jobs/certificates/common.h"
#include "engine/keys/private_key_guard.h"

namespace pqsign {
namespace {

pki::Profile load_profile(const std::string& source) {
  const SecretBytes text = read_key_source(source);
  refuse_private_key(text, input_name(source));
  return concerning(input_name(source), [&] { return pki::Profile(text); });
}

Failure unproven() {
  return {Status::Invalid, "the request's signature does not match", "it has changed, or its sender lacks the key"};
}

}  // namespace

Authority::Authority(const Session& session, const IssuingSources& sources)
    : profile(load_profile(sources.profile)),
      key(only_certifying_key(session)),
      issuer(load_issuer(session, sources.certificate, pki::Issuer::Signing::Certificates)),
      key_algorithms(session.environment().algorithms) {
  issuer.check_purposes(profile.purposes());
  validity();
}

Validity Authority::validity() const {
  const int64_t now = std::time(nullptr);
  const Validity period{now, profile.expires().from(now)};
  issuer.check_validity(period);
  return period;
}

Issuing::Issuing(Session& session, const Authority& authority)
    : authority_(authority),
      devices_(session.devices()),
      verifier_(session.borrow_batcher()),
      signer_(session),
      writer_({authority.key.algorithm(), authority.issuer.subject(), authority.issuer.key_identifier(),
               authority.profile.purposes()}) {}

// A stream may run for days, so each batch has its own dates.
void Issuing::begin(const Devices::Device& device, size_t expected_items) {
  device_ = &device;
  writer_.set_validity(authority_.validity());
  verifier_->clear(*device.backend, expected_items);
  items_.clear();
  identified_ = 0;
  signed_parts_.truncate(0);
  serials_.clear();
}

// Serials are drawn for a group at a time, and the last group's keys are hashed while they are still in the cache.
Issuing::Item& Issuing::next_item() {
  constexpr size_t group = 64;
  if (items_.size() % group == 0) {
    identify_keys();
    serials_.resize(serials_.size() + group * pki::serial_size);
    pki::draw_serials(ByteSpan(serials_).last(group * pki::serial_size));
  }
  return items_.emplace_back();
}

// The signed part is written at once, while the request is in the cache. It is signed only if the proof holds.
std::optional<Failure> Issuing::admit(Item& item) {
  const pki::Identity& identity = application_.identity;
  if (auto reason = authority_.profile.objection_to(identity)) return Failure{Status::Invalid, std::move(*reason)};
  if (authority_.issuer.has_subject_of(identity)) return Failure{Status::Invalid, "the subject is the issuer's own"};
  if (auto failure = add_proof(item)) return failure;

  item.start = signed_parts_.size();
  item.key_end = writer_.append(signed_parts_, serial(items_.size() - 1), identity, application_.key.whole);
  item.key_start = item.key_end - application_.key.key.size();
  item.end = signed_parts_.size();
  const auto broken = authority_.issuer.broken_constraint(identity, part(item.start, item.end), writer_.algorithm());
  if (broken) return Failure{Status::Invalid, "the issuer's name constraints do not allow it: " + *broken};
  return std::nullopt;
}

std::optional<Failure> Issuing::add_proof(Item& item) {
  const Algorithm* algorithm = authority_.key_algorithms.of(application_.key);
  if (algorithm == nullptr) return pki::check_classical(application_) ? std::nullopt : std::optional(unproven());
  if (!algorithm->signs()) throw KeyError(fmt::format("the key is {}, which does not sign", algorithm->name));
  if (application_.request.empty()) return std::nullopt;

  const pki::SignedObject& proof = application_.proof;
  if (!pki::same(proof.algorithm, application_.key.algorithm) || !could_be_signature(*algorithm, proof.signature)) {
    return unproven();
  }
  applicant_.algorithm = algorithm;
  applicant_.public_key.assign(application_.key.key.begin(), application_.key.key.end());
  item.proof = verifier_->add(applicant_, Message::whole(proof.signed_part), proof.signature);
  return std::nullopt;
}

void Issuing::issue() {
  identify_keys();
  verify_proofs();
  sign();
}

void Issuing::verify_proofs() {
  devices_.run(*device_, verifier_->algorithms(), verifier_->size(),
               [&](Backend& backend) { verifier_->verify(backend); });
  for (Item& item : items_) {
    if (!item.failure && item.proof && !verifier_->valid(*item.proof)) item.failure = unproven();
  }
}

void Issuing::identify_key(const Item& item, ByteView identifier) {
  std::ranges::copy(identifier, &signed_parts_.bytes()[item.end - identifier.size()]);
}

void Issuing::identify_keys() {
  const std::span<const Item> items = std::span(items_).subspan(std::exchange(identified_, items_.size()));
  authority_.profile.purposes().contains(pki::Purpose::Ca) ? identify_authorities(items)
                                                           : identify_keys_in_lanes(items);
}

void Issuing::identify_authorities(std::span<const Item> items) {
  for (const Item& item : items) {
    if (!item.failure) identify_key(item, pki::key_identifier(part(item.key_start, item.key_end)));
  }
}

// No other certificate names a leaf by its identifier, so that may be the start of SHAKE256, which is quicker.
void Issuing::identify_keys_in_lanes(std::span<const Item> items) {
  const auto key_of = [&](size_t index) { return std::array{part(items[index].key_start, items[index].key_end)}; };
  keccak::hash_in_lanes(devices_.absorber(), items.size(), key_of, [&](size_t index, ByteView state) {
    if (!items[index].failure) identify_key(items[index], state.first(pki::key_identifier_size));
  });
}

void Issuing::sign() {
  const auto for_each_admitted = [&](auto action) {
    for (Item& item : items_) {
      try {
        if (!item.failure) action(item);
      } catch (const Error& error) {
        item.failure = Failure::of(error);
      }
    }
  };
  signer_.sign(*device_, items_.size(), [&](Signer::Attempt /*attempt*/) {
    for_each_admitted(
        [&](Item& item) { item.ticket = signer_.add(authority_.key, Message::whole(part(item.start, item.end))); });
  });
  for_each_admitted([&](Item& item) { item.signature = signer_.signature(item.ticket); });
}

void Issuing::append_certificate(size_t index, TextBuffer& der) const {
  if (index + 1 < items_.size()) {
    prefetch(items_[index + 1].signature);
    prefetch(part(items_[index + 1].start, items_[index + 1].end));
  }
  const Item& item = items_[index];
  pki::append_signed(der, {part(item.start, item.end), writer_.algorithm(), item.signature});
}

}  // namespace pqsign
