// The definitions of the commands and their options. Help and completions are derived from them.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/file.h"
#include "cli/log.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/schemes/table.h"

namespace pqsign {
namespace {

using Words = std::vector<std::string>;

// A line for each option, short enough for 80 columns. The manual has the rules between options.
class Help final : public CLI::Formatter {
 public:
  Help() { column_width(28); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_size() == 0 ? "" : " " + placeholder(*option);
  }

  static std::string placeholder(const CLI::Option& option) {
    return option.get_type_name().substr(0, option.get_type_name().find(':'));
  }
};

template <class Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

Shard parse_shard(std::string_view text) {
  Shard shard;
  const size_t slash = text.find('/');
  if (slash != std::string_view::npos && parse_number(text.substr(0, slash), shard.part) &&
      parse_number(text.substr(slash + 1), shard.parts) && shard.part < shard.parts) {
    return shard;
  }
  throw CLI::ValidationError("--shard", "it takes K/N, where K counts from 0 and is below N");
}

class CommandLine {
 public:
  explicit CommandLine(std::string_view first_argument) {
    app_.formatter(std::make_shared<Help>());
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", version(), "Show the version and the back ends built in");
    app_.require_subcommand(0, 1);
    app_.footer(
        "Example:\n  pqsign keygen -o release\n  pqsign sign -k release.key app.tgz\n"
        "  pqsign verify -p release.pub app.tgz\n\n'pqsign COMMAND --help' lists a command's options. See also "
        "pqsign(1).");
    add_verbosity(app_);
    define_commands(first_argument);
    for (const auto& [command, action] : actions_) {
      // A script may pass its tuning options to every command. Where they change nothing, help leaves them out.
      if (command->get_option_no_throw("--threads") != nullptr) continue;
      command_ = command;
      group("");
      add_tuning(job_.devices);
    }
  }

  ExitStatus run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& success) {
      std::ostringstream text;
      app_.exit(success, text, text);
      print(text.str());
      return Success;
    } catch (const CLI::ParseError& error) {
      throw RequestError(error.what(), help_hint());
    }
    if (!actions_.contains(chosen())) throw RequestError("there is no command", help_hint());
    log::set_verbosity(quiet_ ? log::Verbosity::Quiet : verbose_ ? log::Verbosity::Verbose : log::Verbosity::Normal);
    return actions_.at(chosen())();
  }

 private:
  // Defining them all takes a tenth of a small job's time, so the two that scripts run in loops are defined alone.
  void define_commands(std::string_view first_argument) {
    if (first_argument == "sign") return define_sign();
    if (first_argument == "verify") return define_verify();
    define_keygen();
    define_sign();
    define_verify();
    define_kem();
    define_bench();
    define_small_commands();
  }

  // The innermost command that was named.
  CLI::App* chosen() {
    CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
    return command;
  }

  static std::string full_name(const CLI::App& command) {
    return command.get_parent() == nullptr ? command.get_name()
                                           : full_name(*command.get_parent()) + " " + command.get_name();
  }

  std::string help_hint() { return fmt::format("see '{} --help'", full_name(*chosen())); }

  static std::string version() {
    std::string text = "pqsign " PQSIGN_VERSION "\nback ends:";
    for (const cpu::Path& path : cpu::paths()) text += " " + std::string(path.name);
    return text + (cuda::built_in() ? " cuda" : "");
  }

  void begin_command(const char* name, const char* description, const char* example, std::function<ExitStatus()> action,
                     CLI::App* parent = nullptr) {
    command_ = (parent != nullptr ? *parent : app_).add_subcommand(name, description);
    command_->group("Commands")->footer(std::string("Example:\n  ") + example);
    if (action) actions_[command_] = std::move(action);
    add_verbosity(*command_);
    group("Options");
  }

  void add_verbosity(CLI::App& app) {
    app.add_flag("-q,--quiet", quiet_, "Log errors only");
    app.add_flag("-v,--verbose", verbose_, "Log keys, devices and timings too");
  }

  void group(const char* name) { command_->option_defaults()->group(name); }

  CLI::Option* flag(const char* names, bool& value, const char* description) {
    return command_->add_flag(names, value, description)->disable_flag_override();
  }

  // An empty value is what an unset shell variable leaves, so it is never taken to mean "none".
  template <class Value>
  CLI::Option* option(const char* names, Value& value, const char* placeholder, const char* description) {
    CLI::Option* added = command_->add_option(names, value, description)->type_name(placeholder);
    if (std::is_same_v<Value, Words> && added->nonpositional()) added->allow_extra_args(false);
    return added->check([](const std::string& text) { return text.empty() ? "its value is empty" : ""; });
  }

