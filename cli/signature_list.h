// The file of --signatures, whose entries may be in any order. Only an index of it is held in memory.
#pragma once

#include "cli/file_list.h"

namespace pqsign {

class SignatureList {
 public:
  // Reads the file through. A line that cannot be used is reported as a failure of the job.
  SignatureList(Job& job, const Root& root);

  // For one thread.
  class Finder {
   public:
    explicit Finder(SignatureList& list) : list_(list) {}

    // The item's entry, which lasts until the next call; null if it has none. Throws Error if it has several, or if
    // the entry is an error record.
    const Record* find(const Label& item);

   private:
    friend SignatureList;
    const Record& load(size_t index);
    const Record* find_by(uint64_t key, const std::string& name);

    SignatureList& list_;
    RecordParser parser_{RecordParser::Use::Entry};
    Bytes line_;
  };

  bool found() const { return static_cast<bool>(file_); }

  // Marks the entries of a file that another shard verifies.
  void set_aside(const std::string& path);

  // Reports as missing each entry that no item has asked for, unless it is for a line up to `last_line_elsewhere`.
  void report_unmatched(uint64_t last_line_elsewhere);

 private:
  struct Entry {
    uint64_t key;  // the line, or a hash of the path with its top bit set
    uint64_t offset;
    uint32_t size;
    bool matched;  // set and read through std::atomic_ref
  };

  class Indexer;

  std::span<Entry> with_key(uint64_t key);

  Job& job_;
  const Root& root_;
  File file_;
  std::vector<Entry> entries_;
};

// For a record that has an `error` in place of a signature.
Error signing_failed(const Record& record);

}  // namespace pqsign
