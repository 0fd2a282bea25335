#include "formats/envelopes/ssh/sshsig.h"

#include "formats/keys/openssh.h"
#include "formats/keys/pem_blocks.h"
#include "formats/keys/ssh_wire.h"

namespace pqsign {
namespace sshsig {
namespace {

constexpr std::string_view what = "OpenSSH signature";
constexpr std::string_view label = "SSH SIGNATURE";
constexpr std::string_view magic = "SSHSIG";
constexpr uint32_t version = 1;
constexpr size_t line_length = 70;

// The fields that the file and the signed data have in common.
void append_terms(Bytes& out, std::string_view name_space, const DigestAlgorithm& digest) {
  append_wire_string(out, as_bytes(name_space));
  append_wire_string(out, {});  // reserved
  append_wire_string(out, as_bytes(digest.name));
}

void read_key_and_signature(Algorithms algorithms, WireReader key, WireReader signature, SshSignature& into) {
  into.key_type = key.text().substr(0, 64);
  into.algorithm = algorithm_of_ssh_type(algorithms, into.key_type);
  if (into.algorithm == nullptr) return;
  const ByteView public_key = key.string();
  key.expect(public_key.size() == into.algorithm->public_key_size && key.rest().empty());
  append(into.public_key, public_key);
  into.key_id = key_id({into.algorithm, public_key});
  signature.expect(algorithm_of_ssh_type(algorithms, signature.text()) == into.algorithm);
  append(into.signature, signature.string());
  signature.expect(signature.rest().empty());
}

}  // namespace
}  // namespace sshsig

bool looks_like_ssh_signature(ByteView file) { return begins_with_pem_block(as_text(file), sshsig::label); }

SshSignature parse_ssh_signature(Algorithms algorithms, ByteView file) {
  using namespace sshsig;
  if (file.size() > largest_ssh_signature) {
    throw InputError(fmt::format("the {} is larger than the limit of {} KiB", what, largest_ssh_signature >> 10));
  }
  const SecretBytes blob = only_pem_block(as_text(file), label, what);
  WireReader reader(blob, what);
  reader.expect(as_text(reader.bytes(magic.size())) == magic);
  if (const uint32_t found = reader.number(); found != version) {
    throw InputError(fmt::format("the {} is of version {}, not {}", what, found, version));
  }
  const ByteView key = reader.string();
  SshSignature parsed{.name_space = std::string(reader.text())};
  reader.string();  // reserved, and to be ignored
  const std::string_view digest = reader.text();
  const ByteView signature = reader.string();
  reader.expect((digest == "sha256" || digest == "sha512") && reader.rest().empty());
  parsed.digest = find_digest(digest);
  read_key_and_signature(algorithms, {key, what}, {signature, what}, parsed);
  return parsed;
}

Bytes ssh_signed_data(std::string_view name_space, const Digest& content) {
  Bytes data(sshsig::magic.begin(), sshsig::magic.end());
  sshsig::append_terms(data, name_space, *content.algorithm);
  append_wire_string(data, content.view());
  return data;
}

SecretBytes write_ssh_signature(std::string_view key_type, ByteView key, std::string_view name_space,
                                const DigestAlgorithm& digest, ByteView signature) {
  using namespace sshsig;
  Bytes blob(magic.begin(), magic.end());
  append_wire_number(blob, version);
  append_wire_string(blob, encode_ssh_blob(key_type, key));
  append_terms(blob, name_space, digest);
  append_wire_string(blob, encode_ssh_blob(key_type, signature));
  SecretBytes text;
  append_pem_block(text, label, blob, line_length);
  return text;
}

}  // namespace pqsign
