#include "engine/io/attributes.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>

namespace pqsign {
namespace {

constexpr const char* access_list = "system.posix_acl_access";

// The others are the system's, and some of those hold a hash of the older bytes.
bool is_users_own(std::string_view name) { return name.starts_with("user.") || name.starts_with("system."); }

void copy_extended_attributes(const std::string& path, const File& to) {
  fremovexattr(to.descriptor(), access_list);  // which it may have from its directory
  if (listxattr(path.c_str(), nullptr, 0) <= 0) return;

  std::string names(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = listxattr(path.c_str(), names.data(), names.size());
  if (size < 0) throw system_error("cannot keep its attributes");
  for (const char* name = names.data(); name < names.data() + size; name += std::strlen(name) + 1) {
    if (!is_users_own(name) && std::string_view(name) != "security.selinux") continue;
    const ssize_t length = getxattr(path.c_str(), name, value.data(), value.size());
    const bool is_copied = length >= 0 && fsetxattr(to.descriptor(), name, value.data(), length, 0) == 0;
    if (!is_copied && is_users_own(name)) throw system_error(std::string("cannot keep its attribute ") + name);
  }
}

}  // namespace

// The mode comes last, since one without the right to write would bar the rest.
void copy_attributes(const std::string& path, const File& to) {
  const auto older = status_of(path);
  if (!older) return;
  copy_extended_attributes(path, to);
  const int descriptor = to.descriptor();
  std::ignore = fchown(descriptor, older->st_uid, older->st_gid) == 0 || fchown(descriptor, -1, older->st_gid) == 0;
  if ((to.status().st_mode & 0777) != (older->st_mode & 0777) && fchmod(descriptor, older->st_mode & 0777) != 0) {
    throw system_error("cannot keep its mode");
  }
}

}  // namespace pqsign