  template <class Number>
  CLI::Option* number(const char* names, Number& value, Number most, const char* description) {
    const auto parse = [names, &value, most](const std::string& text) {
      if (parse_number(text, value) && value > 0 && value <= most) return;
      throw CLI::ValidationError(names, fmt::format("it takes a number above 0 and up to {}, not '{}'", most, text));
    };
    return command_->add_option_function<std::string>(names, parse, description)->type_name("N");
  }

  CLI::Option* one_of(CLI::Option* added, const Words& words) {
    choices_[added] = words;
    return added->transform(CLI::IsMember(words, CLI::ignore_case));
  }

  static void exclusive(const std::vector<CLI::Option*>& options) {
    for (size_t i = 1; i < options.size(); ++i) {
      for (size_t j = 0; j < i; ++j) options[i]->excludes(options[j]);
    }
  }

  void add_algorithm(CLI::Option* added) {
    Words names;
    for (const Algorithm* algorithm : builtin_algorithms()) names.emplace_back(algorithm->name);
    one_of(added, names);
  }

  void add_devices(DeviceOptions& devices) {
    if (const char* usual = std::getenv("PQSIGN_DEVICE"); usual != nullptr && *usual != '\0') devices.names = usual;
    group("Tuning");
    CLI::Option* device = option("--device", devices.names, "LIST", "auto, or of cpu, cpu:PATH, cuda, cuda:N");
    choices_[device] = {"auto", "cpu", "cuda"};
    add_tuning(devices);
  }

  void add_tuning(DeviceOptions& devices) {
    number("--threads", devices.threads, 1024U, "Threads (default: the usable cores)");
    number("--streams", devices.streams, 64U, "Batches in flight on each GPU");
    number("--batch-size", devices.batch_size, size_t{1} << 20, "Items in a batch");
    flag("--no-self-check", no_self_check_, "Do not verify each signature as it is made");
  }

  void add_private_keys(KeyOptions& keys) {
    option("-k,--key", keys.sources, "KEY", "Private key: file, directory, env:NAME or fd:N")->required();
    add_passphrase(keys.passphrase);
  }

  void add_passphrase(OptionalText& source) { option("--passphrase", source, "FROM", "env:NAME, file:PATH or fd:N"); }

  // The options that sign and verify share.
  void add_inputs() {
    group("Input");
    CLI::Option* files = option("FILE", job_.files, "FILE", "Files; - is standard input");
    CLI::Option* batch = option("--batch", job_.batch, "FILE", "Paths, checksums or JSON Lines that list files");
    one_of(option("--manifest-format", manifest_format_, "FORM", "paths, nul, sums or jsonl"),
           {"paths", "nul", "sums", "jsonl"})
        ->needs(batch)
        ->each([this](const std::string& name) {
          job_.manifest_format = name == "paths"  ? ManifestFormat::Paths
                                 : name == "nul"  ? ManifestFormat::Nul
                                 : name == "sums" ? ManifestFormat::Sums
                                                  : ManifestFormat::Jsonl;
        });
    CLI::Option* tree = option("--tree", job_.tree, "DIR", "Every file below DIR");
    option("--exclude", job_.excludes, "GLOB", "Leave these out of the tree")->needs(tree);
    option("-C,--root", job_.root, "DIR", "Where relative paths and stored names start");
    CLI::Option* jsonl = option("--jsonl", job_.jsonl, "FILE", "Records with a message, one a line");
    CLI::Option* lines = option("--lines", job_.lines, "FILE", "Each line's own bytes");
    command_
        ->add_option_function<std::string>(
            "--shard", [this](const std::string& text) { job_.shard = parse_shard(text); },
            "Only the items whose index is K modulo N")
        ->type_name("K/N");
    exclusive({files, batch, jsonl, lines});
    exclusive({tree, batch, jsonl, lines});

    group("What is signed");
    CLI::Option* context = command_
                               ->add_option_function<std::string>(
                                   "--context", [this](const std::string& text) { job_.context = text; },
                                   "Bind the signatures to TEXT (up to 255 bytes)")
                               ->type_name("TEXT");
    CLI::Option* own = flag("--context-from-records", job_.context_from_records, "Let each record choose its context");
    CLI::Option* prehash = one_of(option("--prehash", job_.prehash, "HASH", "sha256, sha384, sha512 or shake256"),
                                  {"sha256", "sha384", "sha512", "shake256"});
    flag("--external-mu", job_.external_mu, "Accept mu_base64 in records")
        ->needs(jsonl)
        ->excludes(context, own, prehash);
  }

  void add_signature_places(CLI::Option* single) {
    CLI::Option* directory = option("--signature-dir", job_.signature_dir, "DIR", "FILE.sig in a mirror below DIR");
    CLI::Option* list = option("--signatures", job_.signatures, "FILE", "All signatures in one JSON Lines file");
    CLI::Option* bundle = option("--bundle", job_.bundle, "FILE", "One signed envelope for all the files");
    exclusive({single, directory, list, bundle});
    directory->excludes("--jsonl", "--lines");
    bundle->excludes("--jsonl", "--lines", "--shard", "--context-from-records");
  }

