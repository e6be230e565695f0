#include "wavekiln/tools/io/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

bool Succeeds(pid_t id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace

absl::StatusOr<std::array<std::shared_ptr<OpenFile>, 2>> MakePipe() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "cannot make a pipe");
  return std::array{std::make_shared<OpenFile>(ends[0], "a pipe"),
                    std::make_shared<OpenFile>(ends[1], "a pipe")};
}

absl::StatusOr<std::shared_ptr<Child>> Child::Start(const std::vector<std::string>& arguments,
                                                    const OpenFile* input) {
  const std::string& name = arguments[0];
  WK_ASSIGN_OR_RETURN(const auto output, MakePipe());
  // A pipe for its messages could fill while we wait for its output.
  const auto messages = std::make_shared<OpenFile>(memfd_create("messages", MFD_CLOEXEC), name);
  if (messages->descriptor() < 0) return absl::ErrnoToStatus(errno, "cannot run " + name);

  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroys = [&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  };
  input != nullptr
      ? posix_spawn_file_actions_adddup2(&files, input->descriptor(), STDIN_FILENO)
      : posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output[1]->descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, messages->descriptor(), STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> words;
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_t id = 0;
  if (const int error = posix_spawnp(&id, name.c_str(), &files, &attributes, words.data(), environ))
    return absl::ErrnoToStatus(error, "cannot run " + name);
  return std::make_shared<Child>(name, id, output[0], messages);
}

Child::~Child() {
  if (id_ != 0 && kill(id_, SIGKILL) == 0) Succeeds(id_);
}

absl::StatusOr<int64_t> Child::ReadSome(std::span<std::byte> bytes) {
  WK_ASSIGN_OR_RETURN(const int64_t count, output_.ReadSome(bytes));
  if (count == 0 && id_ != 0 && !Succeeds(std::exchange(id_, 0)))
    outcome_ = Invalid(name_, " failed: ", FirstMessage());
  WK_RETURN_IF_ERROR(outcome_);
  return count;
}

std::vector<std::string> Child::warnings() const {
  if (messages_->size() == 0) return {};
  return {absl::StrCat("it may be damaged or cut off; ", name_, " says: ", FirstMessage())};
}

std::string Child::FirstMessage() const {
  std::string text = messages_->Peek(0, 300);
  text.erase(std::ranges::find_if(text, absl::ascii_iscntrl), text.end());
  return text;
}

}  // namespace wavekiln
