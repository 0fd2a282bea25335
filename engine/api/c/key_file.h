// A key in memory, for an option that takes a key's file. So every such option, of any request, takes a key too.
#pragma once

#include "engine/keys/sources.h"

namespace pqsign::api {

// It has no name and is on no disk, and it is overwritten before it is closed.
class KeyFileInMemory {
 public:
  KeyFileInMemory();
  KeyFileInMemory(const KeyFileInMemory&) = delete;
  KeyFileInMemory& operator=(const KeyFileInMemory&) = delete;
  ~KeyFileInMemory();

  std::string source() const { return "fd:" + std::to_string(file_.descriptor()) + std::string(key_object_label); }
  void append(ByteView text);

  // Before each job that reads it.
  void rewind() const { file_.seek(0); }

 private:
  File file_;
  size_t size_ = 0;
};

}  // namespace pqsign::api
