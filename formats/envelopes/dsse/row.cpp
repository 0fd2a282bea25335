#include "formats/envelopes/dsse/row.h"

#include <fmt/format.h>

#include "formats/envelopes/dsse/in_toto.h"
#include "formats/keys/jwk.h"
#include "formats/text/json_fields.h"
#include "formats/text/time.h"

namespace pqsign::dsse {
namespace {

class Attestation final : public DraftBundle {
 public:
  explicit Attestation(DsseEnvelope envelope) : envelope_(std::move(envelope)) {}

  explicit Attestation(const Statement& statement) : envelope_{std::string(in_toto_payload_type)} {
    envelope_.payload = write_statement(statement, &digest_offsets_);
  }

  void set_digest(size_t subject, const Digest& digest) override {
    write_hex(digest.view(), ByteSpan(envelope_.payload).subspan(digest_offsets_.at(subject)));
  }

  size_t final_size(size_t subjects) const override {
    return subjects < digest_offsets_.size() ? digest_offsets_[subjects] : envelope_.payload.size();
  }

  Opened open() const override { return envelope_.open(); }
  bool is_of_other_type(const PredicateType& type) const override { return !has_predicate_type(envelope_, type); }
  Statement statement(const PredicateType& type) const override { return parse_statement(envelope_, type); }

  Meta predicate_values(std::span<const std::string> pointers) const override {
    return values_in_predicate(envelope_, pointers);
  }

  void check_extensible() const override {
    if (!envelope_.is_wrapped) return;
    throw InputError("it is a Sigstore bundle, which has room for one signature",
                     "jq .dsseEnvelope takes out its envelope");
  }

  void add_signature(const std::string& key_id, Bytes signature) override {
    envelope_.add_signature(key_id, std::move(signature));
  }

  void add_stamps(const StampSource& source) override { envelope_.add_stamps(source); }
  void absorb(const Bundle& copy) override { envelope_.absorb(dynamic_cast<const Attestation&>(copy).envelope_); }

  bool holds_all_of(const Bundle& other) const override {
    return envelope_.holds_all_of(dynamic_cast<const Attestation&>(other).envelope_);
  }

  size_t signatures() const override { return envelope_.signatures.size(); }
  TextBuffer encode() const override { return write_envelope(envelope_); }

 private:
  DsseEnvelope envelope_;
  std::vector<size_t> digest_offsets_;  // of a new one
};

class Format final : public BundleFormat {
 public:
  explicit Format(const FormatSettings& /*settings*/) {}

  void check_predicate_type(std::string_view type) const override { check_other_predicate_type(type); }
  std::string read_predicate(SecretBytes text) const override { return parse_predicate(std::move(text)); }

  std::unique_ptr<DraftBundle> create(const Statement& statement) const override {
    return std::make_unique<Attestation>(statement);
  }

  std::vector<std::unique_ptr<Bundle>> read(SecretBytes text) const override {
    std::vector<std::unique_ptr<Bundle>> bundles;
    for (DsseEnvelope& each : parse_envelopes(std::move(text)))
      bundles.push_back(std::make_unique<Attestation>(std::move(each)));
    return bundles;
  }

