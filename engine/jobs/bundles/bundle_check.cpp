#include "engine/jobs/bundles/bundle_check.h"

#include <fmt/core.h>

#include "engine/core/base/errand.h"
#include "engine/session/verifier.h"

namespace pqsign {
namespace {

// An attestation has no pairs of ours, so what is required of it is named by pointers into its predicate.
std::vector<std::string> required_pointers(const Policy& policy, const PredicateType& type) {
  std::vector<std::string> pointers;
  if (!type) return pointers;
  for (const auto& [name, value] : policy.requirements().values) {
    if (!name.starts_with('/')) {
      throw RequestError(fmt::format("an attestation holds no pairs, and '{}' is required", name),
                         "name a string in its predicate by a JSON Pointer, such as /runDetails/builder/id");
    }
    pointers.push_back(name);
  }
  return pointers;
}

}  // namespace

std::vector<std::unique_ptr<Bundle>> read_bundles(Job& job, const BundleCheck& check, const std::string& path) {
  SecretBytes text = File::open_input(path, &job.cancellation()).read_text(check.row.largest);
  return concerning(check.source, [&] {
    return check.row.bundles({job.environment(), check.mode})->read(std::move(text));
  });
}

JudgedBundle judge_bundle(Job& job, const BundleCheck& check, const Bundle& bundle) {
  constexpr size_t worth_a_thread = size_t{256} << 10;
  const std::vector<std::string> pointers = required_pointers(job.session().policy(), check.predicate_type);
  Opened opened = bundle.open();
  opened.framing = framing_of(check.mode);
  const bool reads_meanwhile = job.devices().threads() > 1 && opened.text.value().size() >= worth_a_thread;
  Errand<Statement> statement(reads_meanwhile, [&] {
    return concerning(check.source, [&] { return bundle.statement(check.predicate_type); });
  });

  JudgedBundle judged;
  judged.judgement = Verifier(job.session(), check.row).judge_alone(opened, [&] {
    Meta values;
    try {
      judged.statement = statement.get();
      values = check.predicate_type ? concerning(check.source, [&] { return bundle.predicate_values(pointers); })
                                    : judged.statement.meta;
    } catch (const Error& error) {
      judged.unreadable = error;
    }
    return Terms{.expires = judged.statement.expires, .values = std::move(values)};
  });
  return judged;
}

std::unique_ptr<Bundle> read_bundle_to_extend(Job& job, const BundleCheck& check, const std::string& path) {
  std::vector<std::unique_ptr<Bundle>> bundles = read_bundles(job, check, path);
  if (bundles.size() > 1) throw InputError(check.source + " holds several attestations, and only one can be co-signed");
  concerning(check.source, [&] { bundles.front()->check_extensible(); });
  return std::move(bundles.front());
}

void write_bundle(const Envelope& row, const Bundle& bundle, PlannedOutput& output) {
  const TextBuffer text = bundle.encode();
  if (text.size() > row.largest) {
    throw InputError(fmt::format("the bundle would be larger than the limit of {} MiB", row.largest >> 20),
                     "split the tree");
  }
  output.write(text.view());
  output.commit();
}

bool enter_judgement(Job& job, const BundleCheck& check, const JudgedBundle& judged) {
  const bool items_follow = judged.has_trusted_signer() && !judged.unreadable && judged.files_follow;
  if (items_follow || !judged.judgement.accepted()) {
    job.ledger().enter_policy(check.source, judged.judgement.objections,
                              items_follow ? Ledger::Items::Follow : Ledger::Items::Unknown);
  }
  if (judged.has_trusted_signer() && judged.unreadable) throw Error(*judged.unreadable);
  return items_follow;
}

}  // namespace pqsign
