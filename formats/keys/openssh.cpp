#include "formats/keys/openssh.h"

#include <algorithm>

#include "engine/core/hashes/digest.h"
#include "formats/keys/ssh_wire.h"
#include "formats/text/text.h"

namespace pqsign {
namespace openssh {
namespace {

constexpr std::string_view what = "OpenSSH key";
constexpr std::string_view algorithm_name = "ml-dsa-44-ed25519";
constexpr std::string_view ed25519_type = "ssh-ed25519";
constexpr size_t longest_type = 64;  // RFC 4251, section 6
constexpr std::string_view spaces = " \t";
constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

bool is_like_key_type(std::string_view word) {
  return word.starts_with("ssh-") || word.starts_with("ecdsa-sha2-") || word.starts_with("sk-");
}

std::string_view take_type(std::string_view& text) {
  const std::string_view type =
      text.substr(0, std::min(longest_type, text.substr(0, longest_type).find_first_of(spaces)));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(spaces, type.size())));
  return type;
}

// Whatever was joined to its base64 must not be passed over with it. A plain key's fields are all strings, which
// shows where it ends. A certificate's are not, so no list that restricts may pass over one.
KeyMember read_other_blob(std::string_view type, WireReader blob) {
  KeyMember member = ssh_key_of_other_type(KeyKind::Public, type);
  blob.expect(blob.text() == type);
  if (type.find("-cert-") == npos) {
    while (!blob.rest().empty()) blob.string();
  } else if (member.unusable->kind == Unusable::Kind::Classical) {
    member.unusable->kind = Unusable::Kind::Other;
  }
  return member;
}

// Another key may follow without a line break, so the size of the type's name says where this one ends.
size_t digits_of_key(const Algorithm& algorithm, std::string_view base64) {
  SecretBytes start;
  if (!from_loose_base64(base64.substr(0, 8), start)) damaged(what);
  const size_t size = 4 + WireReader(start, what).number() + 4 + algorithm.public_key_size;
  return divide_up<size_t>(size, 3) * 4;
}

ByteView take_key_bytes(const Algorithm& algorithm, WireReader& reader) {
  const ByteView key = reader.string();
  reader.expect(key.size() == algorithm.public_key_size);
  return key;
}

}  // namespace
}  // namespace openssh

std::string_view ssh_key_type(const Algorithm& algorithm, const KeyNames& names, std::string_view asked) {
  if (algorithm.name != openssh::algorithm_name) return "";
  const auto* found = std::ranges::find(ssh_key_types, asked.empty() ? names.ssh_type : asked);
  return found == ssh_key_types.end() ? ssh_key_types[0] : *found;
}

const Algorithm* algorithm_of_ssh_type(Algorithms algorithms, std::string_view type) {
  return std::ranges::count(ssh_key_types, type) > 0 ? find_algorithm(algorithms, openssh::algorithm_name) : nullptr;
}

const Algorithm* algorithm_of_ssh_key(Algorithms algorithms, std::string_view type) {
  return type == openssh::ed25519_type ? find_algorithm(algorithms, "ed25519")
                                       : algorithm_of_ssh_type(algorithms, type);
}

// A certificate of Ed25519 holds a key that pqsign could trust in another form.
KeyMember ssh_key_of_other_type(KeyKind kind, std::string_view type) {
  using namespace openssh;
  using enum Unusable::Kind;
  if (!is_like_key_type(type)) damaged(what);
  const bool classical = type.starts_with("ssh-rsa") || type.starts_with("ssh-dss") || type.starts_with("ecdsa-") ||
                         type.starts_with("sk-ecdsa-") || type == "sk-ssh-ed25519@openssh.com";
  const bool ed25519 = type.starts_with(ed25519_type) || type.starts_with("sk-ssh-ed25519");
  return unusable_member(kind,
                         classical ? Classical
                         : ed25519 ? Other
                                   : PostQuantum,
                         fmt::format("it is an OpenSSH key of the type {}", type.substr(0, longest_type)),
                         "pqsign reads Ed25519 and the post-quantum type, which 'ssh-keygen -t mldsa44-ed25519' makes");
}

Bytes encode_ssh_blob(std::string_view type, ByteView bytes) {
  Bytes blob;
  append_wire_string(blob, as_bytes(type));
  append_wire_string(blob, bytes);
  return blob;
}

std::vector<Bytes> ssh_blobs_of(PublicKeyView key) {
  std::vector<Bytes> blobs;
  for (const std::string_view type : {ssh_key_types[0], ssh_key_types[1], openssh::ed25519_type}) {
    const bool fits = algorithm_of_ssh_key(std::array{key.algorithm}, type) != nullptr;
    if (fits) blobs.push_back(encode_ssh_blob(type, key.key));
  }
  return blobs;
}

std::string ssh_fingerprint(std::string_view type, ByteView key) {
  TextBuffer base64;
  append_base64(base64, Hasher().digest(*find_digest("sha256"), encode_ssh_blob(type, key)).view());
  return fmt::format("SHA256:{}", base64.view().substr(0, base64.view().find('=')));
}

bool begins_with_openssh_key(std::string_view text) {
  if (!openssh::is_like_key_type(text)) return false;
  const std::string_view type = openssh::take_type(text);
  const auto is_visible = [](char c) { return c > ' ' && c <= '~' && c != '\\'; };
  return text.starts_with("AAAA") && std::ranges::all_of(type, is_visible);
}

KeyMember take_openssh_key(Algorithms algorithms, std::string_view& text) {
  using namespace openssh;
  const std::string_view type = take_type(text);
  const Algorithm* algorithm = algorithm_of_ssh_key(algorithms, type);
  std::string_view base64 = algorithm != nullptr ? text.substr(0, digits_of_key(*algorithm, text)) : text;
  base64 = base64.substr(0, base64.find_first_not_of(digits));
  text.remove_prefix(base64.size());

  SecretBytes bytes;
  if (!from_loose_base64(base64, bytes)) damaged(what);
  WireReader blob(bytes, what);
  if (algorithm == nullptr) return read_other_blob(type, blob);

  const std::string_view own_type = blob.text();
  blob.expect(algorithm_of_ssh_key(algorithms, own_type) == algorithm);
  KeyMember member = public_member({algorithm, take_key_bytes(*algorithm, blob)});
  blob.expect(blob.rest().empty());
  member.names.ssh_type = own_type;
  return member;
}

// Options such as valid-before limit a key's use. To pass over them would trust it further than its file does.
KeyMember with_openssh_options(Algorithms algorithms, const KeyMember& key) {
  if (key.unusable) return key;
  const bool post_quantum = algorithm_of_ssh_type(algorithms, key.names.ssh_type) != nullptr;
  return unusable_member(KeyKind::Public, post_quantum ? Unusable::Kind::PostQuantum : Unusable::Kind::Other,
                         "principals, options or other text stand before the OpenSSH key",
                         "write each key as in its .pub file");
}

std::string openssh_public_line(PublicKeyView key, const KeyNames& names, std::string_view asked) {
  const std::string_view type = ssh_key_type(*key.algorithm, names, asked);
  if (type.empty()) {
    throw KeyError(fmt::format("OpenSSH has no post-quantum type for a key of {}", key.algorithm->name),
                   "'pqsign keygen --alg ml-dsa-44-ed25519' makes a key that OpenSSH knows");
  }
  TextBuffer base64;
  append_base64(base64, encode_ssh_blob(type, key.key));
  return fmt::format("{} {}\n", type, base64.view());
}

}  // namespace pqsign
