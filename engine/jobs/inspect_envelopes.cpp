#include "engine/jobs/inspect_envelopes.h"

#include "formats/envelopes/attestation.h"
#include "formats/envelopes/cms.h"
#include "formats/envelopes/jws.h"
#include "formats/envelopes/ssh_signature.h"
#include "formats/keys/jwk.h"
#include "formats/text/text.h"

namespace pqsign {

using nlohmann::ordered_json;

ordered_json describe_cms(Algorithms algorithms, ByteView file) {
  const CmsSignature parsed = parse_cms(algorithms, file);
  ordered_json signatures = ordered_json::array();
  for (const CmsSigner& signer : parsed.signers) {
    ordered_json& entry = signatures.emplace_back(ordered_json{{"alg", signer.algorithm}});
    if (signer.key_id) entry["key_id"] = *signer.key_id;
    if (signer.content_digest.algorithm != nullptr) entry["digest"] = signer.content_digest.algorithm->name;
  }
  return {{"type", "cms signature"},
          {"content", parsed.content_inside ? "inside" : "detached"},
          {"certificates", parsed.certificates},
          {"signatures", signatures}};
}

ordered_json describe_ssh_signature(Algorithms algorithms, ByteView file) {
  const SshSignature parsed = parse_ssh_signature(algorithms, file);
  return {{"type", "ssh signature"},
          {"alg", parsed.algorithm != nullptr ? parsed.algorithm->name : parsed.key_type},
          {"key_id", parsed.key_id},
          {"namespace", parsed.name_space},
          {"digest", parsed.digest->name}};
}

ordered_json describe_tokens(Algorithms algorithms, std::string_view first_line, uint64_t lines) {
  const JwsHeader header = parse_jws_header(first_line.substr(0, first_line.find('.')));
  const Algorithm* algorithm = algorithm_of_jose_name(algorithms, header.alg);
  return {{"type", "jws tokens"},
          {"lines", lines},
          {"alg", algorithm != nullptr ? algorithm->name : header.alg},
          {"header", ordered_json::parse(header.json)}};
}

std::optional<ordered_json> describe_other_envelope(const DsseEnvelope& envelope) {
  const std::optional<StatementOutline> statement = outline_statement(envelope);
  if (!statement) {
    return ordered_json{
        {"type", "dsse envelope"}, {"payload_type", envelope.payload_type}, {"payload_bytes", envelope.payload.size()}};
  }
  if (is_own_predicate_type(statement->predicate_type)) return std::nullopt;
  ordered_json subjects = ordered_json::array();
  for (const StatementOutline::Subject& subject : statement->subjects) {
    ordered_json& entry = subjects.emplace_back(ordered_json{{"name", subject.name}});
    for (const auto& [name, hex] : subject.digests) entry.emplace(name, hex);
  }
  return ordered_json{{"type", "attestation"},
                      {"predicate_type", statement->predicate_type},
                      {"files", subjects.size()},
                      {"subjects", std::move(subjects)}};
}

}  // namespace pqsign