  void add_results() {
    group("Results");
    flag("--json", job_.json, "Print a JSON record for each item");
    add_report();
    add_devices(job_.devices);
  }

  void add_report() { option("--report", job_.report, "FILE", "Write a throughput report: JSON, or .md"); }

  void add_kem_results() {
    option("-o,--output", job_.output, "FILE", "Write the records here, with mode 0600");
    add_report();
    add_devices(job_.devices);
  }

  void define_keygen() {
    begin_command("keygen", "Make a key pair", "pqsign keygen -o release", [this] { return keygen(keygen_); });
    option("-o,--output", keygen_.name, "NAME", "Write NAME.key and NAME.pub")->required();
    add_algorithm(option("--alg", keygen_.alg, "ALG",
                         "ml-dsa-65 (the default), -44, -87; falcon-512,\n-1024; ml-kem-512, -768, -1024; or ed25519"));
    number("--count", keygen_.count, size_t{1} << 30, "Put N keys into the two files");
    add_passphrase(keygen_.passphrase);
    add_devices(keygen_.devices);
  }

  void define_sign() {
    begin_command("sign", "Sign files or records", "pqsign sign -k release.key --tree dist --bundle dist.dsse.json",
                  [this] {
                    job_.no_self_check = no_self_check_;
                    return sign(job_);
                  });
    add_private_keys(job_.keys);
    option("--expect-key", job_.expect_key, "KEY", "Stop unless this is the key's public half");
    add_inputs();
    flag("--deterministic", job_.deterministic, "Use no fresh randomness");
    group("Signatures (default: FILE.sig, or standard output for streams)");
    add_signature_places(option("-o,--output", job_.output, "FILE", "The signature of one file, or a stream's output"));
    flag("--base64", job_.base64, "Write .sig files as text")
        ->excludes("--bundle", "--signatures", "--jsonl", "--lines");
    flag("--resume", job_.resume, "Keep the .sig files that verify")
        ->excludes("--bundle", "--signatures", "--jsonl", "--lines");
    flag("--force", job_.force, "Replace a signature or bundle that is not ours");
    group("Bundles");
    option("--meta", job_.meta, "KEY=VALUE", "Sign this pair too")->needs("--bundle");
    one_of(option("--digest", job_.digest, "HASH", "sha256, sha384 or sha512"), {"sha256", "sha384", "sha512"})
        ->needs("--bundle");
    flag("--add", job_.add, "Check the files, then co-sign the bundle")
        ->needs("--bundle")
        ->excludes("--meta", "--digest");
    add_results();
  }

  void define_verify() {
    begin_command("verify", "Verify files or records",
                  "pqsign verify -p release.pub --tree dist --bundle dist.dsse.json", [this] { return verify(job_); });
    option("-p,--public-key", job_.keys.sources, "KEY", "Trusted key: file, directory, env:NAME or fd:N");
    CLI::Option* own_keys =
        flag("--keys-from-records", job_.keys_from_records, "Use each record's key; trusts no signer");
    add_inputs();
    own_keys->needs("--jsonl")->excludes("--public-key");
    group("Signatures (default: FILE.sig, or within each record)");
    add_signature_places(option("-s,--signature", job_.output, "FILE", "The signature of one file, or of --sums"));
    option("--sums", job_.sums, "FILE", "A checksum list, signed in FILE.sig")
        ->excludes("--signature-dir", "--signatures", "--bundle", "--jsonl", "--lines", "--shard",
                   "--context-from-records");
    group("Bundles and checksum lists");
    number("--threshold", job_.threshold, 65535U, "How many trusted keys must have signed")->needs("--bundle");
    option("--require-key", job_.required_keys, "KEY", "This trusted key must have signed")->needs("--bundle");
    option("--require", job_.meta, "KEY=VALUE", "The bundle must hold this pair")->needs("--bundle");
    flag("--ignore-missing", job_.ignore_missing, "Listed files may be absent");
    flag("--allow-extra", job_.allow_extra, "Files may be unlisted");
    add_results();
  }

