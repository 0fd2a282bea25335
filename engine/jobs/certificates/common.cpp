#include "engine/jobs/certificates/common.h"

#include <ctime>

#include "engine/keys/issuers.h"
#include "engine/session/signer.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign {
namespace {

void check_certifying(const Keyring& keys) {
  for (const Algorithm* algorithm : keys.algorithms()) {
    if (pki::signs_certificates(*algorithm)) continue;
    throw KeyError(
        fmt::format("the key is {}, and pqsign signs X.509 only with a post-quantum key that has a form there",
                    algorithm->name),
        "'pqsign keygen' makes one");
  }
}

// Those of the job's outputs that a later walk of the directory would find.
std::set<Place> outputs_below(const Plan& plan, const std::string& directory) {
  const std::string top = real_path(directory).value_or(directory) + '/';
  std::set<Place> places;
  for (const std::string& path : plan.destinations()) {
    if (!path.starts_with(top) || path.find("/.", top.size() - 1) != npos) continue;
    if (const auto place = place_of(path)) places.insert(*place);
  }
  return places;
}

}  // namespace

const Keyring& open_certifying_keys(Job& job, const SigningKeySources& sources) {
  job.session().open_keys(sources);
  const Keyring& keys = job.session().keys().ring();
  job.set_algorithms(keys.algorithms());
  check_certifying(keys);
  return keys;
}

const KnownKey& only_certifying_key(const Session& session) {
  const Keyring& keys = session.keys().ring();
  if (keys.keys().size() != 1)
    throw RequestError("there are several keys, and only one can sign this", "give one {--key}");
  check_certifying(keys);
  return keys.keys().front();
}

pki::Issuer load_issuer(const Session& session, const std::string& source, pki::Issuer::Signing signing) {
  const KnownKey& key = only_certifying_key(session);
  const SecretBytes text = read_key_source(source);
  return concerning(input_name(source), [&] {
    const KeyMembers members = read_key_members(session.environment().algorithms, text);
    return pki::Issuer(certificates_among(members), key.public_half(), signing, std::time(nullptr),
                       issuer_check(session.environment()));
  });
}

TextBuffer sign_object(Session& session, ByteView signed_part, const pki::ObjectKind& kind) {
  const KnownKey& key = only_certifying_key(session);
  const Bytes signature = Signer(session).sign_alone(key, {.body = signed_part}, {});
  session.keys().finish();
  TextBuffer der;
  pki::append_signed(der, {signed_part, pki::algorithm_identifier(key.algorithm()), signature});
  TextBuffer text;
  pki::PemCodec().append(text, as_bytes(der.view()), kind);
  return text;
}

OutputKind certificates_kind() {
  const auto reason_to_keep = [](const OlderFile& older) -> std::optional<ReasonToKeep> {
    const std::string_view start = as_text(older.start);
    const bool has_any = start.find("BEGIN CERTIFICATE-") != npos || start.find("certificate_base64") != npos;
    return ReasonToKeep{has_any ? "may be the only record of its certificates" : "is not a file of certificates"};
  };
  return {.what = "the certificates", .reason_to_keep = reason_to_keep, .keeps_partial = true};
}

void refuse_pem_as_records(const Lines& lines, const Hint& hint) {
  if (lines.size() == 0) return;
  const Lines::Line& first = *lines.begin();
  if (first.number > 1 || first.too_long || !lines[first].starts_with(pem_begin)) return;
  throw InputError("the input is PEM, and not JSON records", hint);
}

ObjectReader plan_objects(Job& job, const std::vector<std::string>& operands, Shard shard,
                          ObjectReader::Reading reading) {
  std::vector<std::string> paths;
  uint64_t hidden = 0;
  for (const std::string& operand : operands) {
    const bool is_directory = is_directory_source(operand);
    Sources files = every_file_of(operand);
    if (files.empty() && operands.size() > 1) throw InputError(fmt::format("the directory {} is empty", operand));
    if (is_directory && shard.parts > 1)
      job.plan().add_shard_places(outputs_below(job.plan(), operand), "write it elsewhere");
    for (std::string& path : files) {
      if (is_directory && path.find("/.", operand.size() - 1) != npos) {
        ++hidden;
        continue;
      }
      is_directory ? job.plan().add_named_item(path) : job.plan().add_content(path, "the input");
      paths.push_back(std::move(path));
    }
  }
  job.plan().refuse_clashes();
  job.ledger().pass_over(hidden, "file", "hidden by a leading dot");
  const bool names_files = operands.size() > 1 || is_directory_source(operands.front());
  if (!names_files) job.ledger().set_input_name(input_name(operands.front()));
  return {std::move(paths), names_files, shard, reading, job.cancellation()};
}

}  // namespace pqsign
