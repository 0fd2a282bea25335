// A DSSE envelope around an in-toto Statement v1.
#pragma once

#include <map>
#include <string>

#include "formats/lists/manifest.h"
#include "formats/text/json_writer.h"

namespace pqsign {

constexpr size_t largest_bundle = size_t{1} << 30;
constexpr size_t most_bundle_signatures = 256;

inline constexpr std::string_view in_toto_payload_type = "application/vnd.in-toto+json";

struct DsseEnvelope {
  // Those that pqsign does not know, to be written back: each name, and its value as JSON.
  using Fields = std::vector<std::pair<std::string, std::string>>;

  struct Signature {
    std::string key_id;  // a hint, which nothing authenticates
    Bytes bytes;
    Fields other_fields;
  };

  std::string payload_type;
  SecretBytes payload;
  std::vector<Signature> signatures;
  Fields other_fields;

  // DSSE's pre-authentication encoding is this, followed by the payload.
  std::string signed_header() const;
};

struct Statement {
  struct Predicate {
    std::string type;
    std::string json;
  };

  std::vector<ListedFile> subjects;  // each with a digest; as read, their names are unchecked
  std::map<std::string, std::string> meta;
  std::string created;
  std::optional<int64_t> expires;
  std::optional<Predicate> other_predicate;  // to be written in place of ours
};

// Neither looks into the payload. Failures are Errors.
DsseEnvelope parse_envelope(SecretBytes text);
TextBuffer write_envelope(const DsseEnvelope& envelope);  // as a line
void write_envelope(JsonWriter& json, const DsseEnvelope& envelope);

// Refuses another payload type, statement type or predicate type. With `other_type` it wants that in place of ours,
// and reads the subjects alone.
Statement parse_statement(const DsseEnvelope& envelope, const std::optional<std::string>& other_type = {});
SecretBytes write_statement(const Statement& statement);

}  // namespace pqsign
