#include "engine/jobs/files/signature_sync.h"

#include <sys/file.h>
#include <unistd.h>

namespace pqsign {
namespace {

constexpr size_t files_between_syncs = 32768;

// A copy of the descriptor, without the lock of a PendingFile, which it would otherwise keep.
File handle_on(const File& file) {
  flock(file.descriptor(), LOCK_UN);
  return File::duplicate(file.descriptor(), file.name());
}

}  // namespace

void SignatureSync::add(const File& file) {
  const dev_t device = file.status().st_dev;
  if (last_file_system_ == device) return;
  const std::lock_guard lock(mutex_);
  if (!file_systems_.contains(device)) file_systems_.emplace(device, handle_on(file));
  last_file_system_ = device;
}

// An early sync keeps the disk busy during a long job. Any failure is seen again by the last, on an older descriptor.
void SignatureSync::add_new(const File& file) {
  add(file);
  if (++new_files_ % files_between_syncs != 0) return;
  const std::lock_guard lock(mutex_);
  if (early_sync_.valid() && early_sync_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  // If no thread can start, it is deferred for good.
  early_sync_ = std::async(std::launch::async | std::launch::deferred,
                           [handle = handle_on(file)] { syncfs(handle.descriptor()); });
}

void SignatureSync::sync() {
  const std::lock_guard lock(mutex_);
  for (const auto& [device, file] : file_systems_) {
    if (syncfs(file.descriptor()) != 0) throw system_error("cannot write the signatures to the disk");
  }
}

}  // namespace pqsign
