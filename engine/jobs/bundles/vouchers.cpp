#include "engine/jobs/bundles/vouchers.h"

#include <fmt/format.h>

#include <algorithm>

namespace pqsign {

const KeyList& Vouchers::of(const std::string& name) const {
  const auto found = by_name.find(name);
  return found == by_name.end() ? keys : found->second;
}

void Vouchers::hold_to_entry(const InputFile& entry, InputFile& file) const {
  if (const auto key_id = entry.key_id(); key_id && std::ranges::count(of(file.path), *key_id, &KnownKey::id) == 0) {
    file.detail().problem = fmt::format("its entry names the key_id '{}', which does not sign it", excerpt(*key_id));
  } else if (entry.context() && !std::ranges::equal(*entry.context(), framing_of(*mode).context)) {
    file.detail().problem = "its entry's context differs from the job's";
    file.detail().hint = "one text is signed for all the files, under one {--context}";
  }
}

}  // namespace pqsign
