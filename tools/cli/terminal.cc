#include "wavekiln/tools/cli/terminal.h"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>

#include "absl/strings/str_format.h"

namespace wavekiln::cli {
namespace {

constexpr char kClearLine[] = "\r\x1b[K";

std::atomic<bool> is_interrupted = false;
std::atomic<bool> has_bar = false;

std::string WithPrefix(double count) {
  for (const auto& [unit, prefix] : {std::pair(1e9, " G"), {1e6, " M"}, {1e3, " k"}}) {
    if (count >= unit) return absl::StrFormat("%.1f%s", count / unit, prefix);
  }
  return absl::StrFormat("%.3g ", count);
}

}  // namespace

void CatchSignals() {
  struct sigaction action = {};
  action.sa_handler = [](int) { is_interrupted = true; };
  action.sa_flags = SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // A hang-up stays ignored under nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

absl::Status CheckInterrupt() {
  return is_interrupted ? absl::CancelledError("interrupted") : absl::OkStatus();
}

void Say(const std::string& message) {
  std::cerr << absl::StrFormat("%swavekiln: %s\n", has_bar.exchange(false) ? kClearLine : "",
                               message);
}

void SayPeak(int64_t device_bytes) {
  Say(absl::StrFormat("peak device memory: %d bytes", device_bytes));
}

Progress::Progress(std::string unit, std::optional<double> total)
    : unit_(std::move(unit)), total_(total) {}

Progress::~Progress() {
  if (has_bar.exchange(false)) std::cerr << kClearLine;
}

absl::Status Progress::Show(double done) {
  constexpr int kWidth = 24;
  const Clock::time_point now = Clock::now();
  if (now - shown_ < std::chrono::milliseconds(200) || done <= 0 || isatty(STDERR_FILENO) == 0)
    return CheckInterrupt();
  shown_ = now;
  const double rate = done / std::chrono::duration<double>(now - start_).count();
  std::string line =
      absl::StrFormat("%s%s  %s%s/s", WithPrefix(done), unit_, WithPrefix(rate), unit_);
  if (total_) {
    const auto filled = static_cast<int>(kWidth * std::min(done / *total_, 1.0));
    const int64_t left = std::llround((*total_ - done) / rate);
    line = absl::StrFormat("[%s%s] %3.0f%%  %s%s/s  %d:%02d left", std::string(filled, '#'),
                           std::string(kWidth - filled, '-'), 100 * done / *total_,
                           WithPrefix(rate), unit_, left / 60, left % 60);
  }
  has_bar = true;
  std::cerr << kClearLine + line;
  return CheckInterrupt();
}

}  // namespace wavekiln::cli
