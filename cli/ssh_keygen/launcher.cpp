// The installed pqsign-ssh-keygen, which runs the pqsign beside it under this name. A wheel cannot hold a link, and a
// second copy would double each package.
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>

int main(int /*argc*/, char** argv) {
  std::error_code unread;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", unread).parent_path() / "pqsign";
  std::string name = "pqsign-ssh-keygen";
  argv[0] = name.data();
  if (!unread) execv(program.c_str(), argv);
  std::perror("pqsign-ssh-keygen: error: cannot run the pqsign that is installed beside it");
  return 2;
}
