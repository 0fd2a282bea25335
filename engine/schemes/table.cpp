#include "engine/schemes/table.h"

#include "engine/schemes/ed25519/row.h"
#include "engine/schemes/falcon/row.h"
#include "engine/schemes/mldsa/row.h"
#include "engine/schemes/mlkem/row.h"

namespace pqsign {
namespace {

constexpr std::array rows = {
    mldsa::row<mldsa::MlDsa44>("ml-dsa-44", "2.16.840.1.101.3.4.3.17"),
    mldsa::row<mldsa::MlDsa65>("ml-dsa-65", "2.16.840.1.101.3.4.3.18"),
    mldsa::row<mldsa::MlDsa87>("ml-dsa-87", "2.16.840.1.101.3.4.3.19"),
    // The other OIDs are that of padded signatures, and the one that oqs-provider gave these same keys before.
    falcon::row<falcon::Falcon512>("falcon-512", "1.3.9999.3.11", {"1.3.9999.3.16", "1.3.9999.3.6"}),
    falcon::row<falcon::Falcon1024>("falcon-1024", "1.3.9999.3.14", {"1.3.9999.3.19", "1.3.9999.3.9"}),
    mlkem::row<mlkem::MlKem512>("ml-kem-512", "2.16.840.1.101.3.4.4.1"),
    mlkem::row<mlkem::MlKem768>("ml-kem-768", "2.16.840.1.101.3.4.4.2"),
    mlkem::row<mlkem::MlKem1024>("ml-kem-1024", "2.16.840.1.101.3.4.4.3"),
    ed25519::row("ed25519", "1.3.101.112"),
};

constexpr auto addresses_of_rows = [] {
  std::array<const Algorithm*, rows.size()> addresses{};
  for (size_t i = 0; i < rows.size(); ++i) addresses[i] = &rows[i];
  return addresses;
}();

}  // namespace

Algorithms builtin_algorithms() { return addresses_of_rows; }

}  // namespace pqsign
