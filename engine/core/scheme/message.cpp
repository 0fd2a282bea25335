#include "engine/core/scheme/message.h"

#include <algorithm>
#include <string>

#include "engine/core/base/error.h"
#include "engine/core/base/random.h"
#include "engine/core/scheme/signature.h"

namespace pqsign {

void require_mode(const Algorithm& algorithm, const Offer& offer, std::string_view mode) {
  if (offer.offered) return;
  throw RequestError(std::string(mode) + " cannot be had with " + std::string(algorithm.name) + ": " +
                     std::string(offer.why_not));
}

void check_framing(const Algorithm& algorithm, const Framing& framing) {
  if (!algorithm.signs()) throw RequestError(std::string(algorithm.name) + " does not sign");
  if (!framing.context.empty()) require_mode(algorithm, algorithm.modes.context, "a context");
  if (framing.context.size() > max_context_size) {
    throw InputError("the context has " + std::to_string(framing.context.size()) + " bytes, and the limit is " +
                     std::to_string(max_context_size));
  }
  if (framing.prehash == nullptr) return;
  require_mode(algorithm, algorithm.modes.prehash, "a pre-hash");
  if (framing.prehash->nist_number == 0) {
    throw RequestError(std::string(framing.prehash->name) + " cannot be a pre-hash: it has no OID for that");
  }
}

void check_signature_form(const Algorithm& algorithm, ByteView signature) {
  if (could_be_signature(algorithm, signature)) return;
  throw InputError("the signature has " + std::to_string(signature.size()) + " bytes, but the key is " +
                   std::string(algorithm.name) + ", whose signatures have " + signature_form_in_words(algorithm));
}

void write_fips_header(const Algorithm& /*algorithm*/, const Framing& framing, Header& header) {
  const bool prehashed = framing.prehash != nullptr;
  header.append(std::to_array<uint8_t>({prehashed, static_cast<uint8_t>(framing.context.size())}));
  header.append(framing.context);
  if (!prehashed) return;
  // The DER of the digest's OID, which is below 2.16.840.1.101.3.4.2.
  header.append(std::to_array<uint8_t>({0x06, 0x09, 0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02}));
  header.append({&framing.prehash->nist_number, 1});
}

Frame::Frame(const Algorithm& algorithm, const Framing& framing) : digest(framing.prehash) {
  check_framing(algorithm, framing);
  const MessageRules& rules = *algorithm.messages;
  if (rules.write_header != nullptr) rules.write_header(algorithm, framing, header);
  if (!rules.own_prehash.empty()) digest = find_digest(rules.own_prehash);
}

namespace {

const Algorithm& checked_algorithm_of(const Key& key) {
  check_sizes(key, PrivateKey::Optional);
  return *key.algorithm;
}

}  // namespace

MessageHash::MessageHash(const Key& key, const Framing& framing, ByteView signature, SignOptions options)
    : key_(&key), frame_(checked_algorithm_of(key), framing) {
  const Algorithm& algorithm = *key.algorithm;
  if (!signature.empty()) {
    check_signature_form(algorithm, signature);
    passes_ = rules().to_verify;
    if (rules().begin_verifying == nullptr) return;
    rules().begin_verifying(key, signature, value());
    spent_ = true;  // whoever made the signature chose this value
    return;
  }

  if (options.deterministic) require_mode(algorithm, algorithm.modes.deterministic, "a deterministic signature");
  if (key.whole_message_limit) {
    if (framing.prehash != nullptr) throw RequestError("a pre-hash cannot be had with a signer of whole messages");
    unframed_ = true;
    frame_.digest = nullptr;
    frame_.header = {};
    frame_.header.append(framing.context);
    return;
  }
  passes_ = rules().to_sign;
  if (rules().begin_signing == nullptr) return;
  check_sizes(key, PrivateKey::Needed);
  SecretBytes randomness(options.deterministic ? 0 : algorithm.randomness_size);
  fill_random(randomness);
  rules().begin_signing(key, randomness, value());
  deterministic_ = options.deterministic;
}

int MessageHash::passes_left() const {
  if (finished_ || prehashed_) return 0;
  return frame_.digest != nullptr || form() == MessageForm::Whole ? 1 : static_cast<int>(passes_.size());
}

MessageHash::Function MessageHash::next_pass(SecretBytes& prefix) const {
  if (frame_.digest != nullptr) return {Function::Digest, frame_.digest};
  if (form() == MessageForm::Hashed) passes_.front().prefix(*key_, value(), prefix);
  append(prefix, frame_.header.view());
  if (form() == MessageForm::Whole) return {Function::Copy};
  if (passes_.front().digest.empty()) return {Function::Shake256};
  return {Function::Digest, find_digest(passes_.front().digest)};
}

void MessageHash::finish_pass(ByteView output) {
  if (frame_.digest != nullptr) {
    // From here on, the header is the whole framed message.
    frame_.digest = nullptr;
    frame_.header.append(output);
    prehashed_ = true;
  } else {
    passes_.front().finish(*key_, output, value());
    passes_ = passes_.subspan(1);
  }
  finished_ = passes_.empty();
}

void MessageHash::finish_pass(std::shared_ptr<const Bytes> copy) {
  copy_ = std::move(copy);
  finished_ = true;
}

ByteView MessageHash::bytes() const {
  if (!finished_) throw RequestError("the message has not been hashed to its end");
  if (form() == MessageForm::Hashed) return value();
  return copy_ ? ByteView(*copy_) : frame_.header.view();
}

ByteView MessageHash::mu() const {
  require_mode(*key_->algorithm, key_->algorithm->modes.external_mu, "an external mu");
  return bytes();
}

void MessageHash::check_size(uint64_t message_size) const {
  if (!unframed_ || message_size <= *key_->whole_message_limit) return;
  throw InputError(
      "it is longer than the " + std::to_string(*key_->whole_message_limit) + " bytes that its key's helper takes",
      "{--bundle} has the key sign only the files' names and digests");
}

Message MessageHash::unframed() const {
  if (!unframed_) throw RequestError("the message was hashed for a key that does not take it whole");
  const size_t context_size = frame_.header.view().size();
  return Message::whole(bytes().subspan(context_size), {bytes().first(context_size)});
}

void MessageHash::spend() const {
  if (std::exchange(spent_, spent_ || rules().single_use)) {
    throw RequestError("a message must be hashed afresh for each " + std::string(key_->algorithm->name) + " signature");
  }
}

void check_hash(const Key& key, const MessageHash& hash) {
  if (&hash.key() != &key && (hash.key().algorithm != key.algorithm || hash.key().public_key != key.public_key)) {
    throw RequestError("the message was hashed for another key");
  }
}

void check_mu(const Algorithm& algorithm, ByteView mu) {
  require_mode(algorithm, algorithm.modes.external_mu, "an external mu");
  const size_t size = algorithm.messages->hashed_size;
  if (mu.size() != size)
    throw InputError("mu has " + std::to_string(mu.size()) + " bytes, not " + std::to_string(size));
}

bool needs_rewinding(std::span<const MessageHash> hashes) {
  return std::ranges::any_of(hashes, [](const MessageHash& hash) { return hash.passes_left() > 1; });
}

}  // namespace pqsign
