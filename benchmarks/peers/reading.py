"""How fast one core reads CSV, and what ten times the rows add to the memory."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median

from peers.process import CommandError, Finished, run, run_worker
from peers.workload import REPOSITORY, Workload

MORE_ROWS = 10
COLUMNS = ["label", *(f"I{i}" for i in range(1, 14)), *(f"C{i}" for i in range(1, 27))]

# Readers make every input of a batch, whatever the program does with it. This one does little.
READING_PROGRAM = """
data { label: "label" dense: "counts" sparse: "ids" }
op { name: "linear" type: "fc" input: "counts" output: "logit" attr { name: "size" i: 1 } }
op { type: "log_loss" input: ["logit", "label"] output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.01 } }
"""

Spelling = Callable[[bytes], bytes]
SPELLINGS: dict[str, Spelling] = {
    "plain": lambda line: line.replace(b"\t", b",") + b"\n",
    "every cell quoted, CRLF": lambda line: b'"' + line.replace(b"\t", b'","') + b'"\r\n',
}


@dataclass(frozen=True)
class ReadingOutcome:
    spelling: str
    rate: float
    peer: str
    peer_rate: float


@dataclass(frozen=True)
class GrowthOutcome:
    """Each pair is for the workload's rows and for MORE_ROWS times as many."""

    keys: tuple[int, int]
    megabytes: tuple[float, float]

    @property
    def bytes_a_key(self) -> float:
        return (self.megabytes[1] - self.megabytes[0]) * 1e6 / (self.keys[1] - self.keys[0])


def measure_reading(workload: Workload, repeats: int) -> list[ReadingOutcome]:
    program = workload.folder / "reading.pbtxt"
    program.write_text(READING_PROGRAM)
    outcomes = []
    for name, spelling in SPELLINGS.items():
        table = _write_csv(workload.criteo_text.train, spelling)
        ours, theirs = [], []
        for _ in range(repeats):
            ours.append(_train(workload, program, table, workload.rows, threads=1).seconds)
            theirs.append(run_worker("arrow_csv", table).result()["seconds"])
        peer = f"Arrow {version('pyarrow')}"
        rates = (workload.rows / median(ours), workload.rows / median(theirs))
        outcomes.append(ReadingOutcome(name, rates[0], peer, rates[1]))
    return outcomes


def measure_growth(workload: Workload) -> GrowthOutcome:
    def train_on(rows: int) -> Finished:
        log = workload.folder / "growth.tsv"
        run(workload.hedgerow, "synth", f"--rows={rows}", f"--out={log}")
        table = _write_csv(log, SPELLINGS["plain"])
        log.unlink()
        lr = REPOSITORY / "models" / "lr.pbtxt"
        return _train(workload, lr, table, rows, workload.threads)

    few, many = train_on(workload.rows), train_on(workload.rows * MORE_ROWS)
    return GrowthOutcome(
        (few.result()["keys"], many.result()["keys"]), (few.peak_megabytes, many.peak_megabytes)
    )


def _write_csv(log: Path, spelling: Spelling) -> Path:
    table = log.with_suffix(".csv")
    with log.open("rb") as lines, table.open("wb") as out:
        out.write(spelling("\t".join(COLUMNS).encode()))
        out.writelines(spelling(line[:-1]) for line in lines)
    return table


def _train(workload: Workload, program: Path, table: Path, rows: int, threads: int) -> Finished:
    flags = (f"--train={table}", "--dense=I1-I13", f"--threads={threads}", "--json")
    finished = run(workload.hedgerow, "train", program, *flags)
    if finished.result()["examples"] != rows:
        raise CommandError(f"{table} has {rows} rows, but {finished.result()} were read")
    return finished
