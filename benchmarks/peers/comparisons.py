"""The rows of the benchmark, and how they are measured."""

import sys
from collections import defaultdict
from dataclasses import dataclass

from peers.contenders import (
    Contender,
    HedgerowOnOneThread,
    HedgerowTraining,
    Measurement,
    OnEachSeed,
    OrdinaryPyTorchTraining,
    PyTorchRecommender,
    PyTorchTraining,
    TorchRecTraining,
    VowpalWabbitTraining,
    XLearnTraining,
)
from peers.lenet import HedgerowLeNet, PyTorchLeNet
from peers.lookup import FbgemmLookup, HedgerowLookup
from peers.lookup_settings import DISTRIBUTIONS, WIDTHS
from peers.outcome import Outcome
from peers.scoring import HedgerowScoring, PeerScoring
from peers.workload import Workload

REPEATS = 3


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: Contender
    peer: Contender
    repeats: int = REPEATS  # Unless --repeats says otherwise.


def _on_events(title: str, model: str, form: str, *flags: str) -> list[Comparison]:
    ours = HedgerowTraining(model, form=f"{form}.csv", flags=flags)
    return [Comparison(f"{title} training", ours, PyTorchRecommender(model, f"{form}.npz"))]


LR = ("LR training", HedgerowTraining("lr"))
FM = ("FM training", HedgerowTraining("fm"))
DEEPFM = ("DeepFM training", HedgerowTraining("deepfm"))

# By the name with which --models selects them.
COMPARISONS = {
    "lr": [
        Comparison(*LR, VowpalWabbitTraining(), repeats=5),
        Comparison(*LR, VowpalWabbitTraining(from_cache=True)),
        Comparison(*LR, PyTorchTraining("lr")),
        Comparison(*LR, HedgerowOnOneThread("lr"), repeats=5),
    ],
    "fm": [
        Comparison(*FM, PyTorchTraining("fm"), repeats=5),
        Comparison(*FM, OrdinaryPyTorchTraining("fm"), repeats=1),
        Comparison(*FM, HedgerowOnOneThread("fm"), repeats=5),
    ],
    "deepfm": [
        Comparison(*DEEPFM, PyTorchTraining("deepfm")),
        Comparison(*DEEPFM, OrdinaryPyTorchTraining("deepfm"), repeats=1),
        Comparison(*DEEPFM, HedgerowOnOneThread("deepfm")),
    ],
    "dlrm": [
        Comparison(
            "DLRM training",
            OnEachSeed(HedgerowTraining("dlrm")),
            OnEachSeed(TorchRecTraining()),
        )
    ],
    "libffm": [
        Comparison(
            f"{model.upper()} training, from libffm",
            HedgerowTraining(model, form="libffm"),
            XLearnTraining(model),
        )
        for model in ("fm", "ffm")
    ],
    "dcn_v2": [
        Comparison("DCN-V2 training", HedgerowTraining("dcn_v2"), PyTorchRecommender("dcn_v2"), 1)
    ],
    "din": _on_events("DIN", "din", "events", "--label=click", "--ignore=purchase"),
    "mmoe": _on_events("MMoE", "mmoe", "events", "--label=click,purchase", "--ignore=history"),
    "two_tower": _on_events("two towers", "two_tower", "clicks", "--ignore=click"),
    "scoring": [
        Comparison("DeepFM scoring", HedgerowScoring(), PeerScoring("torch")),
        Comparison("DeepFM scoring, INT8", HedgerowScoring("int8"), PeerScoring("onnxruntime")),
    ],
    "lookup": [
        Comparison(
            f"lookup and update, width {width}, {distribution}",
            HedgerowLookup(width, distribution),
            FbgemmLookup(width, distribution),
            repeats=1,
        )
        for width in WIDTHS
        for distribution in DISTRIBUTIONS
    ],
    "lenet_5": [Comparison("LeNet-5 training", HedgerowLeNet(), PyTorchLeNet())],
}


def compare(rows: list[Comparison], workload: Workload, repeats: int | None) -> list[Outcome]:
    """The contenders take turns, so that a change in the machine's load falls on all."""
    runs: defaultdict[Contender, list[Measurement]] = defaultdict(list)
    turns = [(turn, row) for row in rows for turn in range(repeats or row.repeats)]
    for turn, row in sorted(turns, key=lambda pair: pair[0]):
        for contender in (row.ours, row.peer):
            if len(runs[contender]) == turn:
                runs[contender].append(contender.measure(workload))
                rate = runs[contender][-1].rate
                print(f"{row.work}: {contender.name}: {rate:,.0f}/s", file=sys.stderr)
    return [Outcome(row.work, row.peer.name, runs[row.ours], runs[row.peer]) for row in rows]
