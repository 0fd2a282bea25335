#include "engine/jobs/inspect.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/core/scheme/signature.h"
#include "engine/device/key_derivation.h"
#include "engine/jobs/inspect_envelopes.h"
#include "engine/keys/key_files.h"
#include "engine/keys/passphrase.h"
#include "engine/keys/sources.h"
#include "formats/envelopes/checkpoint.h"
#include "formats/envelopes/cms.h"
#include "formats/envelopes/jws.h"
#include "formats/envelopes/signature_file.h"
#include "formats/envelopes/ssh_signature.h"
#include "formats/keys/jwk.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"
#include "formats/lists/record.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

using Json = nlohmann::ordered_json;

// A file of which only as much is read as is needed.
class Content {
 public:
  explicit Content(const std::string& source) {
    if (const auto variable = after("env:", source)) {
      text_ = read_variable(*variable, IfEmpty::Refuse);
    } else {
      file_ = open_source(source);
      more_ = file_.read_up_to(text_, largest_signature_file);
    }
    if (has_utf16_mark(as_text(text_))) read_rest();
  }

  bool is_short() const { return !more_ && text_.size() < largest_signature_file; }
  const SecretBytes& start() const { return text_; }

  // Reads on until the start holds a whole line that is not blank, or is too long to be a record.
  void read_first_line() {
    while (more_ && text_.size() <= longest_line + signature_allowance && trimmed(as_text(text_)).find('\n') == npos) {
      more_ = file_.read_up_to(text_, 2 * text_.size());
    }
  }

  SecretBytes take_all() {
    read_rest();
    return std::move(text_);
  }

  // From the first line that is not blank to the last, in constant memory. `text` is the start, as UTF-8.
  uint64_t count_lines(std::string_view text) {
    uint64_t lines = 0;
    uint64_t line_ends_since = 1;
    const auto count = [&](std::string_view piece) {
      const std::string_view bare = trimmed(piece);
      const auto ends_in = [](std::string_view part) { return static_cast<uint64_t>(std::ranges::count(part, '\n')); };
      if (bare.empty()) return void(line_ends_since += ends_in(piece));
      const size_t end = bare.data() + bare.size() - piece.data();
      lines += line_ends_since + ends_in(piece.substr(0, end));
      line_ends_since = ends_in(piece.substr(end));
    };
    count(text.substr(trimmed(text).data() - text.data()));
    for (Bytes buffer(size_t{1} << 20); more_;) {
      const size_t size = file_.read_some(buffer);
      count(as_text(buffer).substr(0, size));
      more_ = size > 0;
    }
    return lines;
  }

 private:
  void read_rest() {
    if (!std::exchange(more_, false)) return;
    file_.read_rest(text_, S_ISREG(file_.status().st_mode) ? largest_key_file : largest_bundle);
  }

  File file_;
  SecretBytes text_;
  bool more_ = false;
};

class Inspector {
 public:
  Inspector(const Environment& environment, const Inspect& request)
      : algorithms_(environment.algorithms),
        devices_({}, warnings_to(environment.listener)),
        known_(load_public_keys(environment, request.public_keys, KeyUse::Any)) {
    if (request.passphrase) passphrase_.emplace(request.passphrase, environment.listener);
  }

  std::vector<Json> describe(const std::string& source) {
    Content content(source);
    return concerning(input_name(source), [&] { return describe(content, source); });
  }

