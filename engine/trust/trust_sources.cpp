#include "engine/trust/trust_sources.h"

#include "engine/keys/issuers.h"
#include "formats/stamps/authority.h"

namespace pqsign {
namespace {

void add_authorities(const Environment& environment, ByteView text, std::vector<Bytes>& authorities) {
  const KeyMembers members = read_key_members(environment.algorithms, text);
  const std::vector<Certificate> certificates = certificates_among(members);
  if (certificates.size() != members.size()) {
    throw KeyError("it holds something other than certificates",
                   "give the certificate of a time-stamping authority, or of the CA above it");
  }

  const std::vector<bool> is_leaf = leaves_among(certificates, issuer_check(environment));
  for (size_t i = 0; i < certificates.size(); ++i) {
    if (!is_leaf[i]) continue;
    StampAuthorities().add(certificates[i].fields.whole);
    append(authorities.emplace_back(), certificates[i].fields.whole);
  }
}

}  // namespace

TrustFile load_trust_file(const Environment& environment, const std::string& source) {
  const SecretBytes text = read_key_source(source);
  return concerning(input_name(source), [&] { return parse_trust_file(environment.algorithms, text); });
}

std::vector<AllowedSigner> load_allowed_signers(const Environment& environment, const std::string& source) {
  const SecretBytes text =
      after("env:", source) ? read_key_source(source) : open_source(source).read_text(largest_allowed_signers);
  return concerning(input_name(source), [&] { return parse_allowed_signers(environment.algorithms, as_text(text)); });
}

std::vector<Bytes> load_authorities(const Environment& environment, const Sources& sources) {
  std::vector<Bytes> authorities;
  for (const std::string& source : sources) {
    for (const std::string& file : every_file_of(source)) {
      const SecretBytes text = read_key_source(file);
      concerning(input_name(file), [&] { add_authorities(environment, text, authorities); });
    }
  }
  return authorities;
}

}  // namespace pqsign
