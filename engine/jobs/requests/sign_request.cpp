#include <fmt/format.h>

#include "engine/jobs/bundles/sign_bundle.h"
#include "engine/jobs/files/sign_files.h"
#include "engine/jobs/requests/item_options.h"
#include "engine/jobs/requests/request.h"
#include "engine/jobs/requests/seal_options.h"
#include "engine/jobs/requests/trust_options.h"
#include "engine/jobs/streams/resign_stream.h"
#include "engine/jobs/streams/sign_stream.h"
#include "formats/envelopes/bundle_format.h"
#include "formats/envelopes/seal/checkpoint.h"

namespace pqsign {
namespace {

class SignRequest final : public Request {
 public:
  SignRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    options.group("Keys");
    describe_signing_keys(options, keys_.keys).required();
    options.text({"--expect-key", "KEY", "Stop unless this is the key's public half"}, keys_.expected);
    items_.describe_inputs(options);
    describe_places(options);
    describe_statement(options);
    sealing_.describe(options, items_);
    describe_earlier_signers(options, earlier_, {"--add", "--resign", "--seal", "--seal-dir"});
    items_.describe_mode(options, catalogue.envelopes, ItemOptions::Purpose::Signing);
    options.flag("--deterministic", keys_.options.deterministic, "Use no fresh randomness");
    options.flag("--any-message", items_.mode.any_message, "Sign even a line that is an envelope's own text")
        .needs_one_of({"--lines", "--jsonl"});
    describe_results();
    options.also_check([this] { check_inputs(); });
    options.also_check([this] { check_format(); });
  }

  Wording wording() const override {
    const char* done = !sums_.empty() ? "listed" : items_.bundle ? "hashed" : items_.seals() ? "sealed" : "signed";
    return {.done = done, .noun = items_.noun(), .nothing = "there is no file to sign"};
  }

  bool runs_until_cancelled() const override { return sealing_.follows(); }

 private:
  void describe_places(Options& options) {
    options.group("Signatures (default: FILE.sig, or standard output for streams)");
    items_.describe_places(options, {"-o,--output", "FILE", "The signature of one file, or a stream's output"});
    const Words without_signature_files = {"--bundle", "--signatures", "--jsonl", "--lines"};
    options.flag("--base64", base64_, "Write .sig files as text").excludes(without_signature_files);
    options.flag("--in-place", items_.in_place, "Replace each package with its signed form")
        .excludes(without_signature_files)
        .excludes({"--output", "--signature-dir"});
    options.flag("--resume", resume_, "Keep the .sig files that verify").excludes(without_signature_files);
    options.flag("--resign", resign_, "Verify each older signature, then replace it")
        .needs_one_of({"--public-key", "--trust"})
        .excludes({"--bundle", "--resume", "--external-mu", "--header"});
    describe_stamp_service(options, stamps_);
  }

  void describe_statement(Options& options) {
    options.group("Bundles and seals");
    const auto take_pair = [this](const std::string& pair) {
      split_pair(pair);
      meta_.push_back(pair);
    };
    options.value({"--meta", "KEY=VALUE", "Sign this pair too"}, take_pair)
        .repeatable()
        .needs_one_of({"--bundle", "--seal", "--seal-dir"});
    describe_digest(options, {"--digest", "HASH", "sha256, sha384, sha512 or parallelhash256"}, digest_)
        .one_of({"sha256", "sha384", "sha512", "parallelhash256"})
        .needs_one_of({"--bundle", "--seal", "--seal-dir"});
    options
        .value({"--expires", "WHEN", "A date, an RFC 3339 time, or a span such as 90d"},
               [this](const std::string& text) { expires_ = When::parse(text); })
        .needs("--bundle");
    options.list({"--from-sums", "LIST", "Take names and digests from this checksum list"}, sums_)
        .needs("--bundle")
        .excludes({"FILE", "--tree", "--batch", "--root"});
    options.flag("--add", add_, "Verify the bundle and its files, then co-sign")
        .needs("--bundle")
        .excludes({"--meta", "--digest", "--expires"});
    options.text({"--predicate-type", "URI", "Attest this, in place of a release"}, predicate_type_)
        .needs("--bundle")
        .needs_one_of({"--predicate", "--add"})
        .excludes({"--meta", "--expires"});
    options.text({"--predicate", "FILE", "The JSON object of that type"}, predicate_)
        .needs("--predicate-type")
        .excludes({"--add"});
  }

  void check_inputs() const {
    const Words& names = items_.files.names;
    if (!items_.has_files() && !items_.has_stream() && sums_.empty() && !add_) {
      throw RequestError("there is no input", "give files, {--batch}, {--tree}, {--jsonl} or {--lines}");
    }
    if (items_.files.tree && !names.empty()) options().refuse("{--tree} excludes other files");
    if (items_.single && !items_.has_stream() && names.size() != 1) {
      options().refuse("{-o} takes the signature of one file", "{--signatures} FILE collects those of many");
    }
    if (items_.names_standard_input() &&
        (names.size() > 1 || items_.signature_dir || items_.bundle || resume_ || resign_)) {
      throw RequestError("standard input has no name, so it is signed alone", "give just '-', and {-o} FILE");
    }
  }

