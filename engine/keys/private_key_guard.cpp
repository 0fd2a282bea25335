#include "engine/keys/private_key_guard.h"

#include <unistd.h>

#include "engine/io/file.h"
#include "engine/io/paths.h"
#include "formats/keys/private_key_check.h"

namespace pqsign {

void refuse_private_key(ByteView text, const std::string& name) {
  if (!holds_private_key(text.first(std::min(text.size(), private_key_search_size)))) return;
  throw RefusedError(name + " holds a private key, which this job would give away", "check which file was meant");
}

void refuse_private_key_at(const std::string& path) {
  const auto status = status_of(path == "-" ? "/dev/stdin" : path);
  if (!status || !S_ISREG(status->st_mode)) return;
  SecretBytes start(std::min<size_t>(status->st_size, private_key_search_size));
  const ssize_t size = pread(File::open_input(path).descriptor(), start.data(), start.size(), 0);  // moves no offset
  if (size < 0) throw system_error("cannot read " + input_name(path));
  refuse_private_key(ByteView(start).first(size), input_name(path));
}

}  // namespace pqsign
