#include "cli/mode.h"

#include <fmt/core.h>

namespace pqsign {

Mode::Mode(const JobOptions& options, const Keyring& keys)
    : options_(options), prehash_(options.prehash ? find_digest(*options.prehash) : nullptr) {
  if (options.context && options.context->size() > max_context_size) {
    throw RequestError(fmt::format("--context has {} bytes, and the limit is 255", options.context->size()));
  }
  if (options.context_from_records && !options.jsonl && !options.batch) {
    throw RequestError("--context-from-records needs records: give --jsonl or --batch");
  }
  for (const KnownKey& key : keys.keys()) {
    if (key.algorithm().post_quantum) {
      check(key.algorithm());
    } else if (!options.bundle) {
      throw RequestError("an Ed25519 key is accepted with --bundle only", "'pqsign keygen' makes a post-quantum key");
    } else if (options.context || options.prehash) {
      throw RequestError("--context and --prehash cannot be had with an Ed25519 key");
    }
  }
}

void Mode::check(const Algorithm& algorithm) const {
  const auto refuse = [&](bool given, std::string_view option, std::string_view reason) {
    if (!given || algorithm.modes.context.offered) return;
    throw RequestError(fmt::format("{} cannot be had with a {} key: {}", option, algorithm.name, reason),
                       "leave it out, or use an ML-DSA key");
  };
  refuse(options_.context.has_value(), "--context", "Falcon has no context");
  refuse(options_.context_from_records, "--context-from-records", "Falcon has no context");
  refuse(prehash_ != nullptr, "--prehash", "Falcon has no pre-hash mode, and signs a file of any size without one");
  refuse(options_.external_mu, "--external-mu", "Falcon has no mu, and hashes each message with a salt of its own");
  refuse(options_.deterministic, "--deterministic", "signing a message twice with one salt can give the key away");
  if (prehash_ == nullptr || prehash_->strength() >= algorithm.strength) return;
  throw RequestError(fmt::format("--prehash {} is weaker than an {} key", prehash_->name, algorithm.name),
                     "use --prehash sha512");
}

Framing Mode::framing(std::optional<ByteView> own_context) const {
  const std::string_view agreed = options_.context ? std::string_view(*options_.context) : "";
  if (own_context && own_context->size() > max_context_size) {
    throw RequestError(fmt::format("the context has {} bytes, and the limit is 255", own_context->size()));
  }
  if (own_context && !options_.context_from_records && as_text(*own_context) != agreed) {
    throw RequestError("the record's context differs from --context",
                       "give the same --context, or let each record choose with --context-from-records");
  }
  return {own_context.value_or(as_bytes(agreed)), prehash_};
}

void Mode::hash(const keccak::Absorber& absorber, std::span<MessageHash* const> hashes, ByteView first,
                ByteView second) const {
  const std::array parts = {first, second};
  std::vector<MessageHasher::Text> texts;
  for (MessageHash* hash : hashes) texts.push_back({hash, parts});
  MessageHasher(absorber).hash(texts);
}

RecordReader::RecordReader(const JobOptions& options, const Mode& mode)
    : mode_(mode),
      whole_lines_(options.lines.has_value()),
      parser_(options.keys_from_records ? RecordParser::Use::MessageAndKey : RecordParser::Use::Message) {}

const Record& RecordReader::parse(std::string_view line) {
  if (!whole_lines_) return parser_.parse(line);
  line_.message = as_bytes(line);
  return line_;
}

Message RecordReader::message(const Record& record) {
  if (record.mu) {
    if (!mode_.external_mu()) throw RequestError("mu_base64 is accepted with --external-mu only");
    if (record.message) throw RequestError("both a message and mu_base64 are given");
    if (record.context) throw RequestError("a context cannot be added to mu_base64, which already covers one");
    if (record.mu->size() != 64) throw RequestError(fmt::format("mu has {} bytes, not 64", record.mu->size()));
    return Message::external_mu(*record.mu);
  }
  if (!record.message) {
    throw RequestError("the record has no 'message' or 'message_base64'", "--lines signs whole records of any shape");
  }
  return Message::whole(*record.message, mode_.framing(record.context));
}

}  // namespace pqsign