 private:
  std::vector<Json> describe(Content& content, const std::string& source) {
    if (looks_like_cms(content.start())) return {describe_cms(algorithms_, content.take_all())};
    if (looks_like_ssh_signature(content.start())) return {describe_ssh_signature(algorithms_, content.take_all())};
    const Bytes signature = content.is_short() ? decode_signature_file(algorithms_, content.start()) : Bytes();
    if (const std::string names = names_for_signature(algorithms_, signature); !names.empty()) {
      const bool raw = as_text(content.start()).starts_with(as_text(signature));
      return {Json{
          {"type", "signature"}, {"alg", names}, {"bytes", signature.size()}, {"encoding", raw ? "raw" : "base64"}}};
    }
    content.read_first_line();
    SecretBytes start = content.start();
    start = decode_text(std::move(start));
    const std::string_view bare = trimmed(as_text(start));
    if (looks_like_token(bare)) return {describe_tokens(algorithms_, bare, content.count_lines(as_text(start)))};
    if (bare.starts_with('{')) {
      if (std::optional<Json> records = describe_records(bare.substr(0, bare.find('\n')))) {
        (*records)["lines"] = content.count_lines(as_text(start));
        return {std::move(*records)};
      }
      if (holds_checkpoint(bare.substr(0, bare.find('\n')))) return {describe_seal(content.take_all())};
      const bool is_jwk = looks_like_jwk(bare) && bare.find(R"("payloadType")") == npos;
      if (!is_jwk && (!content.is_short() || is_utf8(bare))) return {describe_bundle_or_proof(content.take_all())};
    }
    if (const auto foreign = foreign_signature(signature)) throw InputError(fmt::format("it is {}", *foreign));
    std::vector<Json> keys;
    for (const KeyObject& object : read_key_objects(algorithms_, content.take_all())) {
      keys.emplace_back(describe_key(object, source))["file"] = source;
    }
    return keys;
  }

  static Json describe_public(std::string_view type, PublicKeyView key) {
    check_public_key(*key.algorithm, key.key);
    return {{"type", type}, {"alg", key.algorithm->name}, {"key_id", key_id(key)}};
  }

