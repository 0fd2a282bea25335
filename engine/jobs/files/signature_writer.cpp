#include "engine/jobs/files/signature_writer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/core/base/parallel_sort.h"

namespace pqsign {
namespace {

// Up to here a sync of each file is quicker than one of the whole file system, with whatever else is waiting there.
constexpr size_t few_files = 8;
constexpr size_t files_between_syncs = 32768;

// A copy of the descriptor, without the lock of a PendingFile, which it would otherwise keep.
File handle_on(const File& file) {
  flock(file.descriptor(), LOCK_UN);
  return File::duplicate(file.descriptor(), file.name());
}

}  // namespace

SignatureWriter::SignatureWriter(Job& job, const FileList& list, const SignaturePlace& place,
                                 const ChosenFormat& format, const Keyring& keys, PlannedOutput* single)
    : plan_(job.plan()),
      cancellation_(job.cancellation()),
      root_(list.root),
      place_(place),
      format_(format),
      other_form_(format.in_other_form(job.environment())),
      keys_(keys),
      files_(job, list, place, format),
      kind_{"the signature",
            [&](OlderFile& older) { return format.reason_to_keep(older, FileFormat::Name::ItemsOwn, keys); }},
      single_(single),
      sync_each_(list.files.size() <= few_files && place.kind == SignaturePlace::Kind::Beside) {
  for (const auto* files : {&list.files, &list.other_shards}) {
    for (const InputFile& file : *files) items_.push_back(file.stamp.id);
  }
  parallel_sort(std::span(items_), job.devices().threads());
  job.begin();
  if (place.kind != SignaturePlace::Kind::Directory || list.files.empty()) return;
  std::error_code failed;
  std::filesystem::create_directories(place.path, failed);
  if (failed) throw system_error("cannot create the directory " + place.path, failed.value());
}

void SignatureWriter::check_writable(const InputFile& file) const {
  if (single_ != nullptr || is_in_place()) return;  // the plan has done so
  const std::string path = files_.path_of(file);
  check_no_twin(file);
  const auto older = status_of(path);
  if (!older) return;
  if (const std::string* input = plan_.input(id_of(*older))) {
    throw RefusedError(fmt::format("will not replace {}: it is {}", path, *input),
                       "write the signatures elsewhere, with {--signature-dir} or {--signatures}");
  }
  if (std::ranges::binary_search(items_, id_of(*older))) {
    throw RefusedError(fmt::format("will not replace {}: it is itself an item", path),
                       format_.row().signs_within()
                           ? "give {--signature-dir} another directory, or else give {--in-place}"
                           : "leave the .sig files out of the list, as {--tree} does, or use {--signature-dir}");
  }
  plan_.check_replaceable(path, kind_);
}

// The items /a/b, outside the root, and a/b have one mirror.
void SignatureWriter::check_no_twin(const InputFile& file) const {
  if (place_.kind != SignaturePlace::Kind::Directory || !file.path.starts_with('/')) return;
  const std::string name = root_.stored_name(file.path);
  const auto twin = name.starts_with('/') ? status_of(root_.locate(name.substr(1))) : std::nullopt;
  if (twin && id_of(*twin) != file.stamp.id && std::ranges::binary_search(items_, id_of(*twin))) {
    throw RefusedError(fmt::format("{} is also the signature of {}", files_.path_of(file), name.substr(1)));
  }
}

// An item may be read for hours, and its signature may then wait for a group.
void SignatureWriter::check_again_if_changed(const InputFile& file, std::string_view text) const {
  constexpr time_t coarsest_file_time = 2;
  const auto older = status_of(files_.path_of(file));
  if (is_in_place()) {
    file.was_read = false;  // so that our own change is not held against it
    if (!older || stamp_of(*older) != file.stamp) throw changed_while_read("the file");
  } else if (older && older->st_ctime + coarsest_file_time >= began_) {
    check_writable(file);
    check_no_loss(file, as_bytes(text));
  }
}

// An older copy may have gained signatures that its source lacks.
void SignatureWriter::check_no_loss(const InputFile& file, ByteView stored) const {
  if (!format_.row().signs_within() || is_in_place()) return;
  const std::string path = files_.path_of(file);
  if (single_ != nullptr && Output::is_live(path)) return;
  const auto reason_to_keep = [&](OlderFile& older) {
    const SecretBytes content = older.take_up_to(format_.row().largest);
    const auto reason = format_->reason_to_keep(content, FileFormat::Name::Chosen, keys_);
    const auto name = single_ != nullptr ? FileFormat::Name::Chosen : FileFormat::Name::ItemsOwn;
    return reason ? reason : format_->loss_in_replacing(content, stored, name, keys_);
  };
  plan_.check_replaceable(path, {kind_.what, reason_to_keep});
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

// An item that is replaced keeps its mode and, as far as this user may see to that, its owner.
void SignatureWriter::fill(const File& output, const InputFile& file, std::string_view text,
                           uint64_t replaced_size) const {
  if (const auto older = is_in_place() ? status_of(root_.locate(file.path)) : std::nullopt) {
    const int descriptor = output.descriptor();
    std::ignore = fchown(descriptor, older->st_uid, older->st_gid) == 0 || fchown(descriptor, -1, older->st_gid) == 0;
    if ((output.status().st_mode & 0777) != (older->st_mode & 0777) && fchmod(descriptor, older->st_mode & 0777) != 0) {
      throw system_error("cannot keep its mode");
    }
  }
  output.write(text);
  write_rest(file, replaced_size, [&](std::string_view piece) { output.write(piece); });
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

// Null unless the signature goes where `verify` looks for the item's, under one of two names that it reads together.
const ChosenFormat* SignatureWriter::form_beside(const InputFile& file) const {
  if (!other_form_ || single_ == nullptr) return other_form_.get();
  const OptionalPath written = destination_of(place_.path);
  const auto is_written = [&](const ChosenFormat& form) {
    return written && written == destination_of(root_.locate(file.path).append(form.extension()));
  };
  return is_written(format_) ? other_form_.get() : is_written(*other_form_) ? &format_ : nullptr;
}

// These keys' older signature in the other form would fail a file that has changed.
void SignatureWriter::renew_other_form(const InputFile& file, ByteView stored) const {
  const ChosenFormat* form = form_beside(file);
  if (form == nullptr) return;
  const auto renamed = [&](const std::string& own) {
    return own.substr(0, own.size() - format_.extension().size()).append(form->extension());
  };
  const std::string path =
      single_ != nullptr ? root_.locate(file.path).append(form->extension()) : renamed(files_.path_of(file));
  const auto older = status_of(path);
  if (!older || !S_ISREG(older->st_mode)) return;

  const auto [own, others] = count_signatures(path);
  if (own == 0) return;
  const bool is_input = plan_.input(id_of(*older)) != nullptr || std::ranges::binary_search(items_, id_of(*older));
  if (is_input || (others > 0 && !plan_.is_forced())) {
    throw RefusedError(fmt::format("will not renew {}, which is read along with the new signature: it {}", path,
                                   is_input ? "is an input" : "also holds another key's"),
                       "sign with all of its keys, or move it away");
  }

  Location location = locate(file);
  location.path = single_ != nullptr ? path : renamed(location.path);
  PendingFile pending(location.descriptor(), location.path, path, cancellation_);
  pending.file().write((*form)->encode(stored));
  pending.file().sync();
  pending.replace();
  sync_directory_of(path);
}

// Those in the file that name one of the signing keys, and the rest.
std::pair<size_t, size_t> SignatureWriter::count_signatures(const std::string& path) const {
  const ChosenFormat& form = *other_form_;
  std::optional<SecretBytes> text = read_signature_file(form, path, Pipes::NotAwaited, cancellation_);
  const std::unique_ptr<FileOpener> opener = form->opener();
  Content unread;
  Opened opened;
  if (!text || opener->open(form.stored_in(std::move(*text)), unread, opened)) return {};
  const size_t own = std::ranges::count_if(
      opened.claims, [this](const Claim& claim) { return claim.key_id && keys_.find(*claim.key_id) != nullptr; });
  return {own, opened.claims.size() - own};
}

std::optional<SignatureWriter::Replacement> SignatureWriter::write(const InputFile& file, ByteView stored,
                                                                   uint64_t replaced_size) {
  std::string text = format_->encode(stored);
  check_no_loss(file, stored);
  renew_other_form(file, stored);
  if (single_ != nullptr) {
    single_->open();
    single_->write(text);
    write_rest(file, replaced_size, [this](std::string_view piece) { single_->write(piece); });
    single_->commit();
    return std::nullopt;
  }

  const Location location = locate(file);
  PendingFile pending(location.descriptor(), location.path, files_.path_of(file), cancellation_);
  fill(pending.file(), file, text, replaced_size);
  if (sync_each_) {
    pending.file().sync();
    check_again_if_changed(file, text);
    pending.replace();
    sync_directory_of(location.path);
    return std::nullopt;
  }

  struct stat older {};
  if (fstatat(location.descriptor(), location.path.c_str(), &older, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT) {
    pending.replace();
    note_file_system(pending.file());
    if (++unsynced_ % files_between_syncs == 0) sync_early(pending.file());
    return std::nullopt;
  }
  note_file_system(pending.file());
  return Replacement{std::move(text), replaced_size, pending.set_aside()};
}

void SignatureWriter::replace(const InputFile& file, const Replacement& replacement) const {
  const Location location = locate(file);
  const std::string shown = files_.path_of(file);
  check_again_if_changed(file, replacement.text);
  if (PendingFile::replace_if_still(replacement.set_aside, location.descriptor(), location.path, shown)) return;

  // Another run took it for a leftover.
  PendingFile pending(location.descriptor(), location.path, shown, cancellation_);
  fill(pending.file(), file, replacement.text, replacement.replaced_size);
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
  note_file_system(File::open_input(files_.path_of(file)));
}

void SignatureWriter::note_file_system(const File& file) {
  const dev_t device = file.status().st_dev;
  if (last_file_system_ == device) return;
  const std::lock_guard lock(mutex_);
  if (!file_systems_.contains(device)) file_systems_.emplace(device, handle_on(file));
  last_file_system_ = device;
}

// Keeps the disk busy during a long job. Any failure is seen again by the last sync, on an older descriptor.
void SignatureWriter::sync_early(const File& file) {
  const std::lock_guard lock(mutex_);
  if (early_sync_.valid() && early_sync_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  // If no thread can start, it is deferred for good.
  early_sync_ = std::async(std::launch::async | std::launch::deferred,
                           [handle = handle_on(file)] { syncfs(handle.descriptor()); });
}

void SignatureWriter::sync() {
  const std::lock_guard lock(mutex_);
  for (const auto& [device, file] : file_systems_) {
    if (syncfs(file.descriptor()) != 0) throw system_error("cannot write the signatures to the disk");
  }
}

}  // namespace pqsign
