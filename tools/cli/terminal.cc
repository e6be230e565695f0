#include "wavekiln/tools/cli/terminal.h"

#include <atomic>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/system.h"

namespace wavekiln::cli {
namespace {

constexpr char kClearLine[] = "\r\x1b[K";

std::atomic<bool> is_interrupted = false;
std::atomic<bool> finishes_on_interrupt = false;
std::atomic<bool> is_asked_to_finish = false;
std::atomic<bool> has_bar = false;

std::string WithPrefix(double count) {
  for (const auto& [unit, prefix] : {std::pair(1e9, " G"), {1e6, " M"}, {1e3, " k"}}) {
    if (count >= unit) return absl::StrFormat("%.1f%s", count / unit, prefix);
  }
  return absl::StrFormat("%.3g ", count);
}

void EndOnSignal(bool is_interrupt) {
  if (is_interrupt && finishes_on_interrupt && !is_asked_to_finish.exchange(true)) return;
  const auto held = HoldOffSignals();
  is_interrupted = true;
  PendingFile::AbandonAll();
  // Whoever reads the messages may have stalled too.
  const std::string last = absl::StrCat(has_bar ? kClearLine : "", "wavekiln: interrupted\n");
  if (os::CanWriteWithin(os::kStandardError, 100))
    os::Write(os::kStandardError, std::as_bytes(std::span(last)));
  std::_Exit(1);
}

}  // namespace

void CatchSignals() { os::CatchSignals(EndOnSignal); }

void FinishOnInterrupt() { finishes_on_interrupt = true; }
bool IsAskedToFinish() { return is_asked_to_finish; }

std::unique_lock<std::mutex> HoldOffSignals() {
  static auto* const mutex = new std::mutex;
  return std::unique_lock(*mutex);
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

void Progress::Show(double done) {
  constexpr int kWidth = 24;
  const Clock::time_point now = Clock::now();
  if (now - shown_ < std::chrono::milliseconds(200) || done <= 0 || is_interrupted ||
      !os::IsTerminal(os::kStandardError))
    return;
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
}

}  // namespace wavekiln::cli
