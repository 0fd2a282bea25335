#include <algorithm>

#include "cli/jobs.h"

namespace pqsign {
namespace {

// What the parser of the command line cannot express.
void check_verifying_options(const JobOptions& o) {
  const bool release = o.bundle || o.sums;
  if (o.keys.sources.empty() && !o.keys_from_records) throw RequestError("there is no public key", "give -p NAME.pub");
  if (o.files.empty() && !o.batch && !o.tree && !o.stream() && !release) {
    throw RequestError("there is no input", "give FILE..., --batch, --tree, --jsonl, --lines, --bundle or --sums");
  }
  if (o.tree && !o.files.empty() && !release) throw RequestError("--tree excludes FILE...");
  if ((o.ignore_missing || o.allow_extra) && !release) {
    throw RequestError("--ignore-missing and --allow-extra need --bundle or --sums");
  }
  if (o.output && !o.sums && o.files.size() != 1) {
    throw RequestError("-s gives the signature of one file", "--signatures FILE holds those of many");
  }
  if (std::ranges::count(o.files, "-") > 0 && (o.files.size() > 1 || release || (!o.output && !o.signatures))) {
    throw RequestError("standard input has no name, so it is verified alone", "give just '-', and -s SIGNATURE");
  }
  if (o.sums == "-" && !o.output) throw RequestError("a checksum list on standard input needs -s SIGNATURE");
  if (o.lines && !o.signatures) throw RequestError("--lines needs --signatures, the list that signing wrote");
  if (o.json && o.report == "-")
    throw RequestError("two outputs cannot share standard output", "send the report to a file");
}

}  // namespace

ExitStatus verify(const JobOptions& options) {
  return Job::run(Job::Kind::Verify, options, [&](Job& job) {
    check_verifying_options(options);
    // The list comes first, so that the report of a bad key cannot land on an item.
    const FileList list = FileList::gather(job);
    const Keyring keys = Keyring::of_public_keys(options.keys.sources);
    job.set_algorithm(keys.algorithm_names());
    const Mode mode(options, keys);

    if (options.stream()) return verify_records(job, keys, mode);
    if (options.bundle) return verify_bundle(job, list, keys, mode);
    if (options.sums) return verify_sums(job, list, keys, mode);
    verify_files(job, list, keys, mode);
  });
}

}  // namespace pqsign