  void define_kem() {
    begin_command("kem", "Encapsulate or decapsulate shared secrets", "pqsign kem encaps -p peer.pub", nullptr);
    CLI::App* kem = command_;

    begin_command(
        "encaps", "Make secrets, and their ciphertexts for a public key",
        "pqsign kem encaps -p peer.pub --count 1000 -o sent.jsonl", [this] { return encapsulate(job_); }, kem);
    option("-p,--public-key", job_.keys.sources, "KEY", "Public key: file, directory, env:NAME or fd:N")->required();
    number("--count", job_.count, size_t{1} << 40, "Secrets for each key (default: 1)");
    add_kem_results();

    begin_command(
        "decaps", "Recover the secrets of ciphertexts", "pqsign kem decaps -k peer.key --jsonl received.jsonl",
        [this] { return decapsulate(job_); }, kem);
    add_private_keys(job_.keys);
    option("--jsonl", job_.jsonl, "FILE", "Records with a ciphertext, one a line")->required();
    add_kem_results();
  }

  void define_bench() {
    begin_command("bench", "Time the back ends", "pqsign bench --alg ml-dsa-65 --op sign", [this] {
      bench_.no_self_check = no_self_check_;
      return bench(bench_);
    });
    add_algorithm(option("--alg", bench_.alg, "ALG", "One algorithm (default: all)"));
    one_of(option("--op", bench_.op, "OP", "keygen, sign, verify, encaps or decaps"),
           {"keygen", "sign", "verify", "encaps", "decaps"});
    one_of(option("--keys", bench_.keys, "HOW", "one (the default), or many: one for each item"), {"one", "many"});
    number("--seconds", bench_.seconds, 3600.0, "For each measure (default: 1)");
    flag("--json", bench_.json, "Print a JSON record for each measure");
    option("--svg", bench_.svg, "FILE", "Sweep batch sizes and streams, and draw them");
    add_devices(bench_.devices);
  }

  void define_small_commands() {
    begin_command("pubkey", "Print the public half of a key", "pqsign pubkey -k release.key",
                  [this] { return pubkey(job_.keys); });
    add_private_keys(job_.keys);

    begin_command("inspect", "Describe a key, signature or bundle", "pqsign inspect release.pub",
                  [this] { return inspect(operand_, job_.keys.passphrase, job_.json); });
    option("FILE", operand_, "FILE", "A file, -, env:NAME or fd:N")->required();
    add_passphrase(job_.keys.passphrase);
    flag("--json", job_.json, "Print JSON");

    begin_command("devices", "List the devices here", "pqsign devices", [this] { return list_devices(job_.json); });
    flag("--json", job_.json, "Print a JSON record for each device");

    begin_command("selftest", "Run the known-answer tests", "pqsign selftest",
                  [this] { return selftest(job_.devices); });
    add_devices(job_.devices);

    begin_command("completions", "Print a shell's completion script", "pqsign completions bash", [this] {
      print(completion_script(operand_, outline(app_)));
      return Success;
    });
    one_of(option("SHELL", operand_, "SHELL", "bash, zsh or fish"), {"bash", "zsh", "fish"})->required();
  }

  std::vector<CommandOutline> outline(const CLI::App& parent) {
    using Value = OptionOutline::Value;
    std::vector<CommandOutline> commands;
    for (const CLI::App* command : parent.get_subcommands(nullptr)) {
      commands.push_back({command->get_name(), command->get_description(), {}, outline(*command)});
      for (const CLI::Option* each : command->get_options()) {
        if (each->get_group().empty()) continue;
        const std::string kind = Help::placeholder(*each);
        OptionOutline described{{}, each->get_description(), Value::Other, choices_[each]};
        if (kind == "FILE" || kind == "KEY" || kind == "NAME") described.value = Value::File;
        if (kind == "DIR") described.value = Value::Directory;
        if (each->get_type_size() == 0 || each->get_expected_max() == 0) described.value = Value::None;
        for (const std::string& name : each->get_snames()) described.names.push_back("-" + name);
        for (const std::string& name : each->get_lnames()) described.names.push_back("--" + name);
        commands.back().options.push_back(described);
      }
    }
    return commands;
  }

  CLI::App app_{"Sign and verify files and records in batches, with post-quantum signatures.", "pqsign"};
  CLI::App* command_ = nullptr;  // the one being defined
  std::map<CLI::App*, std::function<ExitStatus()>> actions_;
  std::map<const CLI::Option*, Words> choices_;
  bool quiet_ = false;
  bool verbose_ = false;
  bool no_self_check_ = false;
  std::string operand_;
  std::string manifest_format_;
  JobOptions job_;
  KeygenOptions keygen_;
  BenchOptions bench_;
};

}  // namespace

ExitStatus run_command_line(int argc, const char* const* argv) {
  for (const std::string_view argument : std::span(argv, argc)) {
    // The parser would repeat it in its complaint, and so put it into the log of a CI job.
    if (argument.find("-----BEGIN") == std::string_view::npos) continue;
    throw RequestError("a key's own text was given on the command line", "put it in a variable, and give env:NAME");
  }
  return CommandLine(argc > 1 ? argv[1] : "").run(argc, argv);
}

}  // namespace pqsign
