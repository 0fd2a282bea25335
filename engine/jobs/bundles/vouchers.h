// The keys that sign one text about many files, and in which mode.
#pragma once

#include "engine/jobs/files/input_file.h"

namespace pqsign {

struct Vouchers {
  const Mode* mode;
  KeyList keys;
  std::map<std::string, KeyList> by_name;  // where the keys are not the same for every file

  const KeyList& of(const std::string& name) const;

  // A manifest's entry may name a key and a context. If they are not these, it is the problem of `file`.
  void hold_to_entry(const InputFile& entry, InputFile& file) const;
};

}  // namespace pqsign
