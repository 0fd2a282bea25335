#include "formats/envelopes/seal/checkpoint.h"

#include "formats/text/json_fields.h"

namespace pqsign {
namespace {

using namespace json_fields;

constexpr std::string_view checkpoint_payload_type = "application/vnd.pqsign.checkpoint+json";
constexpr std::string_view checkpoint_mark = "vnd.pqsign.checkpoint";  // the part that no writer of JSON would escape
constexpr std::string_view checkpoint_opening = R"({"payloadType":"application/vnd.pqsign.checkpoint+json")";

uint64_t count_member(dom::object object, std::string_view name) {
  const auto count = member<uint64_t>(object, name);
  if (count == 0) throw InputError(fmt::format("its '{}' is 0", name));
  return count;
}

Digest parse_hash(const DigestAlgorithm& algorithm, std::string_view hex, std::string_view what) {
  Digest hash{&algorithm};
  if (from_hex(hex, ByteSpan(hash.bytes).first(algorithm.size))) return hash;
  throw InputError(fmt::format("its '{}' holds something other than a {} hash in hex", what, algorithm.name));
}

// Another program may have laid the envelope out in its own way.
bool is_checkpoint_line(std::string_view line) {
  if (line.starts_with(checkpoint_opening)) return true;
  if (line.find(checkpoint_mark) == npos) return false;
  try {
    return is_checkpoint(parse_envelope({line.begin(), line.end()}));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

const DigestAlgorithm& tree_digest(std::string_view name) {
  if (name == "sha256" || name == "sha384" || name == "sha512") return *find_digest(name);
  throw InputError(fmt::format("a seal's digest is sha256, sha384 or sha512, and not '{}'", name.substr(0, 64)));
}

bool is_checkpoint(const DsseEnvelope& envelope) { return envelope.payload_type == checkpoint_payload_type; }

Checkpoint parse_checkpoint(const DsseEnvelope& envelope) {
  if (!is_checkpoint(envelope)) {
    throw InputError(fmt::format("its payload type is '{}', not '{}'", envelope.payload_type.substr(0, 200),
                                 checkpoint_payload_type));
  }
  dom::parser parser;
  const dom::object object = parse_object(parser, envelope.payload, "its payload");
  const DigestAlgorithm& digest = tree_digest(member<std::string_view>(object, "digest"));
  return {.size = count_member(object, "size"),
          .root = parse_hash(digest, member<std::string_view>(object, "root"), "root"),
          .created = std::string(member<std::string_view>(object, "created")),
          .meta = meta_member(object)};
}

OpenedCheckpoint open_checkpoint(const DsseEnvelope& envelope, const Framing& framing) {
  OpenedCheckpoint result{envelope.open()};
  result.opened.framing = framing;
  try {
    result.checkpoint = parse_checkpoint(envelope);
    result.opened.terms.values = result.checkpoint->meta;
  } catch (const InputError& error) {
    result.opened.terms.unreadable = {Status::Invalid, error.what()};
  }
  return result;
}

DsseEnvelope unsigned_envelope(const Checkpoint& checkpoint) {
  TextBuffer payload;
  JsonWriter json(payload);
  json.begin_object().name("size").number(checkpoint.size).name("digest").word(checkpoint.root.algorithm->name);
  json.name("root").hex(checkpoint.root.view()).name("created").text(checkpoint.created);
  write_meta(json, checkpoint.meta);
  json.end_object();
  return {std::string(checkpoint_payload_type), {payload.view().begin(), payload.view().end()}};
}

bool holds_checkpoint(std::string_view text) {
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (is_checkpoint_line(text.substr(start, end - start))) return true;
  }
  return false;
}

bool could_begin_seal(std::string_view text) { return checkpoint_opening.starts_with(text); }

bool could_be_proof(std::string_view text) {
  if (!trimmed(text).starts_with('{') || text.find(R"("message_base64")") == npos) return false;
  return text.find(checkpoint_mark) != npos || text.find(R"("line")") != npos;  // a long message may hide the rest
}

Proof parse_proof(SecretBytes text) {
  dom::parser parser;
  const dom::object object = parse_object(parser, text, "it", "a proof is what 'pqsign prove' writes");
  const std::string envelope =
      simdjson::minify(member<dom::object>(object, "checkpoint", "a proof is what 'pqsign prove' writes"));
  Proof proof{.line = count_member(object, "line"), .message = base64_member(object, "message_base64")};
  const DigestAlgorithm* digest = concerning("its checkpoint", [&] {
    proof.checkpoint = parse_envelope({envelope.begin(), envelope.end()});
    return parse_checkpoint(proof.checkpoint).root.algorithm;
  });
  const auto path = member<dom::array>(object, "path");
  constexpr size_t tallest_tree = 64;
  if (path.size() > tallest_tree) throw InputError(fmt::format("its 'path' has more than {} hashes", tallest_tree));
  proof.path.reserve(path.size());
  for (const dom::element hex : path)
    proof.path.push_back(parse_hash(*digest, as<std::string_view>(hex, "path"), "path"));
  return proof;
}

TextBuffer write_proof(const Proof& proof) {
  TextBuffer text;
  JsonWriter json(text);
  json.begin_object().name("line").number(proof.line).name("message_base64").base64(proof.message);
  json.name("path").begin_array();
  for (const Digest& hash : proof.path) json.hex(hash.view());
  write_envelope(json.end_array().name("checkpoint"), proof.checkpoint);
  json.end_object().end_line();
  return text;
}

}  // namespace pqsign
