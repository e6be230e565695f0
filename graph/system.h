// All that the library and the program ask of the system beyond standard C++. system.cc has it for
// Linux, and a port replaces that file.
//
// A file is a descriptor. What fails gives -1 or false, and sets errno.

#ifndef WAVEKILN_GRAPH_SYSTEM_H_
#define WAVEKILN_GRAPH_SYSTEM_H_

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace wavekiln::os {

using Path = std::filesystem::path;

inline constexpr int kStandardInput = 0;
inline constexpr int kStandardOutput = 1;
inline constexpr int kStandardError = 2;

int OpenToRead(const Path& path);
int Duplicate(int file);
bool Close(int file);
// At an offset, or else where the file stands. It waits for a byte, and gives 0 at the end.
int64_t Read(int file, std::span<std::byte> bytes, std::optional<int64_t> offset = {});
// All of them.
bool Write(int file, std::span<const std::byte> bytes, std::optional<int64_t> offset = {});
bool CanReadWithin(int file, int milliseconds);
bool CanWriteWithin(int file, int milliseconds);
int64_t SizeOf(int file);
bool IsTerminal(int file);
void SetPermissions(int file, std::filesystem::perms permissions);
bool MayRead(const Path& path);
bool MayWrite(const Path& path);
// It is the same, whichever links, mounts or spellings lead to a file.
std::optional<std::pair<uint64_t, uint64_t>> IdentityOf(const Path& path);

// Both vanish when they are closed.
int CreateScratch(const Path& folder);
int CreateInMemory();
// So does this, unless GiveName is called. It may always fail, and then the next three serve.
int CreateNameless(const Path& folder);
Path PathOfNameless(int file);
bool GiveName(int file, const Path& path);
// A file that is new, and is known to be in use for as long as it is open.
int CreateLocked(const Path& path);
void RemoveUnlessLocked(const Path& path);

// One on a disk, not in memory; and the user's, which is empty if there is none.
std::string ScratchFolder();
std::string CacheFolder();

// Within the process's affinity and its container's quotas.
int UsableCores();
int64_t UsableMemory();
// A hint for memory that is about to be filled.
void AskForHugePages(void* start, size_t bytes);

// A thread that gets no signals, since those are the application's.
std::thread StartQuietThread(std::function<void()> work);
// -1, if it is not known.
int CurrentCore();
void KeepOffCore(int core, std::span<std::thread> threads);
void OnForkInChild(void (*handler)());

// While the result lives, the thread's text is UTF-8, and its numbers have decimal points.
std::shared_ptr<void> UsePlainLocale();

// By a name such as "vulkan", and the version of its interface. If that gives null, `why` says so.
void* OpenLibrary(const std::string& name, const std::string& version, std::string* why = nullptr);
void* FindSymbol(void* library, const char* name);

// The end to read, and the end to write.
bool MakePipe(std::array<int, 2>& ends);
// Starts a program from PATH, with these standard files, and gives its id. With an input of -1 it
// reads nothing.
int64_t Spawn(const std::vector<std::string>& arguments, const std::array<int, 3>& files);
// Both wait for its end.
bool Succeeds(int64_t process);
void Kill(int64_t process);

// Has a thread call this whenever the process is asked to end, and say whether that was by Ctrl-C.
// A closed pipe or too large a file becomes an error of the write. Call it before any other thread
// starts.
void CatchSignals(void (*handler)(bool is_interrupt));

}  // namespace wavekiln::os

#endif  // WAVEKILN_GRAPH_SYSTEM_H_
