#include "engine/jobs/files/signature_writer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/io/attributes.h"

namespace pqsign {
namespace {

// Up to here a sync of each file is quicker than one of the whole file system, with whatever else is waiting there.
constexpr size_t few_files = 8;

}  // namespace

SignatureWriter::SignatureWriter(Job& job, const FileList& list, const SignaturePlace& place,
                                 const ChosenFormat& format, const Keyring& keys, PlannedOutput* single)
    : cancellation_(job.cancellation()),
      root_(list.root),
      place_(place),
      format_(format),
      files_(job, list, place, format),
      guard_(job, list, place, format, keys, files_),
      single_(single),
      sync_each_(list.files.size() <= few_files && place.kind == SignaturePlace::Kind::Beside) {
  job.begin();
  if (place.kind != SignaturePlace::Kind::Directory || list.files.empty()) return;
  std::error_code failed;
  std::filesystem::create_directories(place.path, failed);
  if (failed) throw system_error("cannot create the directory " + place.path, failed.value());
}

// The bytes must be those that were checked and signed.
void SignatureWriter::write_rest(const InputFile& file, uint64_t from,
                                 const std::function<void(std::string_view)>& write) const {
  if (!format_.row().signs_within()) return;
  constexpr uint64_t largest_piece = uint64_t{256} << 10;
  const File source = File::open(root_.locate(file.path), O_RDONLY | O_NONBLOCK, &cancellation_);
  if (!source) throw system_error("cannot read it");
  const auto confirm_same = [&] {
    if (stamp_of(source.status()) != file.stamp) throw changed_while_read("the file");
  };

  confirm_same();
  Bytes buffer(std::min(largest_piece, file.stamp.size - from));
  for (uint64_t at = from; at < file.stamp.size; at += buffer.size()) {
    cancellation_.throw_if_requested();
    buffer.resize(std::min<uint64_t>(buffer.size(), file.stamp.size - at));
    source.read_at(buffer, at);
    write(as_text(buffer));
  }
  confirm_same();
}

void SignatureWriter::fill(const File& output, const InputFile& file, const Draft& draft) const {
  if (is_in_place()) copy_attributes(root_.locate(file.path), output);
  output.write(draft.text);
  write_rest(file, draft.replaced_size, [&](std::string_view piece) { output.write(piece); });
}

int SignatureWriter::Location::descriptor() const { return directory ? directory.descriptor() : AT_FDCWD; }

SignatureWriter::Location SignatureWriter::locate(const InputFile& file) const {
  if (place_.kind != SignaturePlace::Kind::Directory) return {File(), files_.path_of(file)};
  const std::string name = files_.mirrored_name(file);
  return {open_mirror_directory(name), std::string(last_part(name))};
}

// No link below the directory is followed, so nothing is written outside it.
File SignatureWriter::open_mirror_directory(const std::string& name) const {
  File directory = File::open(place_.path, O_PATH | O_DIRECTORY);
  if (!directory) throw system_error("cannot use the directory " + place_.path);
  for (size_t start = 0, slash = 0; (slash = name.find('/', start)) != std::string::npos; start = slash + 1) {
    const std::string part = name.substr(start, slash - start);
    const auto enter = [&] {
      return openat(directory.descriptor(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    };
    int next = enter();
    if (next < 0 && errno == ENOENT && (mkdirat(directory.descriptor(), part.c_str(), 0777) == 0 || errno == EEXIST)) {
      next = enter();
    }
    if (next < 0 && errno == ENOTDIR) {
      throw RefusedError(fmt::format("{}/{} is a link or a file, not a directory", place_.path, name.substr(0, slash)));
    }
    if (next < 0) throw system_error("cannot write below " + place_.path);
    directory = File(next, "");
  }
  return directory;
}

void SignatureWriter::renew_other_form(const InputFile& file, ByteView stored, std::span<const Claim> replaced) const {
  const auto other = guard_.other_form_to_renew(file, replaced);
  if (!other) return;
  Location location = locate(file);
  location.path = location.directory ? std::string(last_part(other->path)) : other->path;
  PendingFile pending(location.descriptor(), location.path, other->path, cancellation_);
  pending.file().write(other->form->encode(stored));
  pending.file().sync();
  pending.replace();
  sync_directory_of(other->path);
}

std::optional<SignatureWriter::Replacement> SignatureWriter::write(const InputFile& file, ByteView stored,
                                                                   Draft draft) {
  guard_.check_no_loss(file, stored);
  if (single_ != nullptr) {
    single_->open();
    single_->write(draft.text);
    write_rest(file, draft.replaced_size, [this](std::string_view piece) { single_->write(piece); });
    single_->commit();
    return std::nullopt;
  }

  const Location location = locate(file);
  PendingFile pending(location.descriptor(), location.path, files_.path_of(file), cancellation_);
  fill(pending.file(), file, draft);
  if (sync_each_) {
    pending.file().sync();
    guard_.check_again(file, draft.text, draft.approved);
    pending.replace();
    sync_directory_of(location.path);
    return std::nullopt;
  }

  struct stat older {};
  if (fstatat(location.descriptor(), location.path.c_str(), &older, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT) {
    pending.replace();
    sync_.add_new(pending.file());
    return std::nullopt;
  }
  sync_.add(pending.file());
  return Replacement{std::move(draft), pending.set_aside()};
}

void SignatureWriter::replace(const InputFile& file, const Replacement& replacement) const {
  const Location location = locate(file);
  const std::string shown = files_.path_of(file);
  guard_.check_again(file, replacement.text, replacement.approved);
  if (PendingFile::replace_if_still(replacement.set_aside, location.descriptor(), location.path, shown)) return;

  // Another run took it for a leftover.
  PendingFile pending(location.descriptor(), location.path, shown, cancellation_);
  fill(pending.file(), file, replacement);
  pending.file().sync();
  pending.replace();
}

void SignatureWriter::abandon(const InputFile& file) const noexcept {
  try {
    const Location location = locate(file);
    PendingFile::remove_leftover(location.descriptor(), location.path);
  } catch (const std::exception&) {
    // The next run removes it.
  }
}

// The run that wrote it may have been killed before its sync.
void SignatureWriter::keep(const InputFile& file) {
  const Location location = locate(file);
  PendingFile::remove_leftover(location.descriptor(), location.path);
  sync_.add(File::open_input(files_.path_of(file)));
  ++kept_;
}

}  // namespace pqsign
