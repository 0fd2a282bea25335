#include "engine/jobs/bundles/verify_bundle.h"
#include "engine/jobs/bundles/verify_sums.h"
#include "engine/jobs/files/file_list.h"
#include "engine/jobs/files/verify_files.h"
#include "engine/jobs/files/verify_text.h"
#include "engine/jobs/requests/item_options.h"
#include "engine/jobs/requests/request.h"
#include "engine/jobs/requests/seal_options.h"
#include "engine/jobs/requests/trust_options.h"
#include "engine/jobs/seals/proofs.h"
#include "engine/jobs/seals/verify_seal.h"
#include "engine/jobs/streams/verify_stream.h"
#include "formats/envelopes/bundle_format.h"

namespace pqsign {
namespace {

class VerifyRequest final : public Request {
 public:
  VerifyRequest(Options& options, const Catalogue& catalogue) : Request(options, catalogue) {
    describe_trust(options, trust_);
    options.flag("--keys-from-records", trust_.own_keys, "Use each record's key; trusts no signer")
        .needs("--jsonl")
        .excludes({"--public-key", "--trust", "--require-key"});
    describe_certified_signers(options, trust_);
    items_.describe_inputs(options);
    describe_places(options);
    describe_lists(options);
    audit_.describe(options, items_);
    items_.describe_mode(options, catalogue.envelopes, ItemOptions::Purpose::Verifying);
    describe_results();
    options.also_check([this] { check_inputs(); });
    options.also_check([this] { check_format(); });
  }

  Wording wording() const override {
    const char* noun = proof_ ? "line" : items_.seal_dir ? "log" : items_.noun();
    return {.done = "verified", .noun = noun, .nothing = "there is nothing to verify"};
  }

 private:
  void describe_places(Options& options) {
    options.group("Signatures (default: FILE.sig, or within each record)");
    items_.describe_places(options, {"-s,--signature", "FILE", "The signature of one file, or of --sums"});
    options.text({"--sums", "FILE", "A checksum list, signed in FILE.sig"}, sums_)
        .excludes({"--signature-dir", "--signatures", "--bundle", "--jsonl", "--lines", "--shard",
                   "--context-from-records", "--seal-dir"});
    options.text({"-o,--output", "FILE", "Write the text that a clear signature signs"}, text_).needs("--clear");
    options.text({"--proof", "FILE", "One line of a sealed log, from 'pqsign prove'"}, proof_)
        .excludes({"FILE", "--batch", "--tree", "--jsonl", "--lines", "--shard", "--signature", "--signature-dir",
                   "--signatures", "--bundle", "--sums", "--seal-dir"});
  }

  void describe_lists(Options& options) {
    options.group("Bundles, checksum lists and seals");
    options.text({"--predicate-type", "URI", "Accept this attestation, and not a release"}, predicate_type_)
        .needs("--bundle");
    options.flag("--ignore-missing", allowances_.missing, "Listed files may be absent")
        .needs_one_of({"--bundle", "--sums", "--seal-dir"});
    options.flag("--allow-extra", allowances_.extra, "Files may be unlisted, or lines unsealed")
        .needs_one_of({"--bundle", "--sums", "--seal", "--seal-dir"});
  }

