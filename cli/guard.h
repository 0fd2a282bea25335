// Keeps a job's outputs off its inputs and off each other.
#pragma once

#include <map>
#include <vector>

#include "cli/file.h"

namespace pqsign {

// Add the outputs first. Clashes are only noted, so that all are known, until enforce().
class Guard {
 public:
  // `what` completes "it is ...". "-" is standard output or standard input.
  void add_output(const std::string& path, const std::string& what);
  void add_input(const std::string& path, const std::string& what);

  void add_item(FileId id, const std::string& path);

  // Throws for the first clash.
  void enforce() const;

  bool may_write(const std::string& path) const;

  // What the file is, if it is an input; else null.
  const std::string* input(FileId id) const;

  // The regular files that will be written, as resolved paths.
  std::vector<std::string> output_paths() const;

 private:
  struct Target {
    std::string path;
    std::string resolved;
    std::optional<FileId> id;
    std::string what;
    bool clashed = false;
  };

  void check(const std::string& resolved, std::optional<FileId> id, const std::string& what);

  std::vector<Target> outputs_;
  std::map<FileId, std::string> inputs_;
  std::string reader_of_standard_input_;
  std::optional<Error> first_clash_;
};

}  // namespace pqsign
