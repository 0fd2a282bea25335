// A libFuzzer target for each parser that we wrote; $FUZZ_TARGET names it. A parser may throw Error, and nothing else.
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "engine/core/scheme/key.h"
#include "engine/io/gzip_reader.h"
#include "engine/io/rotated_logs.h"
#include "engine/schemes/table.h"
#include "formats/certificates/profile.h"
#include "formats/certificates/request.h"
#include "formats/certificates/revocation_list.h"
#include "formats/envelopes/cms/reader.h"
#include "formats/envelopes/cms/writer.h"
#include "formats/envelopes/dsse/dsse.h"
#include "formats/envelopes/dsse/in_toto.h"
#include "formats/envelopes/file_format.h"
#include "formats/envelopes/jws/token.h"
#include "formats/envelopes/raw/signature_file.h"
#include "formats/envelopes/recognition.h"
#include "formats/envelopes/seal/checkpoint.h"
#include "formats/envelopes/ssh/sshsig.h"
#include "formats/envelopes/table.h"
#include "formats/keys/helper_protocol.h"
#include "formats/keys/key_list.h"
#include "formats/keys/keys.h"
#include "formats/keys/krl.h"
#include "formats/keys/openssh_private.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/ssh_wire.h"
#include "formats/keys/transferable.h"
#include "formats/lists/manifest.h"
#include "formats/lists/names.h"
#include "formats/lists/record.h"
#include "formats/stamps/authority.h"
#include "formats/text/encoding.h"
#include "formats/text/json_members.h"
#include "formats/text/text.h"
#include "formats/trust/allowed_signers.h"
#include "formats/trust/trust_file.h"
#include "tests/support/algorithms.h"
#include "tests/support/split_lines.h"

