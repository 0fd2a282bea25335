#include "engine/jobs/sign.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "engine/jobs/seals.h"

namespace pqsign {
namespace {

std::optional<int64_t> source_date_epoch() {
  const char* given = std::getenv("SOURCE_DATE_EPOCH");
  if (given == nullptr || *given == '\0') return std::nullopt;

  if (int64_t seconds = 0; Command::parse_number(given, seconds) && seconds >= 0 && seconds < start_of_year_10000)
    return seconds;
  throw RequestError(fmt::format("SOURCE_DATE_EPOCH is '{}', not a count of seconds since 1970", given));
}

class SignCommand {
 public:
  void define(Command command) {
    add_signing_keys(command, keys_.keys);
    command.text({"--expect-key", "KEY", "Stop unless this is the key's public half"}, keys_.expected);
    items_.add_to(command);
    command.text({"--cert", "FILE", "For cms: the key's certificate, then any chain"}, items_.mode.format.certificate);
    add_pairs(command, {"--header", "KEY=VALUE", "For jws: put this in each token's header"}, header_);
    command.flag("--deterministic", keys_.options.deterministic, "Use no fresh randomness");

    command.group("Signatures (default: FILE.sig, or standard output for streams)");
    items_.add_places(command, {"-o,--output", "FILE", "The signature of one file, or a stream's output"});
    const auto without_signature_files = {"--bundle", "--signatures", "--jsonl", "--lines"};
    command.flag("--base64", base64_, "Write .sig files as text").excludes(without_signature_files);
    command.flag("--resume", resume_, "Keep the .sig files that verify").excludes(without_signature_files);

    command.group("Bundles and seals");
    add_pairs(command, {"--meta", "KEY=VALUE", "Sign this pair too"}, meta_).needs_one_of({"--bundle", "--seal"});
    add_digest(command, {"--digest", "HASH", "sha256, sha384, sha512 or parallelhash256"}, digest_)
        .one_of({"sha256", "sha384", "sha512", "parallelhash256"})
        .needs_one_of({"--bundle", "--seal"});
    command
        .value({"--expires", "WHEN", "A date, an RFC 3339 time, or a span such as 90d"},
               [this](const std::string& text) { expires_ = When::parse(text); })
        .needs("--bundle");
    command.flag("--add", add_, "Check the files, then co-sign the bundle")
        .needs("--bundle")
        .excludes({"--meta", "--digest", "--expires"});
    command.text({"--predicate-type", "URI", "Attest this, in place of a release"}, predicate_type_)
        .needs("--bundle")
        .excludes({"--meta", "--expires"});
    command.text({"--predicate", "FILE", "The JSON object of that type"}, predicate_)
        .needs("--predicate-type")
        .excludes({"--add"});
    command.list({"-p,--public-key", "KEY", "Also trust earlier checkpoints by this key"}, earlier_.keys)
        .needs("--seal");
    command.flag("--follow", follow_, "Go on sealing the log as it grows").needs("--seal");
    command.number("--every", every_, 1e6, "Seconds between checkpoints (default: 1)").needs("--follow");

    results_.add_json(command);
    results_.add_to(command);
  }

  int run() {
    forbid_core_dumps();
    items_.mode.format.jws_header = meta_of(header_);
    check();
    keys_.options.self_check = !results_.tuning.no_self_check;
    Console console(items_.noun());
    const char* done = items_.bundle ? "hashed" : items_.seal ? "sealed" : "signed";
    return summarise(run_job(console.environment()), {done, items_.noun(), "signature", "there is no file to sign"});
  }

 private:
  // What the definitions cannot express.
  void check() const {
    const Words& names = items_.files.names;
    if (!items_.has_files() && !items_.has_stream() && !add_) {
      throw RequestError("there is no input", "give FILE..., --batch, --tree, --jsonl or --lines");
    }
    if (items_.files.tree && !names.empty()) throw RequestError("--tree excludes FILE...");
    if (items_.single && !items_.has_stream() && names.size() != 1) {
      throw RequestError("-o takes the signature of one file", "--signatures FILE collects those of many");
    }
    if (items_.names_standard_input() && (names.size() > 1 || items_.signature_dir || items_.bundle || resume_)) {
      throw RequestError("standard input has no name, so it is signed alone", "give just '-', and -o FILE");
    }
    items_.check();
  }

  Outcome run_job(const Environment& environment) const {
    if (items_.bundle) return pqsign::run(environment, results_.settings(items_.bundle), bundle_request());
    if (items_.seal) {
      const SealedLog files{items_.stream(), *items_.seal};
      SealLog request{keys_, earlier_, items_.mode, files, meta_of(meta_), digest_, source_date_epoch()};
      if (follow_) request.follow_every.emplace(every_);
      return pqsign::run(environment, results_.settings(std::nullopt), request);
    }
    if (items_.has_stream()) {
      const SignStream request{.keys = keys_,
                               .mode = items_.mode,
                               .stream = items_.stream(),
                               .output = items_.signatures.value_or(items_.single.value_or("-")),
                               .signatures_alone = items_.signatures.has_value()};
      return pqsign::run(environment, results_.settings(request.output), request);
    }
    const SignFiles request{keys_, items_.mode, items_.files, items_.place(), base64_, resume_};
    return pqsign::run(environment, results_.settings(items_.signature_dir ? "" : request.place.path), request);
  }

  SignBundle bundle_request() const {
    return {.keys = keys_,
            .mode = items_.mode,
            .files = items_.files,
            .bundle = items_.bundle.value_or(""),
            .add = add_,
            .predicate_type = predicate_type_,
            .predicate = predicate_,
            .meta = meta_of(meta_),
            .digest = digest_,
            .created = add_ ? std::nullopt : source_date_epoch(),
            .expires = expires_};
  }

  SigningKeySources keys_;
  ItemOptions items_;
  bool base64_ = false;
  bool resume_ = false;
  std::multimap<std::string, std::string> meta_, header_;
  OptionalText predicate_type_, predicate_;
  const DigestAlgorithm* digest_ = nullptr;
  std::optional<When> expires_;
  bool add_ = false;
  Trust earlier_;
  bool follow_ = false;
  double every_ = 1;
  ResultOptions results_;
};

}  // namespace

void define_sign(Command program) {
  program.add_command("sign", "Sign files or records", "pqsign sign -k release.key --tree dist --bundle dist.dsse.json")
      .is<SignCommand>();
}

}  // namespace pqsign
