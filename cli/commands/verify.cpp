#include "engine/jobs/verify.h"

#include "cli/commands/commands.h"
#include "engine/jobs/seals.h"
#include "formats/text/time.h"

namespace pqsign {
namespace {

class VerifyCommand {
 public:
  void define(Command command) {
    command.list({"-p,--public-key", "KEY", "Trusted key: file, directory, env:NAME or fd:N"}, trust_.keys);
    command.list({"--revoked", "KEYS", "These keys or key ids count for nothing"}, trust_.revoked);
    Option own_keys =
        command.flag("--keys-from-records", keys_from_records_, "Use each record's key; trusts no signer");
    items_.add_to(command);
    own_keys.needs("--jsonl").excludes({"--public-key"});

    command.group("Signatures (default: FILE.sig, or within each record)");
    items_.add_places(command, {"-s,--signature", "FILE", "The signature of one file, or of --sums"});
    command.text({"--sums", "FILE", "A checksum list, signed in FILE.sig"}, sums_)
        .excludes(
            {"--signature-dir", "--signatures", "--bundle", "--jsonl", "--lines", "--shard", "--context-from-records"});
    command.text({"--proof", "FILE", "One line of a sealed log, from 'pqsign prove'"}, proof_)
        .excludes({"FILE", "--batch", "--tree", "--jsonl", "--lines", "--shard", "--signature", "--signature-dir",
                   "--signatures", "--bundle", "--sums"});

    command.group("Bundles, checksum lists and seals");
    const Words with_policy = {"--bundle", "--seal", "--proof"};
    command.number("--threshold", requirements_.threshold, 65535U, "How many trusted keys must have signed")
        .needs_one_of(with_policy);
    command.list({"--require-key", "KEY", "This trusted key must have signed"}, requirements_.keys)
        .needs_one_of(with_policy);
    add_pairs(command, {"--require", "KEY=VALUE", "This pair must have been signed"}, requirements_.values)
        .needs_one_of(with_policy);
    command
        .value({"--at", "WHEN", "Judge the bundle's expiry at this time"},
               [this](const std::string& text) { requirements_.time = When::parse(text).from(std::time(nullptr)); })
        .needs("--bundle");
    command.text({"--predicate-type", "URI", "Accept this attestation, and not a release"}, predicate_type_)
        .needs("--bundle")
        .excludes({"--require", "--at"});
    command.flag("--ignore-missing", allowances_.missing, "Listed files may be absent")
        .needs_one_of({"--bundle", "--sums"});
    command.flag("--allow-extra", allowances_.extra, "Files may be unlisted, or lines unsealed")
        .needs_one_of({"--bundle", "--sums", "--seal"});

    results_.add_json(command);
    results_.add_to(command);
  }

  int run() const {
    check();
    const char* noun = proof_ ? "line" : items_.noun();
    Console console(noun, Console::Failures::AreResults);
    return summarise(run_job(console.environment(), results_.settings(std::nullopt, JobSettings::Results::Failures)),
                     {"verified", noun, "signature", "there is nothing to verify"});
  }

 private:
  // What the definitions cannot express.
  void check() const {
    const Words& names = items_.files.names;
    const bool release = items_.bundle || sums_;
    if (trust_.keys.empty() && !keys_from_records_) throw RequestError("there is no public key", "give -p NAME.pub");
    if (!items_.has_files() && !items_.has_stream() && !release && !proof_) {
      throw RequestError("there is no input", "give FILE..., --batch, --tree, --jsonl, --lines, --bundle or --sums");
    }
    if (items_.files.tree && !names.empty() && !release) throw RequestError("--tree excludes FILE...");
    if (items_.single && !sums_ && names.size() != 1) {
      throw RequestError("-s gives the signature of one file", "--signatures FILE holds those of many");
    }
    if (items_.names_standard_input() && (names.size() > 1 || release || (!items_.single && !items_.signatures))) {
      throw RequestError("standard input has no name, so it is verified alone", "give just '-', and -s SIGNATURE");
    }
    if (sums_ == "-" && !items_.single) throw RequestError("a checksum list on standard input needs -s SIGNATURE");
    if (items_.lines && !items_.signatures && !items_.seal && items_.mode.format.kind == Format::Kind::Raw) {
      throw RequestError("--lines needs --signatures or --seal", "tokens are for {--format} jws {--lines} FILE");
    }
    items_.check();
  }

  Outcome run_job(const Environment& environment, const JobSettings& settings) const {
    const auto run = [&](const auto& request) { return pqsign::run(environment, settings, request); };
    const Mode& mode = items_.mode;
    if (proof_) return run(VerifyProof{trust_, requirements_, mode, *proof_});
    if (items_.seal)
      return run(VerifySeal{trust_, requirements_, mode, {items_.stream(), *items_.seal}, allowances_.extra});
    if (items_.has_stream())
      return run(VerifyStream{trust_, keys_from_records_, mode, items_.stream(), items_.signatures});
    if (items_.bundle)
      return run(VerifyBundle{trust_, requirements_, mode, items_.files, allowances_, *items_.bundle, predicate_type_});
    if (sums_) return run(VerifySums{trust_, mode, items_.files, allowances_, *sums_, items_.single});
    return run(VerifyFiles{trust_, mode, items_.files, items_.place()});
  }

  Trust trust_;
  bool keys_from_records_ = false;
  ItemOptions items_;
  OptionalText sums_, proof_, predicate_type_;
  Requirements requirements_;
  Allowances allowances_;
  ResultOptions results_;
};

}  // namespace

void define_verify(Command program) {
  program
      .add_command("verify", "Verify files or records",
                   "pqsign verify -p release.pub --tree dist --bundle dist.dsse.json")
      .is<VerifyCommand>();
}

}  // namespace pqsign
