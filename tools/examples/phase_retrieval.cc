// Finds a picture from the magnitudes of its diffraction patterns, by gradient descent.
//
//     example_phase_retrieval picture.npy found.npy

#include <iostream>
#include <numbers>

#include "must.h"
#include "wavekiln/wavekiln.h"

namespace wk = wavekiln;

namespace {

// What a detector sees of the picture through each of four plates of random phase.
wk::Operand Magnitudes(wk::Operand picture, wk::Operand plates) {
  return wk::Abs(wk::Fft2d(picture * plates, {.norm = "ortho"}));
}

wk::Graph Experiment() {
  wk::Graph graph;
  const wk::Operand picture = wk::Cast(graph.Input({"picture"}), wk::DType::kFloat32);
  const wk::Operand plates = wk::Exp(graph.Input({"turns"}) * std::complex(0.0, std::numbers::pi));
  graph.Output("truth", picture);
  graph.Output("plates", plates);
  graph.Output("seen", Magnitudes(picture, plates));
  return graph;
}

// One step, with momentum. The backward pass shares its kernels with the forward one.
wk::Graph Descent() {
  wk::Graph graph;
  const wk::Operand guess = graph.Input({"guess"});
  const wk::Operand misfit = Magnitudes(guess, graph.Input({"plates"})) - graph.Input({"seen"});
  const wk::Operand speed =
      0.6 * graph.Input({"speed"}) - 0.25 * wk::Grad(wk::Sum(misfit * misfit), guess);
  graph.Output("guess", guess + speed);
  graph.Output("speed", speed);
  return graph;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3)
    Must(absl::InvalidArgumentError("give the NPY files of a picture and of the result"));
  const wk::Device device = Must(wk::Device::Open({.selector = wk::DefaultSelector()}));
  const wk::Tensor picture = Must(wk::ReadNpy(argv[1]));
  if (picture.shape().size() != 2) Must(absl::InvalidArgumentError("the picture must be a matrix"));
  const wk::Shape plates = {4, picture.shape()[0], picture.shape()[1]};
  const wk::TensorMap setup = {{"picture", picture},
                               {"turns", wk::Noise({wk::DType::kFloat32, plates})}};
  wk::TensorMap state =
      Must(Must(wk::Compile(Experiment(), device, {.inputs = wk::TypesOf(setup)})).Run(setup));
  const wk::Tensor truth = state.extract("truth").mapped();

  state["speed"] = state["guess"] = wk::Tensor(truth.type());
  std::ranges::fill(state["guess"].mutable_values<float>(), 1);
  wk::Executable descend = Must(wk::Compile(Descent(), device, {.inputs = wk::TypesOf(state)}));
  double error = 1;
  for (int step = 1; step <= 200 && error > 1e-4; ++step) {
    for (const auto& [name, next] : Must(descend.Run(state))) state[name] = next;
    error = wk::RelativeError(state["guess"], truth);
    if (step % 5 == 0 || error <= 1e-4)
      std::cout << "Step " << step << ": relative error " << error << "\n";
  }
  Must(wk::WriteNpy(argv[2], state["guess"]));
  return error <= 1e-4 ? 0 : 1;
}
