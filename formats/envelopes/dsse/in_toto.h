// The payload of a bundle: an in-toto statement, whose predicate is ours or another, such as SLSA provenance or an
// SBOM.
#pragma once

#include "formats/envelopes/bundle_format.h"
#include "formats/envelopes/dsse/dsse.h"

namespace pqsign {

inline constexpr std::string_view in_toto_payload_type = "application/vnd.in-toto+json";
constexpr size_t deepest_predicate = 1000;

// Refuses another payload type, statement type or predicate type. With `other_type` it wants that in place of ours,
// and reads the subjects alone.
Statement parse_statement(const DsseEnvelope& envelope, const PredicateType& other_type = {});
// `digest_offsets` is told where the hex digits of each subject begin.
SecretBytes write_statement(const Statement& statement, std::vector<size_t>* digest_offsets = nullptr);

// See Bundle::predicate_values().
Meta values_in_predicate(const DsseEnvelope& envelope, std::span<const std::string> pointers);

// Empty unless the payload is a statement.
std::optional<std::string> predicate_type_of(const DsseEnvelope& envelope);
bool has_predicate_type(const DsseEnvelope& envelope, const PredicateType& other_type);

// It may be that of a later release.
bool is_own_predicate_type(std::string_view type);

// Throws RequestError unless it is a URI, and not one of our own types, whose predicates must be checked.
void check_other_predicate_type(std::string_view type);

// The one JSON object of a file, as it is written there. Throws Error.
std::string parse_predicate(SecretBytes file);

// What any statement says about its subjects, whether or not pqsign could check them.
struct StatementOutline {
  struct Subject {
    std::string name;  // may be empty
    std::map<std::string, std::string> digests;
  };

  std::string predicate_type;
  std::vector<Subject> subjects;
};

// Empty unless the payload is a statement.
std::optional<StatementOutline> outline_statement(const DsseEnvelope& envelope);

}  // namespace pqsign
