#include "engine/jobs/requests/table.h"

#include <fmt/format.h>

#include "engine/keys/private_key_guard.h"
#include "formats/text/nearest.h"

namespace pqsign {

std::span<const RequestRow> builtin_requests() {
  static constexpr std::array table = {
      RequestRow{"keygen", keygen_request},
      RequestRow{"pubkey", pubkey_request},
      RequestRow{"inspect", inspect_request},
      RequestRow{"sign", sign_request},
      RequestRow{"verify", verify_request},
      RequestRow{"prove", prove_request},
      RequestRow{"kem encaps", encapsulate_request},
      RequestRow{"kem decaps", decapsulate_request},
      RequestRow{"merge", merge_request},
      RequestRow{"timestamp", timestamp_request},
      RequestRow{"trust init", trust_init_request},
      RequestRow{"trust set", trust_set_request},
      RequestRow{"trust add", trust_add_request},
      RequestRow{"trust remove", trust_remove_request},
      RequestRow{"trust revoke", trust_revoke_request},
      RequestRow{"trust show", trust_show_request},
      RequestRow{"trust update", trust_update_request},
      RequestRow{"cert create", cert_create_request},
      RequestRow{"cert request", cert_request_request},
      RequestRow{"cert issue", cert_issue_request},
      RequestRow{"cert crl", cert_crl_request},
      RequestRow{"cert verify", cert_verify_request},
  };
  return table;
}

const RequestRow& request_named(std::string_view name) {
  refuse_private_key_as_word(name);
  Words names;
  for (const RequestRow& row : builtin_requests()) {
    if (row.name == name) return row;
    names.emplace_back(row.name);
  }
  const OptionalText meant = nearest_word(name, names);
  throw RequestError(fmt::format("there is no request called '{}'", excerpt(name)),
                     meant ? fmt::format("did you mean {}?", *meant) : "");
}

}  // namespace pqsign
