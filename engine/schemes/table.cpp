#include <algorithm>
#include <array>
#include <cctype>

#include "engine/core/algorithm.h"
#include "engine/schemes/falcon/parameters.h"
#include "engine/schemes/mldsa/parameters.h"
#include "engine/schemes/mlkem/parameters.h"

namespace pqsign {
namespace {

template <class P>
constexpr Algorithm describe_mldsa(std::string_view name, std::string_view oid) {
  return {.name = name,
          .oid = oid,
          .scheme = Scheme::MlDsa,
          .set = P::set,
          .strength = P::lambda,
          .seed_size = mldsa::seed_size,
          .public_key_size = P::public_key_size,
          .private_key_size = P::private_key_size,
          .signature_size = P::signature_size,
          .randomness_size = mldsa::rnd_size};
}

template <class P>
constexpr Algorithm describe_falcon(std::string_view name, std::string_view oid, std::string_view padded_oid) {
  return {.name = name,
          .oid = oid,
          .other_oid = padded_oid,
          .scheme = Scheme::Falcon,
          .set = P::set,
          .strength = P::n / 4,
          .seed_size = falcon::seed_size,
          .public_key_size = P::public_key_size,
          .private_key_size = P::private_key_size,
          .signature_size = P::signature_size,
          .randomness_size = falcon::randomness_size};
}

template <class P>
constexpr Algorithm describe_mlkem(std::string_view name, std::string_view oid) {
  return {.name = name,
          .oid = oid,
          .scheme = Scheme::MlKem,
          .set = P::set,
          .seed_size = mlkem::key_seed_size,
          .public_key_size = P::public_key_size,
          .private_key_size = P::private_key_size,
          .randomness_size = mlkem::seed_size,
          .ciphertext_size = P::ciphertext_size,
          .secret_size = mlkem::seed_size};
}

constexpr std::array table = {
    describe_mldsa<mldsa::MlDsa44>("ml-dsa-44", "2.16.840.1.101.3.4.3.17"),
    describe_mldsa<mldsa::MlDsa65>("ml-dsa-65", "2.16.840.1.101.3.4.3.18"),
    describe_mldsa<mldsa::MlDsa87>("ml-dsa-87", "2.16.840.1.101.3.4.3.19"),
    describe_falcon<falcon::Falcon512>("falcon-512", "1.3.9999.3.11", "1.3.9999.3.16"),
    describe_falcon<falcon::Falcon1024>("falcon-1024", "1.3.9999.3.14", "1.3.9999.3.19"),
    describe_mlkem<mlkem::MlKem512>("ml-kem-512", "2.16.840.1.101.3.4.4.1"),
    describe_mlkem<mlkem::MlKem768>("ml-kem-768", "2.16.840.1.101.3.4.4.2"),
    describe_mlkem<mlkem::MlKem1024>("ml-kem-1024", "2.16.840.1.101.3.4.4.3"),
    Algorithm{.name = "ed25519",
              .oid = "1.3.101.112",
              .scheme = Scheme::Ed25519,
              .set = 25519,
              .strength = 128,
              .seed_size = 32,
              .public_key_size = 32,
              .private_key_size = 32,
              .signature_size = 64,
              .randomness_size = 0},
};

}  // namespace

std::span<const Algorithm> algorithms() { return table; }

const Algorithm* find_algorithm(std::string_view name) {
  const auto same_letter = [](unsigned char given, char lower) { return std::tolower(given) == lower; };
  const auto* found = std::ranges::find_if(
      table, [&](const Algorithm& algorithm) { return std::ranges::equal(name, algorithm.name, same_letter); });
  return found == table.end() ? nullptr : found;
}

const Algorithm* find_algorithm_by_oid(std::string_view oid) {
  const auto* found = std::ranges::find_if(table, [&](const Algorithm& algorithm) {
    return !oid.empty() && (algorithm.oid == oid || algorithm.other_oid == oid);
  });
  return found == table.end() ? nullptr : found;
}

}  // namespace pqsign
