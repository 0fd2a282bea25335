#include "formats/envelopes/seal/checkpoint.h"

#include "formats/text/json_fields.h"
#include "formats/text/time.h"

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

Checkpoint::State checkpoint_state(dom::object object) {
  using State = Checkpoint::State;
  State state = State::Open;
  for (const State each : {State::Absent, State::Closed, State::Gap}) {
    const std::optional<dom::element> flag = find(object, name_of(each));
    if (!flag || !as<bool>(*flag, name_of(each))) continue;
    if (state != State::Open) throw InputError(fmt::format("it has both '{}' and '{}'", name_of(state), name_of(each)));
    state = each;
  }
  return state;
}

std::string time_member(dom::object object, std::string_view name) {
  const auto text = member<std::string_view>(object, name);
  if (!parse_time(text)) throw InputError(fmt::format("its '{}' is not an RFC 3339 time", name));
  return std::string(text);
}

Generation parse_generation(dom::object object, const DigestAlgorithm& digest) {
  Generation generation{std::string(member<std::string_view>(object, "log")), count_member(object, "generation")};
  if (generation.number == 1) {
    if (find(object, "previous")) throw InputError("it is of the first generation, but has a 'previous'");
    return generation;
  }
  const auto previous = member<dom::object>(object, "previous");
  generation.previous = {parse_hash(digest, member<std::string_view>(previous, "hash"), "previous"),
                         time_member(previous, "created"), checkpoint_state(previous) == Checkpoint::State::Gap};
  return generation;
}

bool is_whole_envelope(std::string_view line) {
  try {
    parse_envelope({line.begin(), line.end()});
    return true;
  } catch (const InputError&) {
    return false;
  }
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

std::string_view name_of(Checkpoint::State state) {
  constexpr std::array<std::string_view, 4> names = {"open", "absent", "closed", "gap"};
  return names.at(static_cast<size_t>(state));
}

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
  dom::parser own;
  dom::parser& parser = envelope.payload.size() <= longest_short_text ? parser_for_short_text() : own;
  const dom::object object = parse_object(parser, envelope.payload, "its payload");
  const DigestAlgorithm& digest = tree_digest(member<std::string_view>(object, "digest"));
  Checkpoint checkpoint{.size = member<uint64_t>(object, "size"),
                        .root = parse_hash(digest, member<std::string_view>(object, "root"), "root"),
                        .created = std::string(member<std::string_view>(object, "created")),
                        .meta = meta_member(object),
                        .state = checkpoint_state(object)};
  if (checkpoint.state == Checkpoint::State::Closed) checkpoint.bytes = member<uint64_t>(object, "bytes");
  if (checkpoint.state == Checkpoint::State::Absent && checkpoint.size > 0)
    throw InputError("an absent log has no lines");
  if (!find(object, "generation")) return checkpoint;

  checkpoint.created = time_member(object, "created");
  checkpoint.generation = parse_generation(object, digest);
  if (const std::optional<dom::element> found = find(object, "bookmark")) {
    const auto bookmark = as<dom::object>(*found, "bookmark");
    checkpoint.bookmark = {std::string(member<std::string_view>(bookmark, "file")),
                           std::string(member<std::string_view>(bookmark, "rotated"))};
    if (const auto seals = find(bookmark, "seals")) checkpoint.bookmark.seals = as<std::string_view>(*seals, "seals");
  }
  return checkpoint;
}

Generation::Link link_to(const DsseEnvelope& envelope) {
  const Checkpoint checkpoint = parse_checkpoint(envelope);
  return {Hasher().digest(*checkpoint.root.algorithm, envelope.payload), checkpoint.created,
          checkpoint.state == Checkpoint::State::Gap};
}

void write_members(JsonWriter& json, const Checkpoint& checkpoint) {
  json.name("size").number(checkpoint.size).name("digest").word(checkpoint.root.algorithm->name);
  json.name("root").hex(checkpoint.root.view()).name("created").text(checkpoint.created);
  write_meta(json, checkpoint.meta);
  if (checkpoint.state != Checkpoint::State::Open) json.name(name_of(checkpoint.state)).boolean(true);
  if (checkpoint.state == Checkpoint::State::Closed) json.name("bytes").number(checkpoint.bytes);
  if (!checkpoint.generation) return;

  json.name("log").text(checkpoint.generation->log).name("generation").number(checkpoint.generation->number);
  if (const std::optional<Generation::Link>& previous = checkpoint.generation->previous) {
    json.name("previous").begin_object().name("hash").hex(previous->hash.view());
    json.name("created").text(previous->created);
    if (previous->is_gap) json.name("gap").boolean(true);
    json.end_object();
  }
  json.name("bookmark").begin_object().name("file").text(checkpoint.bookmark.file);
  json.name("rotated").text(checkpoint.bookmark.rotated);
  json.name("seals").text(checkpoint.bookmark.seals).end_object();
}

Terms terms_of(const Checkpoint& checkpoint) {
  Terms terms{.values = checkpoint.meta};
  if (checkpoint.generation) terms.values.emplace("log", checkpoint.generation->log);
  return terms;
}

OpenedCheckpoint open_checkpoint(const DsseEnvelope& envelope, const Framing& framing) {
  OpenedCheckpoint result{envelope.open()};
  result.opened.framing = framing;
  try {
    result.checkpoint = parse_checkpoint(envelope);
    result.opened.terms = terms_of(*result.checkpoint);
  } catch (const InputError& error) {
    result.opened.terms.unreadable = {Status::Invalid, error.what()};
  }
  return result;
}

DsseEnvelope unsigned_envelope(const Checkpoint& checkpoint) {
  TextBuffer payload;
  JsonWriter json(payload);
  write_members(json.begin_object(), checkpoint);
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

bool could_begin_seal(std::string_view text) {
  return checkpoint_opening.starts_with(text.substr(0, text.find_last_not_of('\0') + 1));
}

bool is_unfinished_checkpoint(std::string_view line, bool has_line_end) {
  if (has_line_end ? line.find('\0') == npos : is_whole_envelope(line)) return false;
  if (line.find("}\r{") != npos) {
    throw InputError("it has lines that end in CR alone", "turn each CR back into an LF");
  }
  if (line.find(checkpoint_mark) != line.rfind(checkpoint_mark)) {
    throw InputError("it has several checkpoints on one line", "put an LF back after each");
  }
  return true;
}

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