  void check_format() const {
    const Envelope& envelope =
        items_.checked_envelope(options(), catalogue().envelopes, items_.subject(), ItemOptions::Purpose::Signing);
    if (stamps_.endpoint && envelope.add_stamps == nullptr) {
      throw RequestError("these signatures have no place for a time stamp",
                         "a {--bundle} has, and so has {--format} cms");
    }
    if (items_.mode.clear && (resume_ || resign_ || base64_)) {
      options().refuse("{--clear} excludes {--resume}, {--resign} and {--base64}");
    }
    check_place(envelope);
    if (resign_) check_resigning(envelope);
    distinct_pairs(meta_);
    if (expires_) refuse_expired_bundle(expires_->from(source_date_epoch().value_or(std::time(nullptr))));
    if (predicate_type_) envelope.bundles({catalogue(), items_.mode})->check_predicate_type(*predicate_type_);
    if (items_.seals() && digest_ != nullptr) tree_digest(digest_->name);
  }

  void check_place(const Envelope& envelope) const {
    if (!envelope.signs_within()) {
      if (items_.in_place)
        options().refuse(fmt::format("{} lies apart from its file, so there is no {{--in-place}}", envelope.noun));
      return;
    }
    if (!items_.in_place && !items_.signature_dir && !items_.single) {
      options().refuse(fmt::format("{} holds its own signatures, so it must be written again", envelope.noun),
                       "give {--signature-dir} DIR for signed copies, or {--in-place}");
    }
    if (items_.names_standard_input())
      options().refuse(fmt::format("{} is read twice, so it must be a file", envelope.noun));
    if (base64_) options().refuse(fmt::format("{} has no form for {{--base64}}", envelope.noun));
    if (resume_ && !items_.in_place)
      options().refuse(fmt::format("for {}, {{--resume}} needs {{--in-place}}", envelope.noun));
  }

  void check_resigning(const Envelope& envelope) const {
    if (items_.subject() == Subject::Seal)
      options().refuse("a seal needs no {--resign}", "give its older key with {-p}");
    if (items_.subject() == Subject::Lines && envelope.is_bare && !items_.signatures) {
      options().refuse("with {--resign}, {--lines} needs the list of {--signatures} that is to be replaced");
    }
    check_attainable(options(), earlier_.requirements, envelope);
  }

  std::optional<Trust> replaced_signers() const {
    if (!resign_) return std::nullopt;
    Trust trust = earlier_;
    trust.requirements.quorum = Requirements::Quorum::UnlessOwnKeys;
    return trust;
  }

  std::string stream_output() const { return items_.signatures.value_or(items_.single.value_or("-")); }

  bool writes_standard_output() const override {
    if (items_.bundle || items_.seals() || items_.signature_dir) return items_.bundle == "-";
    return (items_.has_stream() ? stream_output() : items_.place().path) == "-";
  }

  Outcome run_job(Session& session, const JobSettings& settings) const override {
    const auto run = [&](const auto& job) { return pqsign::run(session, settings, job); };
    if (items_.bundle) return run(bundle_job());
    if (items_.seals()) return run(seal_job());
    if (const std::optional<Trust> trust = replaced_signers(); trust && items_.has_stream()) {
      return run(
          ResignStream{keys(), *trust, items_.mode, items_.stream(), stream_output(), items_.signatures.has_value()});
    }
    if (items_.has_stream()) {
      return run(SignStream{keys(), items_.mode, items_.stream(), stream_output(), items_.signatures.has_value()});
    }
    return run(
        SignFiles{keys(), items_.mode, items_.files, items_.place(), base64_, resume_, stamps_, replaced_signers()});
  }

  SigningKeySources keys() const {
    SigningKeySources keys = keys_;
    keys.options.self_check = !tuning().no_self_check;
    return keys;
  }

  SignBundle bundle_job() const {
    return {.keys = keys(),
            .mode = items_.mode,
            .files = items_.files,
            .sums = sums_,
            .stamps = stamps_,
            .bundle = items_.bundle.value_or(""),
            .add = add_,
            .earlier_signers = earlier_,
            .predicate_type = predicate_type_,
            .predicate = predicate_,
            .meta = distinct_pairs(meta_),
            .digest = digest_,
            .created = add_ ? std::nullopt : source_date_epoch(),
            .expires = expires_};
  }

  SealLog seal_job() const {
    SealLog job = sealing_.job(items_);
    job.keys = keys();
    job.earlier_signers = earlier_;
    job.earlier_signers.requirements.quorum = Requirements::Quorum::Needed;
    job.meta = distinct_pairs(meta_);
    job.digest = digest_;
    job.created = source_date_epoch();
    return job;
  }

  SigningKeySources keys_;
  ItemOptions items_;
  bool base64_ = false;
  bool resume_ = false;
  bool resign_ = false;
  StampService stamps_;

  Words meta_, sums_;
  OptionalText predicate_type_, predicate_;
  const DigestAlgorithm* digest_ = nullptr;
  std::optional<When> expires_;
  bool add_ = false;

  Trust earlier_;
  SealingOptions sealing_;
};

}  // namespace

std::unique_ptr<Request> sign_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<SignRequest>(options, catalogue);
}

}  // namespace pqsign