  Json describe_key(const KeyObject& object, const std::string& source) {
    if (object.kind == KeyKind::Public)
      return describe_public("public key", decode_public_key(algorithms_, object.der));
    if (object.kind == KeyKind::Certificate) {
      return describe_public("certificate", decode_public_key(algorithms_, public_key_of_certificate(object.der)));
    }
    const bool encrypted = object.kind == KeyKind::Encrypted;
    if (encrypted && !passphrase_) return {{"type", "private key"}, {"encrypted", true}};
    const PrivateKeyParts parts = decode_private_key(
        algorithms_, encrypted ? decrypt_private_key(object.der, passphrase_->to_open(source)) : object.der);
    const Key key = complete_key(devices_, *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
    Json description = describe_public("private key", {key.algorithm, key.public_key});
    description["form"] = parts.expanded.empty() ? "seed" : parts.seed.empty() ? "expanded" : "both";
    description["encrypted"] = encrypted;
    return description;
  }

  // Only a word for the reader: nothing is verified by it.
  std::string_view algorithm_by_form(ByteView signature) const {
    const auto found = std::ranges::find_if(algorithms_, [&](const Algorithm* algorithm) {
      return algorithm->signs() && could_be_signature(*algorithm, signature);
    });
    return found == algorithms_.end() ? "unknown" : (*found)->name;
  }

  Json describe_signer(ByteView signature, std::string_view key_id) const {
    Json description = {{"alg", algorithm_by_form(signature)}, {"key_id", key_id}};
    if (const KnownKey* key = known_.find(key_id)) description["key_file"] = key->source;
    return description;
  }

  Json describe_signatures(const DsseEnvelope& envelope) const {
    Json signatures = Json::array();
    for (const DsseEnvelope::Signature& signature : envelope.signatures) {
      signatures.push_back(describe_signer(signature.bytes, signature.key_id));
    }
    return signatures;
  }

  Json with_checkpoint(Json description, const DsseEnvelope& envelope) const {
    const Checkpoint checkpoint = parse_checkpoint(envelope);
    description.update(Json{{"size", checkpoint.size},
                            {"digest", checkpoint.root.algorithm->name},
                            {"root", to_hex(checkpoint.root.view())},
                            {"created", checkpoint.created},
                            {"meta", checkpoint.meta},
                            {"signatures", describe_signatures(envelope)}});
    return description;
  }

  // By its last finished line.
  Json describe_seal(SecretBytes text) const {
    text = decode_text(std::move(text));
    const std::string_view finished = as_text(text).substr(0, as_text(text).rfind('\n') + 1);
    const std::string_view lines = trimmed(finished);
    if (lines.empty()) return {{"type", "seal"}, {"checkpoints", 0}};
    const std::string_view last = lines.substr(lines.rfind('\n') + 1);
    return with_checkpoint({{"type", "seal"}, {"checkpoints", std::ranges::count(lines, '\n') + 1}},
                           parse_envelope({last.begin(), last.end()}));
  }

  Json describe_bundle_or_proof(SecretBytes text) const {
    text = decode_text(std::move(text));
    if (!could_be_proof(as_text(text))) return describe_bundle(parse_envelope(std::move(text)));
    const Proof proof = parse_proof(std::move(text));
    return with_checkpoint({{"type", "proof"}, {"line", proof.line}, {"message", as_text(proof.message)}},
                           proof.checkpoint);
  }

  Json describe_bundle(const DsseEnvelope& envelope) const {
    if (std::optional<Json> other = describe_other_envelope(envelope)) {
      (*other)["signatures"] = describe_signatures(envelope);
      return std::move(*other);
    }
    const Statement statement = parse_statement(envelope);
    Json description = {{"type", "bundle"},
                        {"created", statement.created},
                        {"expires", format_time(statement.expires.value_or(0))},
                        {"meta", statement.meta},
                        {"signatures", describe_signatures(envelope)},
                        {"files", statement.subjects.size()},
                        {"subjects", Json::array()}};
    if (!statement.expires) description.erase("expires");
    for (const ListedFile& subject : statement.subjects) {
      Json& described = description["subjects"].emplace_back(Json{{"name", subject.path}});
      for (const Digest& digest : subject.details->digests) {
        described[std::string(digest.algorithm->name)] = to_hex(digest.view());
      }
    }
    return description;
  }

  // Empty unless the line is a signed record.
  std::optional<Json> describe_records(std::string_view first_line) const {
    const std::string padded = std::string(first_line) + std::string(line_padding, ' ');
    RecordParser parser(RecordParser::Use::Entry);
    try {
      const Record& record = parser.parse(std::string_view(padded).substr(0, first_line.size()));
      if (!record.signature) return std::nullopt;
      Json description = {{"type", "signed records"}, {"lines", 0}};
      description.update(describe_signer(*record.signature, record.key_id.value_or("")));
      return description;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Algorithms algorithms_;
  Devices devices_;
  Keyring known_;
  std::optional<Passphrase> passphrase_;
};

std::string shown_value(const Json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  return value.dump();
}

// A field a line. The elements of a list, and the pairs of a map, are indented below its name.
std::string lines_of(const Json& description) {
  std::string text;
  for (const auto& field : description.items()) {
    text += field.key() + ":" + (field.value().is_primitive() ? " " + shown_value(field.value()) : "") + "\n";
    if (field.value().is_primitive()) continue;
    for (const auto& part : field.value().items()) {
      text += ' ';
      if (field.value().is_object()) text += " " + printable(part.key()) + "=" + shown_value(part.value());
      for (const Json& word : field.value().is_array() ? part.value() : Json::array()) text += " " + shown_value(word);
      text += '\n';
    }
  }
  return text + '\n';
}

std::string record_of(Json description) {
  description["verified"] = false;
  TextBuffer text;
  JsonWriter(text).foreign(description.dump(-1, ' ', false, Json::error_handler_t::replace)).end_line();
  return std::string(text.view());
}

}  // namespace

std::string run(const Environment& environment, const Inspect& request) {
  Inspector inspector(environment, request);
  std::string shown;
  for (const std::string& source : expand_sources({request.source}, {public_key_extension, private_key_extension})) {
    for (Json& description : inspector.describe(source)) {
      if (source != request.source) description["file"] = source;
      shown += request.json ? record_of(description) : lines_of(description);
    }
  }
  return request.json ? shown : shown + "Nothing was verified: this is only what the file says.\n";
}

}  // namespace pqsign
