#include "engine/schemes/table.h"

#include "engine/schemes/composite/row.h"
#include "engine/schemes/ed25519/row.h"
#include "engine/schemes/falcon/row.h"
#include "engine/schemes/mldsa/row.h"
#include "engine/schemes/mlkem/row.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign {
namespace {

// The format has no place for a mode, and puts a random salt and the time into each signature.
constexpr Algorithm for_openpgp(std::string_view name, Algorithm algorithm) {
  constexpr Offer none = lacking("OpenPGP has no such mode");
  algorithm.name = name;
  algorithm.bound_to = "openpgp";
  algorithm.modes = {none, none, none, lacking("each OpenPGP signature has a random salt, and the time")};
  return algorithm;
}

constexpr std::array rows = {
    mldsa::row<mldsa::MlDsa44>("ml-dsa-44", "2.16.840.1.101.3.4.3.17"),
    mldsa::row<mldsa::MlDsa65>("ml-dsa-65", "2.16.840.1.101.3.4.3.18"),
    mldsa::row<mldsa::MlDsa87>("ml-dsa-87", "2.16.840.1.101.3.4.3.19"),
    // The other OIDs are that of padded signatures, and the one that oqs-provider gave these same keys before.
    falcon::row<falcon::Falcon512>("falcon-512", "1.3.9999.3.11", {"1.3.9999.3.16", "1.3.9999.3.6"}),
    falcon::row<falcon::Falcon1024>("falcon-1024", "1.3.9999.3.14", {"1.3.9999.3.19", "1.3.9999.3.9"}),
    slhdsa::row("slh-dsa-sha2-128s", "2.16.840.1.101.3.4.3.20", slhdsa::set_128s(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-sha2-128f", "2.16.840.1.101.3.4.3.21", slhdsa::set_128f(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-sha2-192s", "2.16.840.1.101.3.4.3.22", slhdsa::set_192s(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-sha2-192f", "2.16.840.1.101.3.4.3.23", slhdsa::set_192f(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-sha2-256s", "2.16.840.1.101.3.4.3.24", slhdsa::set_256s(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-sha2-256f", "2.16.840.1.101.3.4.3.25", slhdsa::set_256f(slhdsa::Family::Sha2)),
    slhdsa::row("slh-dsa-shake-128s", "2.16.840.1.101.3.4.3.26", slhdsa::set_128s(slhdsa::Family::Shake)),
    slhdsa::row("slh-dsa-shake-128f", "2.16.840.1.101.3.4.3.27", slhdsa::set_128f(slhdsa::Family::Shake)),
    slhdsa::row("slh-dsa-shake-192s", "2.16.840.1.101.3.4.3.28", slhdsa::set_192s(slhdsa::Family::Shake)),
    slhdsa::row("slh-dsa-shake-192f", "2.16.840.1.101.3.4.3.29", slhdsa::set_192f(slhdsa::Family::Shake)),
    slhdsa::row("slh-dsa-shake-256s", "2.16.840.1.101.3.4.3.30", slhdsa::set_256s(slhdsa::Family::Shake)),
    slhdsa::row("slh-dsa-shake-256f", "2.16.840.1.101.3.4.3.31", slhdsa::set_256f(slhdsa::Family::Shake)),
    composite::row<mldsa::MlDsa44>("ml-dsa-44-ed25519", "1.3.6.1.5.5.7.6.39"),
    composite::row<mldsa::MlDsa65>("ml-dsa-65-ed25519", "1.3.6.1.5.5.7.6.48"),
    mlkem::row<mlkem::MlKem512>("ml-kem-512", "2.16.840.1.101.3.4.4.1"),
    mlkem::row<mlkem::MlKem768>("ml-kem-768", "2.16.840.1.101.3.4.4.2"),
    mlkem::row<mlkem::MlKem1024>("ml-kem-1024", "2.16.840.1.101.3.4.4.3"),
    ed25519::row("ed25519", "1.3.101.112"),
    for_openpgp("openpgp-ml-dsa-65-ed25519", composite::openpgp_row<mldsa::MlDsa65>()),
    for_openpgp("openpgp-ml-dsa-87-ed448", composite::openpgp_row<mldsa::MlDsa87>()),
    for_openpgp("openpgp-slh-dsa-shake-128s", slhdsa::row("", "", slhdsa::set_128s(slhdsa::Family::Shake))),
    for_openpgp("openpgp-slh-dsa-shake-128f", slhdsa::row("", "", slhdsa::set_128f(slhdsa::Family::Shake))),
    for_openpgp("openpgp-slh-dsa-shake-256s", slhdsa::row("", "", slhdsa::set_256s(slhdsa::Family::Shake))),
};

constexpr auto addresses_of_rows = [] {
  std::array<const Algorithm*, rows.size()> addresses{};
  for (size_t i = 0; i < rows.size(); ++i) addresses[i] = &rows[i];
  return addresses;
}();

}  // namespace

Algorithms builtin_algorithms() { return addresses_of_rows; }

}  // namespace pqsign
