// Trains a program on one file and saves the model, then loads that and scores another file.
#include <iomanip>
#include <iostream>

#include "hedgerow/hedgerow.h"

namespace api = hedgerow::api;

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "Usage: clicks PROGRAM TRAINING_FILE MODEL TEST_FILE\n";
    return 2;
  }
  try {
    api::Model model(api::Program::Load(argv[1]));
    model.Train(api::Files{{argv[2]}});
    model.Save(argv[3]);

    const api::Model saved = api::Model::Load(argv[3]);
    std::cout << std::setprecision(9);
    for (const float probability : saved.Predict(api::Files{{argv[4]}}).values) {
      std::cout << probability << '\n';
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "clicks: " << error.what() << '\n';
    return 1;
  }
}
