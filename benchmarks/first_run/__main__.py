"""Trains `auto`, CatBoost and LightGBM with their defaults on real tables, one after another."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

from first_run import contenders, tables
from first_run.contenders import Result

CONTENDERS = {
    "Hedgerow": contenders.ours,
    "CatBoost": contenders.cat_boost,
    "LightGBM": contenders.light_gbm,
}
PARTS = {"tuning": tables.TUNING, "held_apart": tables.HELD_APART}


def _cell(result: Result) -> str:
    auc = "" if result.auc is None else f"{result.auc:.4f} / "
    return f"{auc}{result.loss:.4g} / {result.cpu_seconds:.2f} s"


def _against(own: list[Result], peer: list[Result]) -> str:
    pairs = list(zip(own, peer, strict=True))
    gains = [a.auc - b.auc for a, b in pairs if a.auc is not None and b.auc is not None]
    total = sum(a.cpu_seconds for a in own) / sum(b.cpu_seconds for b in peer)
    return (
        f"mean AUC {fmean(gains or [0]):+.4f}, "
        f"loss {geometric_mean(a.loss / b.loss for a, b in pairs):.3f}x, "
        f"CPU time {geometric_mean(a.cpu_seconds / b.cpu_seconds for a, b in pairs):.3f}x "
        f"({total:.3f}x in all)"
    )


def compare(part: str, names: list[str]) -> None:
    print(f"\n| {part}: AUC / loss / CPU time | {' | '.join(CONTENDERS)} |\n|---|---|---|---|")
    results: dict[str, list[Result]] = {name: [] for name in CONTENDERS}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            tables.write(name, Path(folder))
            for contender, run in CONTENDERS.items():
                results[contender].append(run(tables.TABLES[name], Path(folder)))
        print(f"| {name} | {' | '.join(_cell(own[-1]) for own in results.values())} |", flush=True)
    print()
    for peer in ("CatBoost", "LightGBM"):
        print(f"Against {peer}: {_against(results['Hedgerow'], results[peer])}")


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/run.sh first_run", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables.TABLES, default=list(tables.TABLES))
    chosen = parser.parse_args().tables
    for part, own in PARTS.items():
        if names := [name for name in own if name in chosen]:
            compare(part, names)


if __name__ == "__main__":
    main()
