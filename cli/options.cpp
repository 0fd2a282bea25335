#include "cli/options.h"

#include <algorithm>

#include "engine/keys/policy.h"
#include "engine/schemes/table.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

Shard parse_shard(std::string_view text) {
  Shard shard;
  const size_t slash = text.find('/');
  if (slash != npos && Command::parse_number(text.substr(0, slash), shard.part) &&
      Command::parse_number(text.substr(slash + 1), shard.parts) && shard.part < shard.parts) {
    return shard;
  }
  throw RequestError("it takes K/N, where K counts from 0 and is below N");
}

void add_inputs(Command command, ItemOptions& options) {
  FileSelection& files = options.files;
  command.group("Input");
  command.list({"FILE", "FILE", "Files; - is standard input"}, files.names);
  command.text({"--batch", "FILE", "Paths, checksums or JSON Lines that list files"}, files.manifest);
  const auto take_format = [&files](const std::string& name) {
    files.manifest_format = name == "paths"  ? ManifestFormat::Paths
                            : name == "nul"  ? ManifestFormat::Nul
                            : name == "sums" ? ManifestFormat::Sums
                                             : ManifestFormat::Jsonl;
  };
  command.value({"--manifest-format", "FORM", "paths, nul, sums or jsonl"}, take_format)
      .one_of({"paths", "nul", "sums", "jsonl"})
      .needs("--batch");
  command.text({"--tree", "DIR", "Every file below DIR"}, files.tree);
  command.list({"--exclude", "GLOB", "Leave these out of the tree"}, files.excludes).takes_glob().needs("--tree");
  command.flag("--follow-links", files.follow_links, "Follow links that lead outside the tree");
  command.text({"-C,--root", "DIR", "Where relative paths and stored names start"}, files.root);
  command.text({"--jsonl", "FILE", "Records with a message, one a line"}, options.jsonl);
  command.text({"--lines", "FILE", "Each line's own bytes"}, options.lines);
  command.value({"--shard", "K/N", "Only the items whose index is K modulo N"},
                [&files](const std::string& text) { files.shard = parse_shard(text); });
  command.at_most_one_of({"FILE", "--batch", "--jsonl", "--lines"});
  command.at_most_one_of({"--tree", "--batch", "--jsonl", "--lines"});
}

void add_mode(Command command, Mode& mode) {
  command.group("What is signed");
  add_choice(command, {"--format", "FORM", "raw (the default), cms, ssh or jws"}, {"raw", "cms", "ssh", "jws"},
             mode.format.kind);
  command.text({"--namespace", "NAME", "Of an ssh signature (default: file)"}, mode.format.ssh_namespace);
  command.text({"--context", "TEXT", "Bind the signatures to TEXT (up to 255 bytes)"}, mode.context).may_be_empty();
  command.flag("--context-from-records", mode.context_from_records, "Let each record choose its context");
  add_digest(command, {"--prehash", "HASH", "sha256, sha384, sha512 or shake256"}, mode.prehash)
      .one_of({"sha256", "sha384", "sha512", "shake256"});
  command.flag("--external-mu", mode.external_mu, "Accept mu_base64 in records")
      .needs("--jsonl")
      .excludes({"--context", "--context-from-records", "--prehash"});
}

}  // namespace

void Tuning::add_to(Command command) {
  if (const char* usual = std::getenv("PQSIGN_DEVICE"); usual != nullptr && *usual != '\0') devices.names = usual;
  command.group("Tuning");
  command.text({"--device", "LIST", "auto, or of cpu, cpu:PATH, cuda, cuda:N"}, devices.names)
      .suggests({"auto", "cpu", "cuda"});
  add_all_but_device(command);
}

void Tuning::add_all_but_device(Command command) {
  command.number("--threads", devices.threads, 1024U, "Threads (default: the usable cores)");
  command.number("--streams", devices.streams, 64U, "Batches in flight on each GPU");
  command.number("--batch-size", devices.batch_size, size_t{1} << 20, "Items in a batch");
  command.flag("--no-self-check", no_self_check, "Do not verify each signature as it is made");
}

void ResultOptions::add_json(Command command) {
  command.group("Results");
  command.flag("--json", json, "Print a JSON record for each item");
}

void ResultOptions::add_to(Command command) {
  command.text({"--report", "FILE", "Write a throughput report: JSON, or .md"}, report);
  add_force(command, force);
  tuning.add_to(command);
}

