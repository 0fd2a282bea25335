#include "engine/jobs/run/plan.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/keys/passphrase.h"
#include "formats/keys/private_key_check.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

std::string shown(const std::string& output) { return output == "-" ? "standard output" : output; }

void check_can_create(const std::string& path, const std::string& what) {
  const std::string action = fmt::format("cannot write {} to {}", what, path);
  const auto older = status_of(path);
  if (older && S_ISDIR(older->st_mode)) throw RequestError(action + ": it is a directory");
  const OptionalPath destination = destination_of(path);
  if (!destination || access(std::string(directory_part(*destination)).c_str(), W_OK | X_OK) != 0) {
    throw system_error(action);
  }
}

std::optional<FileStamp> stamp_at(const std::string& path) {
  const auto status = status_of(path);
  return status ? std::optional(stamp_of(*status)) : std::nullopt;
}

OlderFile start_of_older(const File& file) {
  OlderFile older{file};
  older.whole = !file.read_up_to(older.start, private_key_search_size);
  return older;
}

const Envelope* irreplaceable_envelope(const Catalogue& catalogue, const OlderFile& older) {
  const SecretBytes start = decode_if_text(older.start);
  for (const Envelope* envelope : catalogue.envelopes) {
    if (envelope->is_irreplaceable && envelope->recognises(catalogue, start)) return envelope;
  }
  return nullptr;
}

// A link and the file that it leads to.
void add_places(std::set<Place>& places, const std::string& path) {
  for (const OptionalPath& spelling : {OptionalPath(path), destination_of(path)}) {
    if (const auto place = spelling ? place_of(*spelling) : std::nullopt) places.insert(*place);
  }
}

}  // namespace

bool is_rewritten(const std::string& input, const std::string& output) {
  const OptionalPath real = input == "-" || Output::is_live(output) ? std::nullopt : real_path(input);
  return real && real == real_path(output);
}

void PlannedOutput::require_approval() const {
  if (!approved_) throw std::logic_error("an output was opened before its plan was approved");
}

GrowingOutput PlannedOutput::open_to_append(mode_t permissions) const {
  require_approval();
  GrowingOutput output(path_, permissions);
  plan_.check_replaceable(path_, kind_);  // again, now that no other run can change it
  const File file = output.reader();
  if (OlderFile older = start_of_older(file); kind_.reason_to_keep(older)) output.cut_to(0);
  return output;
}

void PlannedOutput::open() {
  require_approval();
  output_.emplace(path_, plan_.environment_.cancellation, kind_.readers);
}

void PlannedOutput::commit() {
  const bool is_judged = kind_.is_judged_once && stamp_at(path_) == approved_older_;
  if (!Output::is_live(path_) && !is_judged) plan_.check_replaceable(path_, kind_);
  output_->commit();
  output_.reset();
}

void PlannedOutput::abandon() {
  if (output_ && !partial_.empty() && output_->has_partial()) {
    plan_.check_replaceable(partial_, kind_);
    output_->keep_partial();
    plan_.environment_.listener.warning("what was finished is in " + path_ + Output::partial_suffix, {});
  }
  output_.reset();
}

void PlannedOutput::write_whole(std::string_view text) {
  open();
  write(text);
  commit();
}

Plan::Plan(const Environment& environment, bool force) : environment_(environment), force_(force) {
  const KeyOrigins origins = environment.listener.key_origins();
  for (const KeyFile& file : origins.private_files) {
    add_secret(file.path, "a key");
    key_files_.push_back(file.stamp);
  }
  for (const KeyFile& file : origins.public_files) add_input(file.path, "a key");
}

PlannedOutput& Plan::add_output(const std::string& path, OutputKind kind) {
  PlannedOutput& output =
      *outputs_.emplace_back(std::unique_ptr<PlannedOutput>(new PlannedOutput(*this, path, std::move(kind))));
  add_target(path, output.kind_.what, false);
  if (output.kind_.keeps_partial && !Output::is_live(path)) {
    std::error_code unexamined;
    const bool is_link = std::filesystem::is_symlink(path, unexamined);
    output.partial_ = (is_link ? destination_of(path).value_or(path) : path) + Output::partial_suffix;
    add_target(output.partial_, "unfinished work", true);
  }
  return output;
}

void Plan::add_standard_output(const std::string& what) { add_target("-", what, false); }

void Plan::add_target(const std::string& path, const std::string& what, bool is_partial) {
  const std::string named = path == "-" ? "/dev/stdout" : path;
  const auto status = status_of(named);
  if (status && !S_ISREG(status->st_mode)) return;
  const std::optional<FileId> id = status ? std::optional(id_of(*status)) : std::nullopt;
  const std::string destination = destination_of(named).value_or(named);
  const bool clashed = note_clashes(destination, id, "the place for " + what);
  targets_.push_back({path, destination, id, what, is_partial, clashed});
  if (const std::string* read = id ? input(*id) : nullptr) note_clashes(destination, id, *read);
  if (const auto read = absent_inputs_.find(destination); read != absent_inputs_.end()) {
    note_clashes(destination, id, read->second);
  }
}

