// One signature file for each item: beside it, in a mirror below a directory, or the one file that was named.
#pragma once

#include "engine/jobs/files/chosen_format.h"
#include "engine/jobs/files/file_list.h"

namespace pqsign {

// For GatherRules. Empty if the signatures are all in one file.
std::optional<SignatureFileNames> signature_file_names(const SignaturePlace& place, const ChosenFormat& format);

// The file as it is, cut short past the format's limit. Empty if it does not exist. Only a file that the request names
// may be a pipe, which is waited for. Throws Error.
enum class Pipes { Awaited, NotAwaited };
std::optional<SecretBytes> read_signature_file(const ChosenFormat& format, const std::string& path, Pipes pipes,
                                               const Cancellation& cancellation);

// The other name that a signature file may have, if the format has an ending for text and `path` has its usual one.
OptionalPath name_as_text(const ChosenFormat& format, const std::string& path);

// For a file that pqsign names: what is under either name. If both are in the format, the signatures of both.
std::optional<SecretBytes> read_either_form(const Catalogue& catalogue, const ChosenFormat& format,
                                            const std::string& path, const Cancellation& cancellation);

// It says so if another format's file is there, or if the item holds its own signature.
Failure missing_signature(const Catalogue& catalogue, const ChosenFormat& format, const std::string& path);

// Any thread may use it.
class SignatureFiles {
 public:
  // Makes sure that no other output of the job is one of these files.
  SignatureFiles(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format);

  // These throw Error. Reading gives nothing if there is no such file.
  std::string path_of(const InputFile& file) const;
  std::optional<SecretBytes> read_own(const InputFile& file) const;

  // The same, or else the signature that the file has under its name without linked directories, or under its path
  // as it was typed, where the first release put it if a link led to the root.
  std::optional<SecretBytes> read(const InputFile& file) const;

  // Its path below the directory of signatures.
  std::string mirrored_name(const InputFile& file) const;

 private:
  std::string mirror_of(std::string_view name) const;

  const Catalogue& catalogue_;
  const Cancellation& cancellation_;
  const Root& root_;
  const SignaturePlace& place_;
  const ChosenFormat& format_;
};

}  // namespace pqsign
