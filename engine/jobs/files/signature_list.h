// A file of signatures in JSON Lines, whose entries may be in any order. Only an index of it is held in memory.
#pragma once

#include "engine/io/root.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

class SignatureList {
 public:
  // Reads the file through. If it is missing, or has a line that cannot be used, the ledger is told.
  SignatureList(Job& job, const Root& root, const std::string& path);

  // For one thread.
  class Finder {
   public:
    explicit Finder(SignatureList& list) : list_(list), namer_(list.root_) {}

    // The item's entry, which lasts until the next call; null if it has none. Throws Error if it has several, or if
    // the entry is an error record.
    const Record* find(const Label& item);

    // Marks the entry of an item that another shard verifies.
    void set_aside(const Label& item);

    // Appends all the item's entries, as they are.
    void copy_entries(const Label& item, TextBuffer& out);

   private:
    friend SignatureList;

    const Record& load(size_t index);
    void copy(size_t index, TextBuffer& out);
    std::string_view read_line(uint64_t offset, size_t size);
    void match(const Label& item);
    void match_path(std::string_view path);

    SignatureList& list_;
    RecordParser parser_{RecordParser::Use::Entry};
    Root::Namer namer_;
    Bytes window_;  // a part of the file, and then padding
    uint64_t window_offset_ = 0;
    size_t window_size_ = 0;
    size_t lines_in_order_ = 0;
    uint64_t last_end_ = 0;
    std::vector<size_t> matches_;
    std::optional<size_t> loaded_;
    const Record* record_ = nullptr;
  };

  bool exists() const { return static_cast<bool>(file_); }

  // Writes each entry that no item has asked for, as it is.
  void copy_unmatched(PlannedOutput& output);

  // Reports as missing each entry that no item has asked for.
  void report_unmatched();

  // Throws Error if the list is not as it was when it was indexed.
  void confirm_unchanged() const;

 private:
  struct Entry {
    uint64_t key;  // the line, or the key of the path
    uint64_t offset;
    uint32_t size;
    bool matched;  // set through std::atomic_ref
  };

  class Indexer;

  static uint64_t key_of_path(Root::Namer& namer, std::string_view path);
  std::pair<size_t, size_t> range_of(uint64_t key) const;

  Job& job_;
  const Root& root_;
  const std::string name_;
  File file_;
  FileStamp stamp_;
  std::vector<Entry> entries_;
};

// For a job that replaces the list with one that has everything in it. Begins the job, and makes `output` that of its
// records. Throws Error if the list is missing, or has a line that would be lost.
std::unique_ptr<SignatureList> open_list_to_rewrite(Job& job, const Root& root, PlannedOutput& output);

}  // namespace pqsign
