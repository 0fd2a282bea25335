#include "engine/api/c/key_file.h"

#include <sys/mman.h>

namespace pqsign::api {

KeyFileInMemory::KeyFileInMemory() : file_(memfd_create("key", MFD_CLOEXEC), "a key in memory") {
  if (!file_) throw system_error("cannot hold a key in memory");
}

KeyFileInMemory::~KeyFileInMemory() {
  void* pages = mmap(nullptr, size_, PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (pages == MAP_FAILED) return;
  wipe({static_cast<uint8_t*>(pages), size_});
  munmap(pages, size_);
}

void KeyFileInMemory::append(ByteView text) {
  file_.seek(size_);
  file_.write(as_text(text));
  size_ += text.size();
}

}  // namespace pqsign::api
