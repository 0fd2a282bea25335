// The options that several commands have. pqsign(1) gives each one's meaning.
#pragma once

#include <map>

#include "cli/parser.h"
#include "engine/jobs/request.h"
#include "engine/keys/key_files.h"

namespace pqsign {

struct Tuning {
  DeviceOptions devices;
  bool no_self_check = false;

  void add_to(Command command);
  void add_all_but_device(Command command);
};

// For the commands that run a job.
struct ResultOptions {
  bool json = false;
  OptionalText report;
  bool force = false;
  Tuning tuning;

  void add_json(Command command);
  void add_to(Command command);

  // Throws a usage error if the job's own output, --json and --report would share standard output.
  JobSettings settings(const OptionalText& output,
                       JobSettings::Results without_json = JobSettings::Results::None) const;
};

// What sign and verify work on, and where its signatures are.
struct ItemOptions {
  FileSelection files;
  OptionalText jsonl, lines;
  Mode mode;
  OptionalText single, signature_dir, signatures, bundle, seal;

  void add_to(Command command);
  void add_places(Command command, const OptionText& single_text);

  // Throws a usage error for what the definitions cannot express.
  void check() const;

  bool has_files() const { return !files.names.empty() || files.manifest || files.tree; }
  bool has_stream() const { return jsonl || lines; }
  bool names_standard_input() const;
  const char* noun() const { return jsonl ? "record" : lines ? "line" : "file"; }

  StreamSelection stream() const;
  SignaturePlace place() const;
};

void add_private_keys(Command command, PrivateKeySources& keys);
void add_signing_keys(Command command, PrivateKeySources& keys);  // which helpers may hold
void add_passphrase(Command command, OptionalText& source);
void add_force(Command command, bool& force);
Option add_algorithm(Command command, const Algorithm*& algorithm, const char* description);
Option add_digest(Command command, const OptionText& text, const DigestAlgorithm*& digest);

// The names are in the order of the enumeration's values.
template <class Choice>
Option add_choice(Command command, const OptionText& text, const Words& names, Choice& choice) {
  const auto take = [names, &choice](const std::string& name) {
    choice = Choice(std::ranges::find(names, name) - names.begin());
  };
  return command.value(text, take).one_of(names);
}

// Each value is KEY=VALUE.
Option add_pairs(Command command, const OptionText& text, std::multimap<std::string, std::string>& pairs);

const Algorithm& default_algorithm();

}  // namespace pqsign