bool Plan::note_clashes(const OptionalPath& destination, std::optional<FileId> id, const std::string& what) {
  bool found = false;
  for (Target& target : targets_) {
    if (target.destination != destination && (!id || target.id != id)) continue;
    found = target.clashed = true;
    if (first_clash_) continue;
    first_clash_ =
        RefusedError(fmt::format("will not write {} to {}: it is also {}", target.what, shown(target.path), what),
                     "give the output another name");
  }
  return found;
}

void Plan::add_input(const std::string& path, const std::string& what) {
  if (const std::optional<FileId> id = note_read(path, what)) inputs_.emplace(*id, what);
}

void Plan::add_content(const std::string& path, const std::string& what) {
  const std::optional<FileId> id = note_read(path, what);
  if (!id) return;
  inputs_.emplace(*id, what);
  note_if_secret(*id, contents_.emplace(*id, what).first->second);
}

// Any other file is examined as an item later.
void Plan::add_named_item(const std::string& path) {
  const std::optional<FileId> id = note_read(path, "an item");
  if (id && path == "-") note_if_secret(*id, contents_.emplace(*id, "standard input").first->second);
}

void Plan::add_secret(const std::string& path, const std::string& what) {
  const std::optional<FileId> id = note_read(path, what);
  if (!id) return;
  inputs_.emplace(*id, what);
  secrets_.emplace(*id, what);
  if (const auto content = contents_.find(*id); content != contents_.end()) note_if_secret(*id, content->second);
}

void Plan::note_if_secret(FileId id, const std::string& what) {
  const auto secret = secrets_.find(id);
  if (secret == secrets_.end() || first_clash_) return;
  first_clash_ = RefusedError(fmt::format("{} is also {} of this job, and must stay secret", what, secret->second),
                              "keep it apart from what is published, or leave it out of a tree with {--exclude}");
}

// Gives the identity of a regular file.
std::optional<FileId> Plan::note_read(const std::string& path, const std::string& what) {
  if (path == "-") {
    const std::string other = std::exchange(reader_of_standard_input_, what);
    if (!other.empty() && !first_clash_) {
      first_clash_ = RefusedError(fmt::format("standard input cannot be both {} and {}", other, what));
    }
  }
  if (const auto status = status_of(path == "-" ? "/dev/stdin" : path)) {
    if (!S_ISREG(status->st_mode)) return std::nullopt;
    note_clashes(std::nullopt, id_of(*status), what);
    return id_of(*status);
  }
  if (const OptionalPath destination = destination_of(path)) {
    absent_inputs_.emplace(*destination, what);
    note_clashes(destination, std::nullopt, what);
  }
  return std::nullopt;
}

void Plan::add_signature_input(const std::string& path, const std::string& what) {
  add_input(path, what);
  signature_inputs_.push_back(path == "-" ? "/dev/stdin" : path);
}

// A renamed file keeps its identity and its time. One that merely has a deleted file's number lacks the second.
void Plan::add_item(const FileStamp& stamp, const std::string& path) {
  const FileId id = stamp.id;
  const auto is_it = [&](const FileStamp& key) {
    return key.id == id && key.modified == stamp.modified && key.size == stamp.size;
  };
  if (std::ranges::any_of(key_files_, is_it)) secrets_.emplace(id, "a key");
  if (std::ranges::count(targets_, id, &Target::id) > 0) note_clashes(std::nullopt, id, "the item " + path);
  if (secrets_.contains(id)) note_if_secret(id, "the item " + path);
}

void Plan::add_key_sources(const Sources& sources, std::string_view extension) {
  for (const std::string& source : sources) {
    try {
      for (const std::string& file : expand_sources({source}, {extension})) {
        const OptionalPath path = path_behind(file);
        if (path) extension == private_key_extension ? add_secret(*path, "a key") : add_input(*path, "a key");
      }
    } catch (const Error&) {
      // Loading the keys reports it. The other sources must still be known.
    }
  }
}

void Plan::add_keys(const PrivateKeySources& keys) {
  add_key_sources(keys.sources, private_key_extension);
  add_passphrase(keys.passphrase);
  if (const OptionalPath path = keys.pin ? Passphrase::path_behind(*keys.pin) : std::nullopt)
    add_secret(*path, "the PIN's file");
}

void Plan::add_keys(const SigningKeySources& keys) {
  add_keys(keys.keys);
  if (keys.expected) add_public_keys({*keys.expected});
}

void Plan::add_public_keys(const Sources& sources) { add_key_sources(sources, public_key_extension); }

void Plan::add_format_options(const Mode& mode, const Envelope& envelope) {
  for (const FormatOption& option : envelope.options) {
    const std::span<const std::string> values = mode.values_of(option.name);
    if (option.names_keys) add_public_keys({values.begin(), values.end()});
  }
}

