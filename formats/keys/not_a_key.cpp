#include "formats/keys/not_a_key.h"

#include <fmt/core.h>

#include "formats/envelopes/recognition.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

std::string what_it_is(Algorithms algorithms, std::string_view file) {
  if (is_blank(file)) return "it is empty";
  if (file.starts_with("ssh-")) return "it is a damaged OpenSSH key";
  if (file.starts_with("untrusted comment:")) return "it is a minisign or signify file";
  if (file.find("AGE-SECRET-KEY-") != npos) return "it is an age key";
  if (algorithm_of_signature(algorithms, as_bytes(file)) != nullptr)
    return "it looks like " + describe_signature({algorithms}, as_bytes(file));
  for (const Algorithm* algorithm : algorithms) {
    if (!algorithm->bound_to.empty()) continue;
    if (!algorithm->post_quantum) continue;  // too many other files are as short as those keys
    if (file.size() == algorithm->public_key_size || file.size() == algorithm->private_key_size) {
      return fmt::format("it has the length of a bare {} key, without the container that names it", algorithm->name);
    }
  }
  return "it holds no key in PEM or DER form";
}

}  // namespace

KeyError not_a_key(Algorithms algorithms, std::string_view file) {
  return KeyError(
      what_it_is(algorithms, file),
      "pqsign reads PKCS#8, SubjectPublicKeyInfo, OpenSSH, OpenPGP and JWK keys; 'pqsign keygen' makes a pair");
}

}  // namespace pqsign
