#include "engine/jobs/files/signature_files.h"

#include <fcntl.h>

#include <filesystem>

#include "formats/lists/names.h"

namespace pqsign {

std::optional<SignatureFileNames> signature_file_names(const SignaturePlace& place, const FileEnvelope& envelope) {
  if (place.kind == SignaturePlace::Kind::Beside) return SignatureFileNames{envelope.extension()};
  if (place.kind == SignaturePlace::Kind::Directory) return SignatureFileNames{envelope.extension(), place.path};
  return std::nullopt;
}

std::optional<Bytes> read_signature_file(const FileEnvelope& envelope, const std::string& path, Pipes pipes,
                                         const Cancellation& cancellation) {
  const File file = path == "-"
                        ? File::open_input(path, &cancellation)
                        : File::open(path, O_RDONLY | (pipes == Pipes::Awaited ? 0 : O_NONBLOCK), &cancellation);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw system_error("cannot read " + path);
  return envelope.decode(file);
}

Failure missing_signature(const FileEnvelope& envelope, const std::string& path) {
  Failure failure{Status::Missing, "the signature is missing: there is no " + path};
  if (!path.ends_with(envelope.extension())) return failure;
  const bool wants_cms = envelope.extension() == cms_extension;
  const std::string stem = path.substr(0, path.size() - envelope.extension().size());
  if (status_of(stem + std::string(wants_cms ? sig_extension : cms_extension))) {
    failure.hint = wants_cms ? "there is a .sig file, which {--format} raw or {--format} ssh reads"
                             : "{--format} cms reads a CMS signature, such as FILE.p7s";
  }
  return failure;
}

SignatureFiles::SignatureFiles(Job& job, const FileList& list, const SignaturePlace& place,
                               const FileEnvelope& envelope)
    : cancellation_(job.cancellation()), root_(list.root), place_(place), envelope_(envelope) {
  if (place.kind == SignaturePlace::Kind::File || !job.plan().has_output_ending(envelope.extension())) return;
  for (const auto* files : {&list.files, &list.other_shards}) {
    for (const InputFile& file : *files) {
      if (place.kind == SignaturePlace::Kind::Directory && !stays_below_root(mirrored_name(file))) continue;
      job.plan().add_signature_file(path_of(file), file.path);
    }
  }
  job.plan().refuse_clashes();
}

// An absolute path outside the root is mirrored without its first slash.
std::string SignatureFiles::mirror_of(std::string_view name) const {
  return std::string(name.substr(name.starts_with('/') ? 1 : 0)).append(envelope_.extension());
}

std::string SignatureFiles::mirrored_name(const InputFile& file) const {
  return mirror_of(root_.stored_name(file.path));
}

std::string SignatureFiles::path_of(const InputFile& file) const {
  if (place_.kind == SignaturePlace::Kind::File) return place_.path;
  if (place_.kind == SignaturePlace::Kind::Beside) return root_.locate(file.path).append(envelope_.extension());
  const std::string name = mirrored_name(file);
  if (!stays_below_root(name)) {
    throw RequestError("a path that leaves the root through '..' has no mirror among the signatures",
                       "give a {--root} that holds every file");
  }
  return std::filesystem::path(place_.path) / name;
}

std::optional<Bytes> SignatureFiles::read_own(const InputFile& file) const {
  const Pipes pipes = place_.kind == SignaturePlace::Kind::File ? Pipes::Awaited : Pipes::NotAwaited;
  return read_signature_file(envelope_, path_of(file), pipes, cancellation_);
}

std::optional<Bytes> SignatureFiles::read(const InputFile& file) const {
  std::optional<Bytes> stored = read_own(file);
  if (stored || place_.kind != SignaturePlace::Kind::Directory || !file.named) return stored;
  for (const std::string& spelling : {root_.canonical_name(file.path), tidy_name(file.path)}) {
    const std::string name = mirror_of(spelling);
    if (stored || !stays_below_root(name)) continue;
    stored =
        read_signature_file(envelope_, std::filesystem::path(place_.path) / name, Pipes::NotAwaited, cancellation_);
  }
  return stored;
}

}  // namespace pqsign
