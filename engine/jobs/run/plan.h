// The seam that decides what a job may write. It knows every input and output, by identity and not by spelling.
//
// A job names its files, and then asks for approval. No output can be opened before that.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "engine/io/growing_output.h"
#include "engine/jobs/run/output_kind.h"
#include "engine/session/session.h"

namespace pqsign {

class Plan;

// The only way in which a job writes to a named output.
class PlannedOutput {
 public:
  const std::string& path() const { return path_; }

  // From here until commit(), another run that writes the same file waits.
  void open();
  bool is_open() const { return output_.has_value(); }
  bool replaces_content() const { return output_->replaces_content(); }

  void write(std::string_view text) { output_->write(text); }

  // Looks once more at what it would replace, since the job may have taken hours.
  void commit();
  // Leaves the older file as it is. What was finished is kept as FILE.partial, if its kind says so.
  void abandon();
  // The same, and keeps nothing.
  void discard() { output_.reset(); }

  void write_whole(std::string_view text);

  // For a seal, in place of all the above. A file of another kind is emptied, if that is forced.
  GrowingOutput open_to_append(mode_t permissions = 0666) const;

 private:
  friend Plan;

  PlannedOutput(const Plan& plan, std::string path, OutputKind kind)
      : plan_(plan), path_(std::move(path)), kind_(std::move(kind)) {}
  void require_approval() const;

  const Plan& plan_;
  std::string path_;
  OutputKind kind_;
  std::string partial_;  // empty if there will be none
  bool approved_ = false;
  std::optional<FileStamp> approved_older_;
  std::optional<Output> output_;
};

// Whether an output is to take the place of this input, at the end. A job that allows that must lose nothing of the
// input, and names it to the plan only as the output.
bool is_rewritten(const std::string& input, const std::string& output);

class Plan {
 public:
  Plan(const Environment& environment, bool force);

  // These note a clash and do not throw, so that the report of a failed job knows all that it must keep clear of.
  // `what` completes "it is also ...", and "-" is a standard stream.
  PlannedOutput& add_output(const std::string& path, OutputKind kind);
  void add_standard_output(const std::string& what);
  void add_input(const std::string& path, const std::string& what);
  // An input that is signed, or whose text may be repeated. It may not be one of the job's own secrets.
  void add_content(const std::string& path, const std::string& what);
  void add_named_item(const std::string& path);
  void add_listed_item(const std::string& path) { add_named_item(path == "-" ? "./-" : path); }
  void add_signature_file(const std::string& path, const std::string& item) {
    note_read(path, "the signature of " + item);
  }
  void add_item(const FileStamp& stamp, const std::string& path);
  void add_keys(const PrivateKeySources& keys);
  void add_keys(const SigningKeySources& keys);
  void add_public_keys(const Sources& sources);
  void add_format_options(const Mode& mode, const Envelope& envelope);
  void add_trust(const Trust& trust);
  void add_passphrase(const std::optional<std::string>& source);

  // An input that holds signatures. A tree leaves it out, as it does the outputs.
  void add_signature_input(const std::string& path, const std::string& what);

  // Throws Error for the first output that is also an input or another output.
  void refuse_clashes() const;

  // The same, and for any output that cannot be written or would replace what it must not. Then they may be opened.
  // A later call leaves alone those that are approved, which other threads may be using.
  void approve();

  // An output's kind may refer to the code that added it, and so must not be asked once that has returned.
  void drop_unapproved_but(const PlannedOutput* kept);

  // For a job whose items a signed text lists, before it reads that and after it has added them.
  void await_listed_items(bool awaits) { awaits_items_ = awaits; }

  // For a job that may have failed early. False if the output clashes. It cannot be forced if the plan was not
  // approved, or still awaits its items, since any file that is there may be one of the job's.
  bool approve_alone(PlannedOutput& output);

  // Throws Error unless `path` holds nothing, an empty file or an older output of this kind, or is forced. Any thread
  // may call it.
  void check_replaceable(const std::string& path, const OutputKind& kind) const;

  // What the file is to this job, if it is an input other than an item.
  const std::string* input(FileId id) const;

  bool is_forced() const { return force_; }
  std::vector<std::string> destinations() const;  // of the outputs that are regular files
  bool has_output_ending(std::string_view suffix) const;

  // The job's own files, which are no part of a tree.
  std::set<Place> own_places() const;
  // Notes a clash for each output at one of these places, which the walk of a shard's tree has reached.
  void add_shard_places(const std::set<Place>& places, const Hint& hint);

 private:
  friend PlannedOutput;

  // A regular file that will be written.
  struct Target {
    std::string path;
    std::string destination;
    std::optional<FileId> id;
    std::string what;
    bool is_partial = false;
    bool clashed = false;
  };

  void add_target(const std::string& path, const std::string& what, bool is_partial);
  void add_restricting_lists(const Sources& sources, const char* role);
  void add_key_sources(const Sources& sources, std::string_view extension);
  void add_secret(const std::string& path, const std::string& what);
  void note_if_secret(FileId id, const std::string& what);
  std::optional<FileId> note_read(const std::string& path, const std::string& what);
  bool note_clashes(const OptionalPath& destination, std::optional<FileId> id, const std::string& what);
  void check(PlannedOutput& output) const;

  const Environment& environment_;
  bool force_;
  bool is_force_withdrawn_ = false;
  bool awaits_items_ = false;
  std::vector<std::unique_ptr<PlannedOutput>> outputs_;
  std::vector<Target> targets_;
  std::map<FileId, std::string> inputs_;
  std::map<FileId, std::string> secrets_;  // those of them that hold a private key, a passphrase or a PIN
  std::vector<FileStamp> key_files_;       // of a caller's key objects, wherever those files are by now
  std::map<FileId, std::string> contents_;
  std::map<std::string, std::string> absent_inputs_;  // by where each would be
  std::vector<std::string> signature_inputs_;
  std::string reader_of_standard_input_;
  std::optional<Error> first_clash_;
};

}  // namespace pqsign
