// What passes between a run and the person at the terminal.

#ifndef WAVEKILN_TOOLS_CLI_TERMINAL_H_
#define WAVEKILN_TOOLS_CLI_TERMINAL_H_

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

namespace wavekiln::cli {

// From now on Ctrl-C, or a request to end, ends the process at once with status 1, whatever it is
// waiting for, and leaves no PendingFile. A closed pipe is an error to return. Call it before any
// thread is started.
void CatchSignals();
// For a recording that has no end of its own: the first Ctrl-C from now on only asks for one.
void FinishOnInterrupt();
bool IsAskedToFinish();
// While this is held, such an end waits.
[[nodiscard]] std::unique_lock<std::mutex> HoldOffSignals();

// A line on standard error, above any progress bar.
void Say(const std::string& message);
void SayPeak(int64_t device_bytes);
inline void Warn(const std::string& about, const std::string& message) {
  Say("warning: " + about + ": " + message);
}

// A bar on standard error, if that is a terminal and the work takes a while.
class Progress {
 public:
  Progress(std::string unit, std::optional<double> total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Show(double done);

 private:
  using Clock = std::chrono::steady_clock;

  std::string unit_;
  std::optional<double> total_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_TERMINAL_H_
