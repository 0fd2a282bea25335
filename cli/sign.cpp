#include <fmt/core.h>

#include <algorithm>

#include "cli/jobs.h"

namespace pqsign {
namespace {

// What the parser of the command line cannot express.
void check_signing_options(const JobOptions& o) {
  const bool has_input = !o.files.empty() || o.batch || o.tree || o.stream();
  if (!has_input && !o.add)
    throw RequestError("there is no input", "give FILE..., --batch, --tree, --jsonl or --lines");
  if (o.tree && !o.files.empty()) throw RequestError("--tree excludes FILE...");
  if (o.output && !o.stream() && o.files.size() != 1) {
    throw RequestError("-o takes the signature of one file", "--signatures FILE collects those of many");
  }
  const bool from_stdin = std::ranges::count(o.files, "-") > 0;
  if (from_stdin && (o.files.size() > 1 || o.signature_dir || o.bundle || o.resume)) {
    throw RequestError("standard input has no name, so it is signed alone", "give just '-', and -o FILE");
  }
  const std::string target =
      o.signatures.value_or(o.bundle.value_or(o.output.value_or(o.stream() || from_stdin ? "-" : "")));
  if ((target == "-" ? 1 : 0) + (o.json ? 1 : 0) + (o.report == "-" ? 1 : 0) > 1) {
    throw RequestError("two outputs cannot share standard output", "send the signatures or the report to a file");
  }
  if (o.resume && o.output && Output::is_live(*o.output)) throw RequestError("--resume needs a file for -o");
  if (o.add && Output::is_live(*o.bundle)) throw RequestError("--add needs a file for --bundle");
}

void check_expected(const Keyring& keys, const std::string& expected_source) {
  const Keyring expected = Keyring::of_public_keys({expected_source});
  for (const KnownKey& key : keys.keys()) {
    if (expected.find(key.id) != nullptr) continue;
    throw RequestError(fmt::format("the signing key {} is not the expected key in {}", key.id, expected_source),
                       "check which secret this job was given");
  }
}

void require_key_ids(const FileList& list) {
  const auto has_key_id = [](const InputFile& file) { return file.details && file.details->key_id; };
  if (std::ranges::any_of(list.files, has_key_id) || std::ranges::any_of(list.other_shards, has_key_id)) return;
  throw RequestError("several keys need --bundle, or a key_id for each item",
                     "give one --key, or a JSON Lines manifest");
}

}  // namespace

ExitStatus sign(const JobOptions& options) {
  return Job::run(Job::Kind::Sign, options, [&](Job& job) {
    check_signing_options(options);
    // The list comes first, so that the report of a bad key cannot land on an item.
    FileList list = FileList::gather(job);
    const Keyring keys = Keyring::of_private_keys(options.keys);
    job.set_algorithm(keys.algorithm_names());
    if (options.expect_key) check_expected(keys, *options.expect_key);
    const Mode mode(options, keys);
    if (keys.keys().size() > 1 && !options.bundle && !options.jsonl) require_key_ids(list);

    if (options.stream()) return sign_records(job, keys, mode);
    if (options.bundle) return sign_bundle(job, list, keys, mode);
    sign_files(job, list, keys, mode);
  });
}

}  // namespace pqsign