namespace pqsign {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void fuzz_keys(const SecretBytes& input) {
  for (const KeyMember& object : read_key_members(builtin_algorithms(), decode_text(input))) {
    if (object.unusable) continue;
    if (object.kind == KeyKind::Private) {
      const PrivateKeyParts parts = decode_private_key(builtin_algorithms(), object.der);
      if (parts.expanded.empty() && parts.public_key.empty()) continue;  // any seed is a key
      test::completed_key(*parts.algorithm, parts.seed, parts.expanded, parts.public_key);
    }
    if (object.kind == KeyKind::Certificate)
      decode_public_key(builtin_algorithms(), read_certificate(object.der).fields.public_key_info);
    if (object.kind != KeyKind::Public) continue;
    const PublicKeyView key = decode_public_key(builtin_algorithms(), object.der);
    const Bytes again = encode_public_key(key);
    require(again.size() == object.der.size());
    const int changed =
        std::inner_product(again.begin(), again.end(), object.der.begin(), 0, std::plus(), std::not_equal_to());
    require(changed <= (key.algorithm->other_oids[0].empty() ? 0 : 1));
    check_public_key(*key.algorithm, key.key);
  }
}

void fuzz_revocations(const SecretBytes& input) {
  if (is_krl(input)) return require(Krl(input).size() <= input.size() / 4);
  const KeyMembers members = read_key_members(builtin_algorithms(), decode_text(input), ListRole::Revokes);
  for (const std::string& id : list_keys(builtin_algorithms(), members, ListRole::Revokes).ids)
    require(id.size() == 64);
}

void fuzz_helper(const SecretBytes& input) {
  helper::Reader reader;
  TextBuffer again;
  if (as_text(input).find("accepts") != npos) return helper::write(again, reader.introduction(as_text(input)));
  const helper::Answer answer = reader.answer(as_text(input));
  helper::write(again, answer);
  require(reader.answer(again.view()).signature == answer.signature);
}

void fuzz_manifest(const SecretBytes& input) {
  const ManifestPlace place{"app.sha256", [](const std::string& path) { return path.size() % 2 == 0; }};
  const auto format = static_cast<ManifestFormat>(input.size() % 5);
  for (const ListedFile& file : parse_manifest(decode_text(input), format, place)) {
    require(file.path.empty() == (file.details && !file.details->problem.empty()));
    require(tidy_name(tidy_name(file.path)) == tidy_name(file.path));
    require(is_utf8(printable(file.path)) && printable(file.path).find('\n') == npos);
  }
}

// Whatever is accepted is passed on, so a second parser must accept what we then write.
void fuzz_record(const SecretBytes& input) {
  const Bytes padded = joined(input, Bytes(line_padding, ' '));
  const std::string_view line = as_text(padded).substr(0, input.size());
  RecordParser parser(static_cast<RecordParser::Use>(input.size() % 3));
  TextBuffer kept;
  try {
    if (parser.parse(line).message) JsonWriter(kept).continue_object(line).name("alg").word("x").end_object();
    require(nlohmann::json::accept(line));
  } catch (const Error& error) {
    write_error_record(kept, {{}, 1, parser.id()}, error.what());
  }
  require(kept.size() == 0 || nlohmann::json::accept(kept.view()));
}

void fuzz_ciphertext(const SecretBytes& input) {
  const Bytes padded = joined(input, Bytes(line_padding, ' '));
  RecordParser parser(RecordParser::Use::Ciphertext);
  const Record& record = parser.parse(as_text(padded).substr(0, input.size()));
  TextBuffer out;
  begin_record(out, {.id = record.id})
      .name("secret")
      .secret_base64(record.ciphertext.value_or(ByteView()))
      .end_object();
  require(nlohmann::json::accept(out.view()));
}

void fuzz_bundle(const SecretBytes& input) {
  const bool is_payload = as_text(input).find("subject") != npos;
  parse_statement(is_payload ? DsseEnvelope{std::string(in_toto_payload_type), input} : parse_envelope(input));
}

void fuzz_seal(const SecretBytes& input) {
  if (as_text(input).starts_with(R"({"size")")) {  // few changes to base64 would reach a payload
    DsseEnvelope envelope = unsigned_envelope({.root = {&tree_digest("sha256")}});
    envelope.payload = input;
    const Checkpoint checkpoint = parse_checkpoint(envelope);
    const Checkpoint again = parse_checkpoint(unsigned_envelope(checkpoint));
    require(again.root == checkpoint.root && again.state == checkpoint.state && again.bytes == checkpoint.bytes);
    require(again.generation == checkpoint.generation && again.bookmark == checkpoint.bookmark);
    RotationMark::parse(checkpoint.bookmark.rotated);
  } else if (holds_checkpoint(as_text(input))) {
    if (is_unfinished_checkpoint(as_text(input), false)) return;
    const Checkpoint checkpoint = parse_checkpoint(parse_envelope(input));
    require(parse_checkpoint(unsigned_envelope(checkpoint)).root == checkpoint.root);
  } else {
    require(nlohmann::json::accept(write_proof(parse_proof(input)).view()));
  }
}

// The size of the buffer must not change what is read.
void fuzz_gzip(const SecretBytes& input) {
  const File file = File::scratch("a log", nullptr);
  file.write(as_text(input));
  const auto unpack = [&](size_t at_once) {
    file.seek(0);
    GzipReader reader(file);
    Bytes buffer(at_once);
    std::string text;
    while (const size_t size = reader.read_some(buffer, {})) text += as_text(buffer).substr(0, size);
    return text;
  };
  require(unpack(1 << 16) == unpack(16 + input.size() % 100));
}

void fuzz_signature(const SecretBytes& input) {
  require(!describe_signature({builtin_algorithms(), builtin_envelopes()},
                              decode_signature_file(builtin_algorithms(), input))
               .empty());
  if (Bytes bytes; from_base64(as_text(input), bytes)) {
    require(trimmed(encode_signature_file(bytes, true)) == as_text(input));
  }
}

// As a signature or else as certificates, with which we must write a signature that we can read.
void fuzz_cms(const SecretBytes& input) {
  could_be_signed_attributes(ByteView(input).first(std::min<size_t>(input.size(), 32)), input.size());
  if (looks_like_cms(input)) return void(parse_cms(builtin_algorithms(), input));
  const KeyMembers members = read_key_members(builtin_algorithms(), input);
  const std::vector<Certificate> certificates = certificates_among(members);
  if (certificates.empty()) return;
  const CmsWriter writer(builtin_algorithms(), certificates.front().fields, certificates);
  const Digest digest{&CmsWriter::digest()};
  const Bytes attributes = writer.signed_attributes(writer.signer(), digest);
  require(could_be_signed_attributes(ByteView(attributes).first(32), attributes.size()));
  const CmsWriter::Signature signature{&writer.signer(), attributes, input};
  const CmsSigner signer = parse_cms(builtin_algorithms(), writer.signed_data({&signature, 1})).signers.at(0);
  require(signer.signed_attributes == attributes && std::ranges::equal(signer.signature, input));
}

// Whether an OpenSSH key is under one round of bcrypt, as the fixture's is.
bool opens_quickly(ByteView key) {
  WireReader file(key, "key");
  file.bytes(sizeof "openssh-key-v1");
  file.string();
  if (file.text() != "bcrypt") return false;
  WireReader options(file.string(), "key");
  options.string();
  return options.number() == 1;
}

void fuzz_allowed_signers(const SecretBytes& input) {
  const SecretBytes text = decode_text(input);
  for (const AllowedSigner& signer : parse_allowed_signers(builtin_algorithms(), as_text(text))) {
    require(signer.validity.not_before < signer.validity.not_after);
    require(signer.key.size() == (signer.algorithm == nullptr ? 0 : signer.algorithm->public_key_size));
    const bool rules_out = signer.principals.text().find('!') != npos;
    for (const std::string_view pattern : signer.principals.patterns()) {
      require(rules_out || signer.principals.matches(pattern));  // git gives each back as the principal
    }
  }
}

// Few changes to base64 would reach what it holds, so bare bytes are wrapped here.
void fuzz_ssh(const SecretBytes& input) {
  const bool is_key = as_text(input).starts_with("openssh-key");
  SecretBytes text;
  append_pem_block(text, is_key ? "OPENSSH PRIVATE KEY" : "SSH SIGNATURE", input);
  if (is_key && opens_quickly(input)) {
    const std::string_view passphrase = "sesame";
    return fuzz_ssh(decrypt_openssh_key(input, std::array{SecretBytes(passphrase.begin(), passphrase.end())}));
  }
  if (is_key) return fuzz_keys(text);
  parse_ssh_signature(builtin_algorithms(), looks_like_ssh_signature(input) ? input : text);
}

void fuzz_jws(const SecretBytes& input) {
  TextBuffer encoded;
  if (Bytes bytes; from_base64url(as_text(input), bytes)) {
    append_base64url(encoded, bytes);
    require(encoded.view() == as_text(input));
  }
  if (looks_like_token(as_text(input))) return;
  encoded.truncate(0);
  append_base64url(encoded, input);
  require(nlohmann::json::accept(parse_jws_header(encoded.view()).json));
}

void fuzz_attestation(const SecretBytes& input) {
  outline_statement({std::string(in_toto_payload_type), input});
  const Statement statement{.other_predicate = Statement::Predicate{"urn:x:y", parse_predicate(input)}};
  require(outline_statement({std::string(in_toto_payload_type), write_statement(statement)}).has_value());
}

void fuzz_trust(const SecretBytes& input) {
  const TrustFile file = parse_trust_file(builtin_algorithms(), input);
  const TextBuffer written = write_trust_file(file);
  require(is_utf8(describe_trust_file(file)));
  try {
    require(write_trust_file(parse_trust_file(builtin_algorithms(), as_bytes(written.view()))).view() ==
            written.view());
  } catch (const Error&) {
    require(false);
  }
}

// As a reply, as a token on the fixture's message, or as an envelope that is to take a stamp.
void fuzz_stamp(const SecretBytes& input) {
  const ByteView stamped = as_bytes("message\n");
  const Catalogue catalogue{builtin_algorithms(), builtin_envelopes()};
  require(!StampAuthorities().attested(input, stamped, [](const std::string& /*key_id*/) { return false; }));
  const Envelope* envelope = recognise(catalogue, input);
  if (envelope == nullptr || envelope->add_stamps == nullptr) return void(StampRequest(stamped).token_in(input));

  const auto empty_sequence = [](ByteView /*signature*/, std::span<const Bytes> /*held*/) { return Bytes{0x30, 0}; };
  require(envelope->add_stamps(catalogue, input, empty_sequence).size() > 0);
}

// Taking an object apart loses nothing of it, and no pointer into it is a fault.
void fuzz_members(const SecretBytes& input) {
  const std::string object = parse_predicate(input);
  TextBuffer again;
  JsonWriter json(again);
  std::vector<std::string> pointers;
  json.begin_object();
  for (JsonMembers members(object); members.next();) {
    json.member(members.text());
    pointers.push_back("/" + std::string(members.name()));
  }
  json.end_object();
  require(pointers.empty() || again.view() == object);

  const Statement statement{.other_predicate = Statement::Predicate{"urn:x:y", object}};
  values_in_predicate({std::string(in_toto_payload_type), write_statement(statement)}, pointers);
}

// What is written from an identity is read as the same, by us and by libcrypto.
void check_identity(const pki::Identity& identity) {
  static const pki::Profile profile(as_bytes(
      R"({"expires":"1d","purposes":["server"],"subject":["CN=*",""],"names":["dns:*.example.com","uri:a://*/*"]})"));
  try {
    pki::Identity again;
    again.parse_subject(pki::subject_text(identity.subject()));
    for (size_t i = 0; i < identity.name_count(); ++i) again.parse_name(identity.name(i).text());
    require(again.subject() == identity.subject());
    require(profile.objection_to(again) == profile.objection_to(identity));
  } catch (const Error&) {
    require(false);
  }
}

// As a request, or as a record that asks for a certificate or holds one.
void fuzz_request(const SecretBytes& input) {
  pki::Application application;
  if (as_text(input).starts_with('{')) {
    const Bytes padded = joined(input, Bytes(line_padding, ' '));
    RecordParser parser(input.size() % 4 == 0 ? RecordParser::Use::Certificate : RecordParser::Use::Application);
    const Record& record = parser.parse(as_text(padded).substr(0, input.size()));
    application.identity.parse_subject(record.subject.value_or(""));
    for (const auto name : record.names.value_or(std::span<const std::string_view>()))
      application.identity.parse_name(name);
    return check_identity(application.identity);
  }
  pki::PemCodec codec;
  pki::read_request(codec.decode(as_text(input), pki::request_kind), application);
  check_identity(application.identity);
  if (pki::KeyAlgorithms(builtin_algorithms()).of(application.key) == nullptr) pki::check_classical(application);
}

// As a profile, a list of serials or a revocation list.
void fuzz_authority(const SecretBytes& input) {
  if (as_text(input).starts_with('{')) {
    pki::Identity identity;
    identity.parse_subject("CN=d1");
    for (const char* name : {"dns:d1.example.com", "ip:10.0.0.1", "email:a@b.c", "uri:a://b/c"})
      identity.parse_name(name);
    return void(pki::Profile(input).objection_to(identity));
  }
  if (!pki::begins_as_der(input)) {
    for (const pki::Serial& serial : pki::parse_serials(as_text(input))) {
      require(pki::same(pki::parse_serials(pki::serial_text(serial.view())).at(0).view(), serial.view()));
    }
    return;
  }
  const pki::RevocationList list = pki::read_revocation_list(input);
  require(!list.succeeds(list));
}

// Shards cut a file in different places, and must still count its objects alike.
void fuzz_cut_between_objects(std::string_view text) {
  std::vector<std::string_view> whole;
  pki::find_pem_objects(text, whole);
  for (const size_t cut : {pki::after_first_block(text), pki::after_last_block(text.substr(0, text.size() * 2 / 3))}) {
    if (cut == npos) continue;
    std::vector<std::string_view> parts;
    pki::find_pem_objects(text.substr(0, cut), parts);
    pki::find_pem_objects(text.substr(cut), parts);
    require(parts == whole);
  }
}

// Objects lie one after another within the text, and each PEM block that we write comes back.
void fuzz_objects(const SecretBytes& input) {
  std::vector<std::string_view> objects;
  pki::find_objects(as_text(input), objects);
  const char* done = as_text(input).data();
  for (const std::string_view object : objects) {
    require(!object.empty() && object.data() >= done);
    done = object.data() + object.size();
  }
  require(done <= as_text(input).data() + input.size());
  fuzz_cut_between_objects(as_text(input));
  pki::PemCodec codec;
  TextBuffer text;
  codec.append(text, input, pki::request_kind);
  require(pki::same(codec.decode(text.view(), pki::request_kind), input));
}

// Every signature is believed, so that what follows its check is reached too.
void fuzz_openpgp_keys(const SecretBytes& input) {
  const auto believe = [](PublicKeyView /*key*/, ByteView /*message*/, ByteView /*signature*/) { return true; };
  const auto no_passphrase = [] { return std::span<const SecretBytes>(); };
  for (const KeyMember& member : read_key_members(builtin_algorithms(), input)) {
    if (member.unusable || !member.is_transferable()) continue;
    const Bytes merged = merge_transferable(std::array{ByteView(member.der)});
    require(merge_transferable(std::array{ByteView(merged), ByteView(member.der)}) == merged);
    for (const ListedKey& key : bound_keys(builtin_algorithms(), member.der, believe).keys) {
      const std::string& id = key.names.binding->id;
      require(key.validity.not_before <= key.validity.not_after && !has_private_half(merged, id));
      if (has_private_half(member.der, id)) private_half(builtin_algorithms(), member.der, id, no_passphrase);
    }
  }
}

// Gives the bytes to each tap, in pieces of a size that varies with them.
void pass_by(const Content& content, ByteView bytes) {
  for (const size_t size = 1 + bytes.size() % 300; !bytes.empty();) {
    const ByteView piece = bytes.first(std::min(size, bytes.size()));
    for (Tap* tap : content.taps) tap->take(piece);
    bytes = bytes.subspan(piece.size());
  }
}

size_t count_claims(const FileFormat& format, ByteView stored, ByteView file) {
  const std::unique_ptr<FileOpener> opener = format.opener();
  Content content;
  Opened opened;
  if (opener->open(format.decode(stored), content, opened)) return 0;
  pass_by(content, file);
  opener->complete(content, opened);
  return std::ranges::count_if(opened.claims, [](const Claim& claim) { return !claim.fault; });
}

// Whatever can be signed then has a claim whose digest is right.
void fuzz_signed_file(const SecretBytes& input, std::string_view name, Subject subject) {
  const Catalogue catalogue{builtin_algorithms(), builtin_envelopes()};
  const Envelope& row = envelope_for(catalogue.envelopes, name, subject);
  const Mode mode;
  const auto format = (subject == Subject::Files ? row.files : row.clear_texts)({catalogue, mode});
  count_claims(*format, input, input);
  format->reason_to_keep(input, FileFormat::Name::Chosen, Keyring());

  const KnownKey key{{&test::algorithm_named("openpgp-ml-dsa-65-ed25519")}, std::string(64, '0')};
  const KeyList keys = {&key};
  const std::unique_ptr<FileWrapper> wrapper = format->wrapper();
  Content content;
  wrapper->ask(content, {keys});
  pass_by(content, input);
  if (wrapper->objection()) return;
  wrapper->message(content, 0);
  const Bytes stored = wrapper->wrap(std::array{as_bytes("signature")});
  try {
    Bytes file = joined(row.signs_within() ? stored : ByteView(), ByteView(input).subspan(wrapper->replaced_size()));
    if (subject == Subject::ClearText) file = joined(format->text_in(stored), {});
    require(count_claims(*format, stored, file) > 0);
  } catch (const Error&) {
    require(false);
  }
}

void fuzz_openpgp(const SecretBytes& input) {
  fuzz_signed_file(input, "openpgp", Subject::Files);
  fuzz_signed_file(input, "openpgp", Subject::ClearText);
}

void fuzz_rpm(const SecretBytes& input) { fuzz_signed_file(input, "rpm", Subject::Files); }

void fuzz_lines(const SecretBytes& input) {
  require(test::reader_splits_plainly(as_text(input), 1 + input.size() % 7, LineReader::Reading::Parallel,
                                      {0, 1 + input.size() % 3}));
}

}  // namespace
}  // namespace pqsign

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pqsign;
  static const auto target =
      std::map<std::string, void (*)(const SecretBytes&)>{
          {"keys", fuzz_keys},         {"revocations", fuzz_revocations},
          {"manifest", fuzz_manifest}, {"record", fuzz_record},
          {"bundle", fuzz_bundle},     {"signature", fuzz_signature},
          {"cms", fuzz_cms},           {"ssh", fuzz_ssh},
          {"jws", fuzz_jws},           {"attestation", fuzz_attestation},
          {"lines", fuzz_lines},       {"ciphertext", fuzz_ciphertext},
          {"helper", fuzz_helper},     {"seal", fuzz_seal},
          {"gzip", fuzz_gzip},         {"trust", fuzz_trust},
          {"stamp", fuzz_stamp},       {"members", fuzz_members},
          {"request", fuzz_request},   {"authority", fuzz_authority},
          {"objects", fuzz_objects},   {"allowed-signers", fuzz_allowed_signers},
          {"openpgp", fuzz_openpgp},   {"openpgp-keys", fuzz_openpgp_keys},
          {"rpm", fuzz_rpm},
      }
          .at(std::getenv("FUZZ_TARGET"));
  try {
    target({data, data + size});
  } catch (const Error&) {
    // A refusal is a fine answer.
  }
  return 0;
}
