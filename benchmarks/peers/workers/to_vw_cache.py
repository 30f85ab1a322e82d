"""Writes Vowpal Wabbit's binary cache of a log: TRAIN.vw CACHE."""

import sys

from vowpalwabbit import Workspace

from peers.workers.vowpal_wabbit import TRAINING_FLAGS

if __name__ == "__main__":
    text, cache = sys.argv[1:]
    Workspace(arg_list=[*TRAINING_FLAGS, "-d", text, "--cache_file", cache]).finish()