JobSettings ResultOptions::settings(const OptionalText& output, JobSettings::Results without_json) const {
  if (std::ranges::count(std::array{output == "-", json, report == "-"}, true) > 1) {
    throw RequestError("two outputs cannot share standard output", "send one of them to a file");
  }
  return {tuning.devices, json ? JobSettings::Results::Json : without_json, report, force};
}

void ItemOptions::add_to(Command command) {
  add_inputs(command, *this);
  add_mode(command, mode);
}

void ItemOptions::add_places(Command command, const OptionText& single_text) {
  command.text(single_text, single);
  command.text({"--signature-dir", "DIR", "FILE.sig in a mirror below DIR"}, signature_dir)
      .excludes({"--jsonl", "--lines"});
  command.text({"--signatures", "FILE", "All signatures in one JSON Lines file"}, signatures);
  command.text({"--bundle", "FILE", "One signed envelope for all the files"}, bundle)
      .excludes({"--jsonl", "--lines", "--shard", "--context-from-records"});
  command.text({"--seal", "FILE", "Signed checkpoints of a growing log"}, seal).needs("--lines").excludes({"--shard"});
  command.at_most_one_of(
      {std::strchr(single_text.names, ',') + 1, "--signature-dir", "--signatures", "--bundle", "--seal"});
}

void ItemOptions::check() const {
  const auto needs_format = [&](bool given, const std::string& option, Format::Kind kind, const char* name) {
    if (given && mode.format.kind != kind) throw RequestError(option + " needs --format " + name);
  };
  needs_format(mode.format.certificate.has_value(), "--cert", Format::Kind::Cms, "cms");
  needs_format(mode.format.ssh_namespace.has_value(), "--namespace", Format::Kind::Ssh, "ssh");
  needs_format(!mode.format.jws_header.empty(), "--header", Format::Kind::Jws, "jws");
  if (mode.context_from_records && !jsonl && !files.manifest) {
    throw RequestError("--context-from-records needs records: give --jsonl or --batch");
  }
}

bool ItemOptions::names_standard_input() const { return std::ranges::count(files.names, "-") > 0; }

StreamSelection ItemOptions::stream() const {
  using Content = StreamSelection::Content;
  return {jsonl ? Content::Records : Content::Lines, jsonl.value_or(lines.value_or("")), files.root, files.shard};
}

SignaturePlace ItemOptions::place() const {
  using Kind = SignaturePlace::Kind;
  if (signatures) return {Kind::List, *signatures};
  if (signature_dir) return {Kind::Directory, *signature_dir};
  if (single || names_standard_input()) return {Kind::File, single.value_or("-")};
  return {Kind::Beside};
}

void add_private_keys(Command command, PrivateKeySources& keys) {
  command.list({"-k,--key", "KEY", "Private key: file, directory, env:NAME or fd:N"}, keys.sources).required();
  add_passphrase(command, keys.passphrase);
}

void add_signing_keys(Command command, PrivateKeySources& keys) {
  command.list({"-k,--key", "KEY", "File, directory, env:NAME, fd:N or HELPER:KEY"}, keys.sources).required();
  add_passphrase(command, keys.passphrase);
  command.text({"--pin", "FROM", "The same, for the PIN of a helper's key"}, keys.pin);
  command.number("--key-timeout", keys.timeout_seconds, 604800U, "Seconds to wait for a helper (default: 120)");
}

void add_passphrase(Command command, OptionalText& source) {
  command.text({"--passphrase", "FROM", "env:NAME, file:PATH, fd:N or prompt"}, source);
}

void add_force(Command command, bool& force) {
  command.flag("--force", force, "Let an output replace a file of another kind");
}

Option add_algorithm(Command command, const Algorithm*& algorithm, const char* description) {
  Words names;
  for (const Algorithm* each : builtin_algorithms()) names.emplace_back(each->name);
  const auto take = [&algorithm](const std::string& name) { algorithm = find_algorithm(builtin_algorithms(), name); };
  return command.value({"--alg", "ALG", description}, take).one_of(names);
}

Option add_digest(Command command, const OptionText& text, const DigestAlgorithm*& digest) {
  return command.value(text, [&digest](const std::string& name) { digest = find_digest(name); });
}

Option add_pairs(Command command, const OptionText& text, std::multimap<std::string, std::string>& pairs) {
  return command.value(text, [&pairs](const std::string& pair) { pairs.insert(split_pair(pair)); }).repeatable();
}

const Algorithm& default_algorithm() { return *find_algorithm(builtin_algorithms(), "ml-dsa-65"); }

}  // namespace pqsign
