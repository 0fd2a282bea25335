#include "formats/certificates/uri_constraints.h"

#include <openssl/x509v3.h>

#include "engine/core/base/owned.h"
#include "formats/keys/der.h"
#include "formats/text/text.h"

namespace pqsign::pki {
namespace {

bool has_uri_subtree(const STACK_OF(GENERAL_SUBTREE) * subtrees) {
  for (int i = 0; i < sk_GENERAL_SUBTREE_num(subtrees); ++i) {
    if (sk_GENERAL_SUBTREE_value(subtrees, i)->base->type == GEN_URI) return true;
  }
  return false;
}

// libcrypto itself refuses one that has no host.
bool has_unclear_host(std::string_view uri) {
  const size_t start = uri.find("://");
  if (start == npos) return false;
  const std::string_view rest = uri.substr(start + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  return authority.find_first_of("@[?#%") != npos || authority.find(':') != rest.find(':');
}

}  // namespace

bool has_unclear_uri(const X509* certificate, const X509* authority) {
  const Owned<NAME_CONSTRAINTS, NAME_CONSTRAINTS_free> constraints(
      static_cast<NAME_CONSTRAINTS*>(X509_get_ext_d2i(authority, NID_name_constraints, nullptr, nullptr)));
  if (!constraints) return false;
  if (!has_uri_subtree(constraints->permittedSubtrees) && !has_uri_subtree(constraints->excludedSubtrees)) return false;

  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type == GEN_URI && has_unclear_host(as_text(content_of(name->d.uniformResourceIdentifier)))) return true;
  }
  return false;
}

}  // namespace pqsign::pki
