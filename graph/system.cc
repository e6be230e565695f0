#include "wavekiln/graph/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <fstream>

#include "absl/cleanup/cleanup.h"

namespace wavekiln::os {
namespace {

struct stat StatusOf(int file) {
  struct stat status = {};
  fstat(file, &status);
  return status;
}

bool Poll(int file, int16_t event, int milliseconds) {
  pollfd wanted = {file, event, 0};
  return poll(&wanted, 1, milliseconds) > 0;
}

// The least limit that the process's control group and those above it set in a file of this name.
// The file holds "max" or a number, and perhaps a period to divide that by.
int64_t GroupLimit(const char* name) {
  std::ifstream groups("/proc/self/cgroup");
  Path group = "/";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  for (int64_t least = INT64_MAX;; group = group.parent_path()) {
    std::ifstream file("/sys/fs/cgroup" / group.relative_path() / name);
    int64_t limit = 0;
    int64_t period = 0;
    if (file >> limit && limit > 0)
      least = std::min(least, file >> period && period > 0 ? (limit - 1) / period + 1 : limit);
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace

int OpenToRead(const Path& path) { return open(path.c_str(), O_RDONLY | O_CLOEXEC); }
int Duplicate(int file) { return fcntl(file, F_DUPFD_CLOEXEC, 0); }
bool Close(int file) { return close(file) == 0; }

int64_t Read(int file, std::span<std::byte> bytes, std::optional<int64_t> offset) {
  for (;; CanReadWithin(file, -1)) {
    const ssize_t count = offset ? pread(file, bytes.data(), bytes.size(), *offset)
                                 : read(file, bytes.data(), bytes.size());
    if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count;
  }
}

bool Write(int file, std::span<const std::byte> bytes, std::optional<int64_t> offset) {
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const std::span rest = bytes.subspan(done);
    const ssize_t count = offset ? pwrite(file, rest.data(), rest.size(), *offset + done)
                                 : write(file, rest.data(), rest.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    count < 0 ? static_cast<void>(CanWriteWithin(file, -1)) : static_cast<void>(done += count);
  }
  return true;
}

bool CanReadWithin(int file, int milliseconds) { return Poll(file, POLLIN, milliseconds); }
bool CanWriteWithin(int file, int milliseconds) { return Poll(file, POLLOUT, milliseconds); }
int64_t SizeOf(int file) { return StatusOf(file).st_size; }
bool IsTerminal(int file) { return isatty(file) != 0; }
bool MayRead(const Path& path) { return access(path.c_str(), R_OK) == 0; }
bool MayWrite(const Path& path) { return access(path.c_str(), W_OK) == 0; }

void SetPermissions(int file, std::filesystem::perms permissions) {
  fchmod(file, static_cast<mode_t>(permissions));
}

std::optional<std::pair<uint64_t, uint64_t>> IdentityOf(const Path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

int CreateScratch(const Path& folder) {
  int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  // Some file systems need a name, if only for a moment.
  if (std::string path = folder / "wavekiln-XXXXXX";
      file < 0 && (file = mkostemp(path.data(), O_CLOEXEC)) >= 0)
    unlink(path.c_str());
  return file;
}

int CreateInMemory() { return memfd_create("wavekiln", MFD_CLOEXEC); }

int CreateNameless(const Path& folder) {
  const int file = open((folder / ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (file < 0 || access(PathOfNameless(file).c_str(), F_OK) == 0) return file;
  close(file);
  return -1;
}

Path PathOfNameless(int file) { return "/proc/self/fd/" + std::to_string(file); }

bool GiveName(int file, const Path& path) {
  flock(file, LOCK_EX);
  return linkat(AT_FDCWD, PathOfNameless(file).c_str(), AT_FDCWD, path.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

// Until it is locked, another process may remove it.
int CreateLocked(const Path& path) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0 || flock(file, LOCK_EX) != 0 || StatusOf(file).st_nlink > 0) return file;
  close(file);
  errno = EEXIST;
  return -1;
}

void RemoveUnlessLocked(const Path& path) {
  const int file = open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return;
  if (flock(file, LOCK_EX | LOCK_NB) == 0 && StatusOf(file).st_nlink > 0) unlink(path.c_str());
  close(file);
}

std::string ScratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && chosen[0] != '\0' ? chosen : "/var/tmp";
}

// The XDG specification says to ignore a path that is not absolute.
std::string CacheFolder() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  if (base != nullptr && base[0] == '/') return base;
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? std::string(home) + "/.cache" : "";
}

int UsableCores() {
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : std::max(std::thread::hardware_concurrency(), 1U);
  return static_cast<int>(std::min(cores, GroupLimit("cpu.max")));
}

int64_t UsableMemory() {
  return std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                           GroupLimit("memory.max"));
}

void AskForHugePages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::thread StartQuietThread(std::function<void()> work) {
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  const absl::Cleanup restores = [&] { pthread_sigmask(SIG_SETMASK, &earlier, nullptr); };
  return std::thread(std::move(work));
}

int CurrentCore() { return sched_getcpu(); }

void KeepOffCore(int core, std::span<std::thread> threads) {
  cpu_set_t others;
  if (sched_getaffinity(0, sizeof(others), &others) != 0) return;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) == 0) return;
  for (std::thread& thread : threads)
    pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others);
}

void OnForkInChild(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

std::shared_ptr<void> UsePlainLocale() {
  locale_t plain = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (plain == nullptr) plain = newlocale(LC_ALL_MASK, "C", nullptr);
  return {plain, [plain, earlier = uselocale(plain)](void*) {
            uselocale(earlier);
            freelocale(plain);
          }};
}

void* OpenLibrary(const std::string& name, const std::string& version, std::string* why) {
  void* const library = dlopen(("lib" + name + ".so." + version).c_str(), RTLD_NOW);
  if (library == nullptr && why != nullptr) *why = dlerror();
  return library;
}

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }

bool MakePipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

int64_t Spawn(const std::vector<std::string>& arguments, const std::array<int, 3>& files) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) {
    files[i] >= 0 ? posix_spawn_file_actions_adddup2(&actions, files[i], i)
                  : posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDONLY, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> words;
  for (const std::string& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  pid_t id = 0;
  const int error = posix_spawnp(&id, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  return error == 0 ? id : -1;
}

bool Succeeds(int64_t process) {
  int status = 0;
  while (waitpid(static_cast<pid_t>(process), &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

void Kill(int64_t process) {
  if (kill(static_cast<pid_t>(process), SIGKILL) == 0) Succeeds(process);
}

void CatchSignals(void (*handler)(bool)) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals, number);
  // A hang-up stays ignored under nohup.
  if (struct sigaction earlier = {};
      sigaction(SIGHUP, nullptr, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
    sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([=] {
    for (int number = 0;;) {
      if (sigwait(&signals, &number) == 0) handler(number == SIGINT);
    }
  }).detach();
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

}  // namespace wavekiln::os
