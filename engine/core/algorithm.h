// The table of algorithms.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace pqsign {

enum class Scheme { MlDsa, Falcon, MlKem, Ed25519 };

struct Algorithm {
  std::string_view name;       // in lower case, as options and records spell it
  std::string_view oid;        // in dotted form
  std::string_view other_oid;  // one that is read but never written, if there is any
  Scheme scheme;
  int set;       // the number that names the parameter set within its scheme
  int strength;  // the collision strength, in bits, that a digest needs so as not to weaken a signature
  size_t seed_size;
  size_t public_key_size;
  size_t private_key_size;  // in the standard's full encoding
  size_t signature_size;    // the longest; 0 unless it signs
  size_t randomness_size;   // what one signature or encapsulation consumes
  size_t ciphertext_size;   // these two are 0 unless it encapsulates
  size_t secret_size;

  bool signs() const { return scheme != Scheme::MlKem; }
  bool encapsulates() const { return scheme == Scheme::MlKem; }
  bool has_modes() const { return scheme == Scheme::MlDsa; }     // a context, pre-hashing, external mu and determinism
  bool salted() const { return scheme == Scheme::Falcon; }       // a message is hashed after its signature's salt
  bool stores_seed() const { return scheme != Scheme::Falcon; }  // else a key file holds the full private key
  bool runs_on_backends() const { return scheme != Scheme::Ed25519; }  // else it is libcrypto's work
  bool post_quantum() const { return scheme != Scheme::Ed25519; }
};

std::span<const Algorithm> algorithms();

// These return null for an unknown algorithm. A name may be in any letter case.
const Algorithm* find_algorithm(std::string_view name);
const Algorithm* find_algorithm_by_oid(std::string_view oid);

}  // namespace pqsign
