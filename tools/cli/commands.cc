#include "tools/cli/commands.h"

namespace hedgerow::cli {
namespace {

// Adds the flags of every command that runs a program.
std::vector<std::string> Computing(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"set", "plugin", "threads", "place", "disable_passes"});
  return flags;
}

}  // namespace

const std::vector<Command>& Commands() {
  static const std::vector<Command> commands = {
      {"train",
       "PROGRAM",
       "Train a program's model on data files.",
       "train models/fm.pbtxt --train=train.tsv --eval=test.tsv --out=fm.model",
       {"train"},
       Computing({"eval", "out", "resume", "epochs", "batch_size", "seed", "format", "json"}),
       &Train},
      {"eval",
       "MODEL",
       "Measure a model's AUC, log loss and accuracy.",
       "eval fm.model --data=test.tsv",
       {"data"},
       Computing({"batch_size", "format", "json"}),
       &Eval},
      {"predict",
       "MODEL",
       "Print a model's prediction for each example, in order.",
       "predict fm.model --data=test.tsv",
       {"data"},
       Computing({"batch_size", "format"}),
       &Predict},
      {"run",
       "PROGRAM",
       "Run a program on variables fed as JSON, and print chosen variables.",
       "run toy.pbtxt --feed=steps.jsonl --fetch=loss,w",
       {},
       Computing({"feed", "fetch", "load", "out", "seed"}),
       &Run},
      {"check",
       "PROGRAM",
       "Check a program without running it.",
       "check models/fm.pbtxt --expand",
       {},
       {"expand", "set", "plugin"},
       &Check},
      {"graph",
       "PROGRAM",
       "Print a program as a Graphviz graph.",
       "graph models/fm.pbtxt | dot -Tsvg > fm.svg",
       {},
       {"expand", "plan", "set", "plugin", "disable_passes"},
       &DrawGraph},
      {"inspect",
       "MODEL",
       "Check a saved model, and list its tables and parameters.",
       "inspect fm.model",
       {},
       {"json"},
       &Inspect},
      {"ops",
       "[NAME]",
       "List the operators, optimizers, initializers and hooks, or describe one.",
       "ops sequence_pool",
       {},
       {"markdown", "plugin"},
       &ListOps},
      {"synth",
       "",
       "Write a Criteo-shaped click log with a planted signal.",
       "synth --rows=1000000 --out=train.tsv",
       {},
       {"rows", "first_row", "seed", "out", "threads"},
       &Synth},
  };
  return commands;
}

}  // namespace hedgerow::cli