void Plan::add_trust(const Trust& trust) {
  add_public_keys(trust.keys);
  add_restricting_lists(trust.requirements.keys, "a list of required keys");
  add_restricting_lists(trust.revoked, "a list of revoked keys");
  add_restricting_lists(trust.authorities, "the certificate of a time-stamping authority");
  add_restricting_lists(trust.chains.authorities, "the certificate of an authority");
  add_restricting_lists(trust.chains.intermediates, "an intermediate certificate");
  add_restricting_lists(trust.chains.revocation_lists, "a revocation list");
  if (trust.file) add_restricting_lists({*trust.file}, "the trust file");
  if (trust.allowed_signers) add_restricting_lists({*trust.allowed_signers}, "the file of allowed signers");
}

void Plan::add_restricting_lists(const Sources& sources, const char* role) {
  for (const std::string& source : sources) {
    try {
      for (const std::string& file : every_file_of(source)) {
        if (const OptionalPath path = path_behind(file)) add_input(*path, role);
      }
    } catch (const Error&) {
      // Loading the list reports it.
    }
  }
}

void Plan::add_passphrase(const std::optional<std::string>& source) {
  if (const OptionalPath path = source ? Passphrase::path_behind(*source) : std::nullopt) {
    add_secret(*path, "the passphrase file");
  }
}

std::vector<std::string> Plan::destinations() const {
  std::vector<std::string> paths;
  paths.reserve(targets_.size());
  for (const Target& target : targets_) paths.push_back(target.destination);
  return paths;
}

void Plan::refuse_clashes() const {
  if (first_clash_) throw Error(*first_clash_);
}

void Plan::approve() {
  refuse_clashes();
  std::vector<PlannedOutput*> waiting;
  for (const auto& output : outputs_) {
    if (!output->approved_) waiting.push_back(output.get());
  }
  for (PlannedOutput* output : waiting) check(*output);
  for (PlannedOutput* output : waiting) output->approved_ = true;
}

void Plan::drop_unapproved_but(const PlannedOutput* kept) {
  std::erase_if(outputs_, [&](const auto& output) { return !output->approved_ && output.get() != kept; });
}

bool Plan::approve_alone(PlannedOutput& output) {
  const auto is_clash = [&](const Target& target) { return target.path == output.path_ && target.clashed; };
  if (std::ranges::any_of(targets_, is_clash)) return false;
  if (output.approved_ && !awaits_items_) return true;
  is_force_withdrawn_ = std::exchange(force_, false);
  check(output);
  return output.approved_ = true;
}

void Plan::check(PlannedOutput& output) const {
  if (Output::is_live(output.path_)) return;
  if (output.kind_.grows == nullptr || is_absent(output.path_)) check_can_create(output.path_, output.kind_.what);
  const std::optional<FileStamp> older = stamp_at(output.path_);
  check_replaceable(output.path_, output.kind_);
  output.approved_older_ = older;
  if (!output.partial_.empty()) check_replaceable(output.partial_, output.kind_);
}

void Plan::check_replaceable(const std::string& path, const OutputKind& kind) const {
  const auto refusal = [&](const ReasonToKeep& reason) {
    return RefusedError(fmt::format("will not replace {}, which {}", path, reason.reason),
                        is_force_withdrawn_ ? "a job that fails so early forces nothing" : reason.hint);
  };
  const auto status = status_of(path);
  if (!status) return;
  if (!S_ISREG(status->st_mode)) {
    if (force_) return;
    throw refusal({"is not a regular file"});
  }
  if (status->st_size == 0) return;

  const File file = File::open(path, O_RDONLY | O_NONBLOCK);
  if (!file) throw system_error(fmt::format("will not replace {} without reading what it holds", path));
  OlderFile older = start_of_older(file);
  if (holds_private_key(older.start)) throw refusal({"holds a private key", "give the output another name"});
  const Envelope* kept = irreplaceable_envelope(environment_, older);
  if (kept != nullptr && kept != kind.grows)
    throw refusal({"is " + std::string(kept->noun), "give the output another name"});
  if (force_ && kept == nullptr) return;
  if (const std::optional<ReasonToKeep> reason = kind.reason_to_keep(older)) throw refusal(*reason);
}

const std::string* Plan::input(FileId id) const {
  const auto found = inputs_.find(id);
  return found == inputs_.end() ? nullptr : &found->second;
}

bool Plan::has_output_ending(std::string_view suffix) const {
  return std::ranges::any_of(targets_, [&](const Target& target) { return target.destination.ends_with(suffix); });
}

std::set<Place> Plan::own_places() const {
  std::set<Place> places;
  for (const Target& target : targets_) {
    add_places(places, target.path == "-" ? target.destination : target.path);
    add_places(places, PendingFile::temporary_path(target.destination));
  }
  for (const std::string& path : signature_inputs_) add_places(places, path);
  return places;
}

void Plan::add_shard_places(const std::set<Place>& places, const Hint& hint) {
  for (Target& target : targets_) {
    const auto place = place_of(target.destination);
    if (target.is_partial || !place || !places.contains(*place)) continue;
    target.clashed = true;
    if (first_clash_) continue;
    first_clash_ = RefusedError(
        fmt::format("will not write {} inside the tree of a shard: the other shards would take it for an item",
                    shown(target.path)),
        hint);
  }
}

}  // namespace pqsign
