// Runs a command on the device cpu, once with each instruction set that this processor has.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "wavekiln/runtime/cpu/vector/loops.h"

int main(int, char** argv) {
  setenv("WAVEKILN_DEVICE", "cpu", 1);
  int failures = 0;
  for (const wavekiln::cpu::Loops& set : wavekiln::cpu::InstructionSets()) {
    std::cout << "WAVEKILN_CPU=" << set.name << std::endl;
    setenv("WAVEKILN_CPU", set.name.c_str(), 1);
    pid_t child = 0;
    int status = 1;
    if (posix_spawnp(&child, argv[1], nullptr, nullptr, argv + 1, environ) == 0)
      waitpid(child, &status, 0);
    failures += status != 0 ? 1 : 0;
  }
  return failures;
}
