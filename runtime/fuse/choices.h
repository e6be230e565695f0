// The decisions of planning that a model cannot be sure of, and that timing may overrule.

#ifndef WAVEKILN_RUNTIME_FUSE_CHOICES_H_
#define WAVEKILN_RUNTIME_FUSE_CHOICES_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wavekiln/graph/program.h"

namespace wavekiln {

// Questions and answers are text, so that they can be kept between processes and releases.
class Choices {
 public:
  using Recall = std::function<std::optional<std::string>(const std::string& question)>;
  struct Question {
    std::string topic;  // For people.
    std::vector<std::string> options;
    std::optional<std::string> answer = {};
  };

  // With no `recall`, each answer is the first option.
  explicit Choices(Recall recall = {}) : recall_(std::move(recall)) {}

  // The questions from now on are about this program. They are the same for one that differs only
  // in its batches and its length, or is a block of it, unless just one of the two is small.
  void SetSubject(const Program& program);

  // The position of the answer. The options come best first, by the model.
  size_t Choose(const std::string& topic, const std::vector<std::string>& options);

  const std::map<std::string, Question>& asked() const { return asked_; }

 private:
  Recall recall_;
  std::string subject_;
  std::map<std::string, Question> asked_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_CHOICES_H_
