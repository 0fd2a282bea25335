#include "engine/jobs/files/signature_files.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "engine/io/pending_file.h"
#include "engine/jobs/files/signature_sieve.h"
#include "formats/lists/names.h"
#include "formats/text/encoding.h"

namespace pqsign {
namespace {

// Null unless the file is of a format that keeps the signature together with what is signed.
const Envelope* envelope_within(const Catalogue& catalogue, const std::string& path) try {
  constexpr size_t enough = 4096;
  const std::optional<SecretBytes> start = start_of_regular_file(path, enough, 0);
  for (const Envelope* each : catalogue.envelopes) {
    const bool keeps_both = each->signs_within() || each->serves(Subject::ClearText);
    if (start && keeps_both && each->recognises(catalogue, *start)) return each;
  }
  return nullptr;
} catch (const Error&) {
  return nullptr;
}

}  // namespace

std::optional<SignatureFileNames> signature_file_names(const SignaturePlace& place, const ChosenFormat& format) {
  if (place.kind == SignaturePlace::Kind::Beside) return SignatureFileNames{&format.row(), format.extension()};
  if (place.kind == SignaturePlace::Kind::Directory)
    return SignatureFileNames{&format.row(), format.extension(), place.path};
  return std::nullopt;
}

std::optional<SecretBytes> read_signature_file(const ChosenFormat& format, const std::string& path, Pipes pipes,
                                               const Cancellation& cancellation) {
  const File file = path == "-"
                        ? File::open_input(path, &cancellation)
                        : File::open(path, O_RDONLY | (pipes == Pipes::Awaited ? 0 : O_NONBLOCK), &cancellation);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
  if (!file) throw system_error("cannot read " + path);

  std::array<uint8_t, size_t{64} << 10> start;  // which nearly every one fits
  SecretBytes whole(start.begin(), start.begin() + file.read_into(start));
  if (whole.size() == start.size()) file.read_up_to(whole, format.row().largest + 1);
  return whole;
}

OptionalPath name_as_text(const ChosenFormat& format, const std::string& path) {
  const Envelope& row = format.row();
  if (row.text_extension.empty() || !path.ends_with(row.extension)) return std::nullopt;
  return path.substr(0, path.size() - row.extension.size()).append(row.text_extension);
}

std::optional<SecretBytes> read_either_form(const Catalogue& catalogue, const ChosenFormat& format,
                                            const std::string& path, const Cancellation& cancellation) {
  std::optional<SecretBytes> usual = read_signature_file(format, path, Pipes::NotAwaited, cancellation);
  const OptionalPath other = name_as_text(format, path);
  std::optional<SecretBytes> text =
      other ? read_signature_file(format, *other, Pipes::NotAwaited, cancellation) : std::nullopt;
  if (!usual || !text) return usual ? usual : text;

  const Bytes first = format.stored_in(*usual), second = format.stored_in(*text);
  if (!format.row().recognises(catalogue, second)) return usual;
  if (!format.row().recognises(catalogue, first)) {
    const auto is_its_own = [&](const Envelope* each) {
      return each->extension == format.row().extension && each->recognises(catalogue, decode_if_text(*usual));
    };
    return std::ranges::any_of(catalogue.envelopes, is_its_own) ? text : usual;
  }
  SecretBytes both(first.begin(), first.end());
  append(both, second);
  return both;
}

Failure missing_signature(const Catalogue& catalogue, const ChosenFormat& format, const std::string& path) {
  Failure failure{Status::Missing, "the signature is missing: there is no " + path};
  const std::string_view extension = format.extension();
  if (!path.ends_with(extension)) return failure;

  const std::string stem = path.substr(0, path.size() - extension.size());
  if (PendingFile::is_temporary(stem)) return {Status::Missing, PendingFile::leftover, PendingFile::leftover_hint};
  const std::string_view as_text = format.row().text_extension;
  for (const std::string_view ending : {format.row().extension, as_text}) {
    if (ending.empty() || !stem.ends_with(ending)) continue;
    failure.hint = is_absent(stem.substr(0, stem.size() - ending.size()))
                       ? "by its name it is itself a signature, and then the file that it signs is gone"
                       : "by its name it is itself a signature; give the file that it signs";
    return failure;
  }
  const std::string other_form = stem + std::string(extension == as_text ? format.row().extension : as_text);
  if (!as_text.empty() && status_of(other_form)) {
    failure.hint = fmt::format("there is {}; {{--base64}} chooses the name that ends in {}", other_form, as_text);
    return failure;
  }

  std::vector<std::string_view> others;
  for (const Envelope* other : catalogue.envelopes) {
    const auto is_there = [&](std::string_view ending) {
      return !ending.empty() && ending != extension && status_of(stem + std::string(ending));
    };
    if (other != &format.row() && (is_there(other->extension) || is_there(other->text_extension)))
      others.push_back(other->format);
  }
  if (!others.empty()) {
    failure.hint = fmt::format("there is another signature file, which {{--format}} {} reads",
                               fmt::join(others, " or {--format} "));
  } else if (const Envelope* own = envelope_within(catalogue, stem)) {
    failure.hint = own->how_to_read;
  }
  return failure;
}

SignatureFiles::SignatureFiles(Job& job, const FileList& list, const SignaturePlace& place, const ChosenFormat& format)
    : catalogue_(job.environment()),
      cancellation_(job.cancellation()),
      root_(list.root),
      place_(place),
      format_(format) {
  if (place.kind == SignaturePlace::Kind::File || place.kind == SignaturePlace::Kind::Within) return;
  const std::string_view other = format.row().text_extension;
  if (!job.plan().has_output_ending(format.extension()) && (other.empty() || !job.plan().has_output_ending(other)))
    return;
  for (const auto* files : {&list.files, &list.other_shards}) {
    for (const InputFile& file : *files) {
      if (place.kind == SignaturePlace::Kind::Directory && !stays_below_root(mirrored_name(file))) continue;
      job.plan().add_signature_file(path_of(file), file.path);
      if (const OptionalPath text = name_as_text(format, path_of(file)))
        job.plan().add_signature_file(*text, file.path);
    }
  }
  job.plan().refuse_clashes();
}

// An absolute path outside the root is mirrored without its first slash.
std::string SignatureFiles::mirror_of(std::string_view name) const {
  return std::string(name.substr(name.starts_with('/') ? 1 : 0)).append(format_.extension());
}

std::string SignatureFiles::mirrored_name(const InputFile& file) const {
  return mirror_of(root_.stored_name(file.path));
}

std::string SignatureFiles::path_of(const InputFile& file) const {
  if (place_.kind == SignaturePlace::Kind::File) return place_.path;
  if (place_.kind == SignaturePlace::Kind::Beside) return root_.locate(file.path).append(format_.extension());
  if (place_.kind == SignaturePlace::Kind::Within)
    return real_path(root_.locate(file.path)).value_or(root_.locate(file.path));
  const std::string name = mirrored_name(file);
  if (!stays_below_root(name)) {
    throw RequestError("a path that leaves the root through '..' has no mirror among the signatures",
                       "give a {--root} that holds every file");
  }
  return std::filesystem::path(place_.path) / name;
}

std::optional<SecretBytes> SignatureFiles::read_own(const InputFile& file) const {
  const Pipes pipes = place_.kind == SignaturePlace::Kind::File ? Pipes::Awaited : Pipes::NotAwaited;
  return read_signature_file(format_, path_of(file), pipes, cancellation_);
}

std::optional<SecretBytes> SignatureFiles::read(const InputFile& file) const {
  std::optional<SecretBytes> stored = place_.kind == SignaturePlace::Kind::File
                                          ? read_own(file)
                                          : read_either_form(catalogue_, format_, path_of(file), cancellation_);
  if (stored || place_.kind != SignaturePlace::Kind::Directory || !file.named) return stored;
  for (const std::string& spelling : {root_.canonical_name(file.path), tidy_name(file.path)}) {
    const std::string name = mirror_of(spelling);
    if (stored || !stays_below_root(name)) continue;
    stored = read_signature_file(format_, std::filesystem::path(place_.path) / name, Pipes::NotAwaited, cancellation_);
  }
  return stored;
}

}  // namespace pqsign
