#include "formats/keys/openssh.h"

#include "formats/keys/ssh_wire.h"
#include "formats/text/encoding.h"
#include "formats/text/text.h"

namespace pqsign {
namespace openssh {
namespace {

constexpr std::string_view algorithm_name = "ml-dsa-44-ed25519";
constexpr std::string_view key_type = "ssh-mldsa44-ed25519@openssh.com";
constexpr std::string_view bare_key_type = "ssh-mldsa44-ed25519";  // as the draft that OpenSSH follows has it
constexpr std::string_view spaces = " \t";

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(std::min(text.size(), line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1)));
  const std::string_view bare = trimmed(without_marks(line));  // each of several joined files may begin with a mark
  return bare.starts_with('#') ? "" : bare;
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(spaces));
  line = trimmed(line.substr(word.size()));
  return word;
}

bool is_like_key_type(std::string_view word) {
  return word.starts_with("ssh-") || word.starts_with("ecdsa-sha2-") || word.starts_with("sk-");
}

const Algorithm& known_algorithm(Algorithms algorithms, std::string_view type) {
  if (const Algorithm* algorithm = algorithm_of_ssh_type(algorithms, type)) return *algorithm;
  if (!is_like_key_type(type)) damaged("OpenSSH key");
  throw KeyError(fmt::format("it is an OpenSSH key of the type {}", type.substr(0, 64)),
                 "pqsign reads the post-quantum type, which 'ssh-keygen -t mldsa44-ed25519' makes");
}

PublicKeyView take_public_key(Algorithms algorithms, WireReader& reader) {
  const Algorithm& algorithm = known_algorithm(algorithms, reader.text());
  const ByteView key = reader.string();
  reader.expect(key.size() == algorithm.public_key_size);
  return {&algorithm, key};
}

// Options such as valid-before limit a key's use. To pass over them would trust it further than its file does.
KeyObject read_public_line(Algorithms algorithms, std::string_view line) {
  const std::string_view type = take_word(line);
  if (!is_like_key_type(type)) {
    throw KeyError("it does not begin with the type of an OpenSSH key",
                   "write each key as in its .pub file, with no principals or options before it");
  }
  const Algorithm& algorithm = known_algorithm(algorithms, type);
  SecretBytes blob;
  if (!from_loose_base64(take_word(line), blob)) damaged("OpenSSH key");
  WireReader reader(blob, "OpenSSH key");
  const PublicKeyView key = take_public_key(algorithms, reader);
  reader.expect(key.algorithm == &algorithm && reader.rest().empty());
  return public_key_object(key);
}

}  // namespace
}  // namespace openssh

std::string_view ssh_key_type(const Algorithm& algorithm) {
  return algorithm.name == openssh::algorithm_name ? openssh::key_type : "";
}

const Algorithm* algorithm_of_ssh_type(Algorithms algorithms, std::string_view type) {
  const bool known = type == openssh::key_type || type == openssh::bare_key_type;
  return known ? find_algorithm(algorithms, openssh::algorithm_name) : nullptr;
}

Bytes encode_ssh_blob(const Algorithm& algorithm, ByteView bytes) {
  Bytes blob;
  append_wire_string(blob, as_bytes(ssh_key_type(algorithm)));
  append_wire_string(blob, bytes);
  return blob;
}

bool has_openssh_public_key(std::string_view text) {
  while (!text.empty()) {
    for (std::string_view line = openssh::take_line(text); !line.empty();) {
      if (openssh::is_like_key_type(openssh::take_word(line)) && line.starts_with("AAAA")) return true;
    }
  }
  return false;
}

void refuse_openssh_keys_among_pem(std::string_view text) {
  if (text.find(openssh::bare_key_type) == npos || !has_openssh_public_key(text)) return;
  throw KeyError("it has both PEM blocks and lines of OpenSSH keys", "keep each kind in a file of its own");
}

std::vector<KeyObject> read_openssh_public_keys(Algorithms algorithms, std::string_view text) {
  std::vector<KeyObject> objects;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = openssh::take_line(text);
    if (line.empty()) continue;
    objects.push_back(
        concerning(fmt::format("line {}", number), [&] { return openssh::read_public_line(algorithms, line); }));
  }
  return objects;
}

KeyObject read_openssh_private_key(Algorithms algorithms, ByteView block) {
  using namespace std::string_view_literals;
  constexpr std::string_view magic = "openssh-key-v1\0"sv;
  constexpr std::string_view what = "OpenSSH key";
  WireReader file(block, what);
  file.expect(as_text(file.bytes(magic.size())) == magic);
  const bool encrypted = file.text() != "none";
  file.string();  // the key derivation, and its options
  file.string();
  file.expect(file.number() == 1);
  WireReader open_part(file.string(), what);
  const PublicKeyView key = openssh::take_public_key(algorithms, open_part);
  if (encrypted) {
    throw KeyError("it is an encrypted OpenSSH key, which pqsign cannot open",
                   "take the passphrase off a copy of it, with 'ssh-keygen -p -f COPY'");
  }

  WireReader secret_part(file.string(), what);
  const uint32_t check = secret_part.number();
  secret_part.expect(secret_part.number() == check && file.rest().empty());
  secret_part.expect(std::ranges::equal(openssh::take_public_key(algorithms, secret_part).key, key.key));
  const ByteView seed = secret_part.string();  // a comment and padding follow
  secret_part.expect(seed.size() == key.algorithm->seed_size);
  return {KeyKind::Private, encode_key_pair(key, seed)};
}

std::string openssh_public_line(PublicKeyView key) {
  const std::string_view type = ssh_key_type(*key.algorithm);
  if (type.empty()) {
    throw KeyError(fmt::format("OpenSSH has no type for a key of {}", key.algorithm->name),
                   "'pqsign keygen --alg ml-dsa-44-ed25519' makes a key that OpenSSH knows");
  }
  TextBuffer digits;
  append_base64(digits, encode_ssh_blob(*key.algorithm, key.key));
  return fmt::format("{} {}\n", type, digits.view());
}

}  // namespace pqsign