  void check_inputs() const {
    const Words& names = items_.files.names;
    const bool release = items_.bundle || sums_;
    const bool has_signers = !trust_.keys.empty() || trust_.file || trust_.allowed_signers;
    if (!has_signers && !trust_.own_keys && trust_.chains.authorities.empty()) {
      throw RequestError("there is no public key", "give {-p} NAME.pub, or {--trust} FILE");
    }
    if (!items_.has_files() && !items_.has_stream() && !release && !proof_) {
      throw RequestError("there is no input",
                         items_.seal_dir
                             ? "name the logs, the rotated ones too"
                             : "give files, {--batch}, {--tree}, {--jsonl}, {--lines}, {--bundle} or {--sums}");
    }
    if (items_.files.tree && !names.empty() && !release) options().refuse("{--tree} excludes other files");
    if (items_.single && !sums_ && names.size() != 1) {
      options().refuse("{-s} gives the signature of one file", "{--signatures} FILE holds those of many");
    }
    const bool holds_own = items_.mode.clear || items_.signs_within(catalogue().envelopes);
    if (items_.mode.clear && (release || items_.single))
      options().refuse("{--clear} excludes {--sums} and {-s}", "{--sums} finds a clear signature by itself");
    if (holds_own && (release || items_.single || items_.signature_dir)) {
      options().refuse("these files hold their own signatures, so there is no {--sums}, {-s} or {--signature-dir}",
                       "give the signed files themselves");
    }
    if (items_.names_standard_input() && !items_.seal_dir &&
        (names.size() > 1 || release || (!items_.single && !items_.signatures && !holds_own))) {
      throw RequestError("standard input has no name, so it is verified alone", "give just '-', and {-s} SIGNATURE");
    }
    const bool may_be_clear = find_envelope(catalogue().envelopes, items_.mode.format, Subject::ClearText) != nullptr;
    if (sums_ == "-" && !items_.single && !may_be_clear)
      options().refuse("a checksum list on standard input needs {-s} SIGNATURE");
  }

  void check_format() const {
    const Subject subject = proof_ ? Subject::Seal : items_.subject();
    const Envelope& envelope =
        items_.checked_envelope(options(), catalogue().envelopes, subject, ItemOptions::Purpose::Verifying);
    if (subject == Subject::Lines && envelope.is_bare && !items_.signatures) {
      options().refuse("{--lines} needs {--signatures} or {--seal}",
                       "lines that hold their own signatures need their format, as in {--format} jws {--lines} FILE");
    }
    if (!trust_.chains.authorities.empty() && !envelope.holds_certificates) {
      options().refuse(fmt::format("{} holds no certificate for {{--ca}}", envelope.noun), "{--format} cms does");
    }
    check_attainable(options(), trust_.requirements, envelope);
    if (predicate_type_) envelope.bundles({catalogue(), items_.mode})->check_predicate_type(*predicate_type_);
  }

  bool writes_standard_output() const override { return text_ == "-"; }

  Outcome run_job(Session& session, const JobSettings& settings) const override {
    const auto run = [&](const auto& job) { return pqsign::run(session, settings, job); };
    const Mode& mode = items_.mode;
    if (proof_) return run(VerifyProof{trust_, mode, *proof_});
    if (items_.seal_dir) return run(audit_.job(items_, trust_, allowances_));
    if (items_.seal) return run(VerifySeal{trust_, mode, {items_.stream(), *items_.seal}, allowances_.extra});
    if (items_.has_stream()) return run(VerifyStream{trust_, mode, items_.stream(), items_.signatures});
    if (items_.bundle)
      return run(VerifyBundle{trust_, mode, items_.files, allowances_, *items_.bundle, predicate_type_});
    if (sums_) return run(VerifySums{trust_, mode, items_.files, allowances_, *sums_, items_.single});
    if (mode.clear)
      return run(VerifyText{trust_, mode, find_from_either(items_.files.names.front(), items_.files.root), text_});
    const bool within = items_.signs_within(catalogue().envelopes);
    return run(VerifyFiles{trust_, mode, items_.files,
                           within ? SignaturePlace{SignaturePlace::Kind::Within} : items_.place()});
  }

  Trust trust_;
  ItemOptions items_;
  OptionalText sums_, proof_, predicate_type_, text_;
  Allowances allowances_;
  AuditOptions audit_;
};

}  // namespace

std::unique_ptr<Request> verify_request(Options& options, const Catalogue& catalogue) {
  return std::make_unique<VerifyRequest>(options, catalogue);
}

}  // namespace pqsign