  std::optional<ReasonToKeep> reason_to_keep(SecretBytes older, const PredicateType& type,
                                             const Keyring& keys) const override {
    std::vector<DsseEnvelope> envelopes;
    try {
      envelopes = parse_envelopes(std::move(older));
    } catch (const Error&) {
      return ReasonToKeep{"is not a bundle"};
    }
    const DsseEnvelope& envelope = envelopes.front();
    if (envelopes.size() > 1) return ReasonToKeep{"holds several attestations"};
    if (envelope.is_wrapped) return ReasonToKeep{"is a Sigstore bundle"};
    for (const DsseEnvelope::Signature& signature : envelope.signatures) {
      if (keys.find(signature.key_id) == nullptr) {
        return ReasonToKeep{fmt::format("holds a signature by another key, '{}'", excerpt(signature.key_id)),
                            "{--add} signs beside it, and {--force} replaces the bundle"};
      }
      if (!signature.stamps.empty()) return ReasonToKeep{"holds a time stamp"};
      if (signature.other_fields.empty()) continue;
      return ReasonToKeep{
          fmt::format("holds '{}' beside its signature", excerpt(signature.other_fields.front().first))};
    }
    if (envelope.signatures.empty()) return ReasonToKeep{"is an envelope that no one has signed yet"};
    if (has_predicate_type(envelope, type)) return std::nullopt;
    return ReasonToKeep{fmt::format("is of another type, '{}'",
                                    predicate_type_of(envelope).value_or(envelope.payload_type).substr(0, 200))};
  }
};

// The members of a large envelope may come in any order, so this is any JSON object but a key. A bare signature may
// begin with a brace too, but it is not text.
bool recognises(const Catalogue& /*catalogue*/, ByteView start) {
  constexpr size_t enough_to_tell = 256;
  const std::string_view text = trimmed(as_text(start));
  const auto is_control = [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; };
  if (!text.starts_with('{') || std::ranges::any_of(text.substr(0, enough_to_tell), is_control)) return false;
  return !looks_like_jwk(text) || text.find(R"("payloadType")") != npos;
}

void describe_release(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file) {
  const Statement statement = parse_statement(envelope);
  json.name("type").word("bundle").name("created").text(statement.created);
  if (statement.expires) json.name("expires").word(format_time(*statement.expires));
  json_fields::write_meta(json, statement.meta);
  write_signers(json, envelope, file);

  json.name("files").number(statement.subjects.size()).name("subjects").begin_array();
  for (const SignedFile& subject : statement.subjects) {
    json.begin_object().name("name").text(subject.name).name(subject.digest.algorithm->name).hex(subject.digest.view());
    for (const Digest& digest : subject.other_digests) json.name(digest.algorithm->name).hex(digest.view());
    json.end_object();
  }
  json.end_array();
}

void describe_attestation(JsonWriter& json, const StatementOutline& statement) {
  json.name("type").word("attestation").name("predicate_type").text(statement.predicate_type);
  json.name("files").number(statement.subjects.size()).name("subjects").begin_array();
  for (const StatementOutline::Subject& subject : statement.subjects) {
    json.begin_object().name("name").text(subject.name);
    for (const auto& [name, hex] : subject.digests) {
      if (name != "name") json.name(name).text(hex);
    }
    json.end_object();
  }
  json.end_array();
}

void describe_envelope(JsonWriter& json, const DsseEnvelope& envelope, const Specimen& file) {
  const std::optional<StatementOutline> statement = outline_statement(envelope);
  if (statement && is_own_predicate_type(statement->predicate_type)) return describe_release(json, envelope, file);

  if (statement) {
    describe_attestation(json, *statement);
  } else {
    json.name("type").word("dsse envelope").name("payload_type").text(envelope.payload_type);
    json.name("payload_bytes").number(envelope.payload.size());
  }
  write_signers(json, envelope, file);
}

void describe(const Catalogue& /*catalogue*/, Specimen& file, TextBuffer& out) {
  for (const DsseEnvelope& envelope : parse_envelopes(file.take_all())) {
    JsonWriter json(out);
    describe_envelope(json.begin_object(), envelope, file);
    json.end_object().end_line();
  }
}

TextBuffer stamped(const Catalogue& /*catalogue*/, SecretBytes file, const StampSource& source) {
  TextBuffer text;
  for (DsseEnvelope& envelope : parse_envelopes(std::move(file))) {
    Attestation attestation(std::move(envelope));
    attestation.check_extensible();
    attestation.add_stamps(source);
    text += attestation.encode().view();
  }
  return text;
}

}  // namespace

constexpr Envelope row = {
    .format = "raw",
    .noun = "JSON, such as a bundle",
    .how_to_read = "{--bundle} reads a bundle",
    .bundles = make_format<BundleFormat, Format>,
    .largest = largest_bundle,
    .most_signers = most_bundle_signatures,
    .takes_mode = true,
    .holds_values = true,
    .classical_keys = ClassicalKeys::Accepted,
    .mismatch = dsse_mismatch,
    .mismatch_hint = dsse_mismatch_hint,
    .recognises = recognises,
    .describe = describe,
    .is_signed_text = [](ByteView message) { return as_text(message).starts_with("DSSEv1 "); },
    .signed_text = "a bundle or a checkpoint",
    .add_stamps = stamped,
};

}  // namespace pqsign::dsse
