#include "engine/jobs/requests/item_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/jobs/requests/common_options.h"

namespace pqsign {
namespace {

Shard parse_shard(std::string_view text) {
  Shard shard;
  const size_t slash = text.find('/');
  if (slash != npos && Options::parse_number(text.substr(0, slash), shard.part) &&
      Options::parse_number(text.substr(slash + 1), shard.parts) && shard.part < shard.parts) {
    return shard;
  }
  throw RequestError("it takes K/N, where K counts from 0 and is below N");
}

bool applies(const FormatOption& option, ItemOptions::Purpose purpose) {
  return purpose == ItemOptions::Purpose::Signing || option.use == FormatOption::Use::SigningAndVerifying;
}

void check_format_options(const Options& options, const Mode& mode, Envelopes envelopes, const Envelope& chosen) {
  const auto is_its_own = [&](std::string_view name) {
    return std::ranges::any_of(chosen.options, [&](const FormatOption& own) { return own.name == name; });
  };
  for (const Envelope* envelope : envelopes) {
    for (const FormatOption& option : envelope->options) {
      const std::span<const std::string> values = mode.values_of(option.name);
      if (values.empty()) continue;
      if (!is_its_own(option.name)) {
        options.refuse(fmt::format("{{{}}} needs {{--format}} {}", option.name, envelope->format));
      }
      if (envelope == &chosen && option.check != nullptr) option.check(values);
    }
  }
}

}  // namespace

void describe_shard(Options& options, std::optional<Shard>& shard) {
  options.value({"--shard", "K/N", "Only the items whose index is K modulo N"},
                [&shard](const std::string& text) { shard = parse_shard(text); });
}

void ItemOptions::describe_inputs(Options& options) {
  options.group("Input");
  options.list({"FILE", "FILE", "Files; - is standard input"}, files.names);
  options.text({"--tree", "DIR", "Every file below DIR"}, files.tree);
  options.list({"--exclude", "GLOB", "Leave these out of the tree"}, files.excludes).takes_glob().needs("--tree");
  options.flag("--follow-links", files.follow_links, "Follow links that lead outside the tree");
  options.text({"--batch", "FILE", "Paths, checksums or JSON Lines that list files"}, files.manifest);
  const auto take_format = [this](const std::string& name) {
    files.manifest_format = name == "paths"  ? ManifestFormat::Paths
                            : name == "nul"  ? ManifestFormat::Nul
                            : name == "sums" ? ManifestFormat::Sums
                                             : ManifestFormat::Jsonl;
  };
  options.value({"--manifest-format", "FORM", "paths, nul, sums or jsonl"}, take_format)
      .one_of({"paths", "nul", "sums", "jsonl"})
      .needs("--batch");
  options.text({"--jsonl", "FILE", "Records with a message, one a line"}, jsonl);
  options.text({"--lines", "FILE", "Each line's own bytes"}, lines);
  options.text({"-C,--root", "DIR", "Where relative paths and stored names start"}, files.root);
  describe_shard(options, files.shard);
  options.at_most_one_of({"FILE", "--batch", "--jsonl", "--lines"});
  options.at_most_one_of({"--tree", "--batch", "--jsonl", "--lines"});
}

void ItemOptions::describe_mode(Options& options, Envelopes envelopes, Purpose purpose) {
  options.group("What is signed");
  const Words formats = format_names(envelopes);
  options
      .text({"--format", "FORM", fmt::format("{} (default: {})", fmt::join(formats, ", "), mode.format)}, mode.format)
      .one_of(formats);
  for (const Envelope* envelope : envelopes) {
    for (const FormatOption& own : envelope->options) {
      if (!applies(own, purpose) || options.find(own.name) != nullptr) continue;
      const auto take = [this, &own](const std::string& value) { mode.format_options[own.name].push_back(value); };
      Option& option = options.value({own.name, own.placeholder, own.description}, take);
      if (own.repeatable) option.repeatable();
    }
  }
  options.flag("--clear", mode.clear, "One text, which stays readable within its signature")
      .excludes({"--tree", "--batch", "--jsonl", "--lines", "--shard", "--bundle", "--signature-dir", "--signatures",
                 "--seal-dir"});
  options.text({"--context", "TEXT", "Bind the signatures to TEXT (up to 255 bytes)"}, mode.context).may_be_empty();
  options.flag("--context-from-records", mode.context_from_records, "Let each record choose its context")
      .needs_one_of({"--jsonl", "--batch"});
  describe_digest(options, {"--prehash", "HASH", "sha256, sha384, sha512 or shake256"}, mode.prehash)
      .one_of({"sha256", "sha384", "sha512", "shake256"});
  options.flag("--external-mu", mode.external_mu, "Accept mu_base64 in records")
      .needs("--jsonl")
      .excludes({"--context", "--context-from-records", "--prehash"});
}

void ItemOptions::describe_places(Options& options, const OptionText& single_text) {
  const std::string single_name = options.text(single_text, single).description().name;
  options.text({"--bundle", "FILE", "One signed envelope for all the files"}, bundle)
      .excludes({"--jsonl", "--lines", "--shard", "--context-from-records"});
  options.text({"--signature-dir", "DIR", "FILE.sig in a mirror below DIR"}, signature_dir)
      .excludes({"--jsonl", "--lines"});
  options.text({"--signatures", "FILE", "All signatures in one JSON Lines file"}, signatures);
  options.text({"--seal", "FILE", "Signed checkpoints of a growing log"}, seal).needs("--lines").excludes({"--shard"});
  options.text({"--seal-dir", "DIR", "A seal for each generation of a log that rotates"}, seal_dir)
      .excludes({"--tree", "--batch", "--jsonl", "--shard"});
  options.at_most_one_of({single_name, "--signature-dir", "--signatures", "--bundle"});
  options.at_most_one_of({"--signature-dir", "--signatures", "--bundle", "--seal", "--seal-dir"});
}

const Envelope& ItemOptions::checked_envelope(const Options& options, Envelopes envelopes, Subject subject,
                                              Purpose purpose) const {
  const Envelope& envelope = envelope_for(envelopes, mode.format, subject);
  check_format_options(options, mode, envelopes, envelope);
  for (const FormatOption& option : envelope.options) {
    if (purpose != Purpose::Signing || option.needed_to_sign == nullptr || options.given(option.name)) continue;
    options.refuse(fmt::format("{} needs {{{}}}", envelope.noun, option.name), option.needed_to_sign);
  }
  if (mode.frames() && !envelope.takes_mode) {
    throw RequestError(fmt::format("{} can have no context, pre-hash or external mu", envelope.noun));
  }
  check_mode(mode, {}, envelope.keys_taken());
  if (mode.clear && files.names.size() != 1) options.refuse("{--clear} takes one file");
  if (signatures && !envelope.is_bare) {
    options.refuse(fmt::format("{} cannot lie in a list of {{--signatures}}", envelope.noun));
  }
  return envelope;
}

Subject ItemOptions::subject() const {
  if (mode.clear) return Subject::ClearText;
  if (bundle) return Subject::Bundle;
  if (seals()) return Subject::Seal;
  return has_stream() ? stream().subject : Subject::Files;
}

bool ItemOptions::names_standard_input() const { return std::ranges::count(files.names, "-") > 0; }

StreamSelection ItemOptions::stream() const {
  return {jsonl ? Subject::Records : Subject::Lines, jsonl.value_or(lines.value_or("")), files.root, files.shard};
}

SignaturePlace ItemOptions::place() const {
  using Kind = SignaturePlace::Kind;
  if (signatures) return {Kind::List, *signatures};
  if (signature_dir) return {Kind::Directory, *signature_dir};
  if (in_place) return {Kind::Within};
  if (single || mode.clear || names_standard_input()) return {Kind::File, single.value_or("-")};
  return {Kind::Beside};
}

bool ItemOptions::signs_within(Envelopes envelopes) const {
  const Envelope* envelope = find_envelope(envelopes, mode.format, subject());
  return envelope != nullptr && envelope->signs_within();
}

}  // namespace pqsign
