// Gets many signature files onto the disk, by syncing the file systems that they lie on.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "engine/io/file.h"

namespace pqsign {

// Any thread may use it.
class SignatureSync {
 public:
  // The file may lose its lock. New files are counted, and now and then start a sync.
  void add(const File& file);
  void add_new(const File& file);

  // Returns once everything added is on the disk.
  void sync();

 private:
  std::mutex mutex_;
  std::map<dev_t, File> file_systems_;
  std::atomic<dev_t> last_file_system_ = ~dev_t{0};  // spares the lock
  std::atomic<size_t> new_files_ = 0;
  std::future<void> early_sync_;  // last, so that it is waited for first
};

}  // namespace pqsign
