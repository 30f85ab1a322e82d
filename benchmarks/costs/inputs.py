"""Generated inputs. Each is written a line at a time, so that the driver stays small."""

import json
import random
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from peers.process import run

COUNTS = [f"I{i}" for i in range(1, 14)]
FIELDS = [f"C{i}" for i in range(1, 27)]

Spelling = Callable[[str, list[str], list[str]], str]


def _index(field: int, text: str) -> int:
    return zlib.crc32(text.encode(), field) % (1 << 22)


def _json_line(label: str, counts: list[str], ids: list[str]) -> str:
    numbers = {name: int(text) if text else None for name, text in zip(COUNTS, counts, strict=True)}
    return json.dumps({"label": int(label), **numbers, **dict(zip(FIELDS, ids, strict=True))})


def _tokens(pattern: str, first: str = "{}") -> Spelling:
    def spell(label: str, _: list[str], ids: list[str]) -> str:
        words = (
            pattern.format(field=i, slot=i + 2, text=text, index=_index(i, text))
            for i, text in enumerate(ids)
        )
        return " ".join([first.format(label), *words])

    return spell


# The first two hold all 39 columns of a synthetic row, and the others its 26 ids.
SPELLINGS: dict[str, Spelling] = {
    "csv": lambda label, counts, ids: ",".join([label, *counts, *ids]),
    "jsonl": _json_line,
    "ids.csv": lambda label, _, ids: ",".join([label, *ids]),
    "libsvm": _tokens("{index}:1"),
    "libffm": _tokens("{field}:{index}:1"),
    "vw": _tokens("|C{field} {text}"),
    "multislot": _tokens("1 {index}", "1 {}"),
    "slot_feasign": _tokens("C{field}:{index}", "click:{}"),
    "feasign_slot": _tokens("{index}:{slot}", "{}:1"),
}
HEADERS = {"csv": ["label", *COUNTS, *FIELDS], "ids.csv": ["label", *FIELDS]}


class Inputs:
    """Makes each file in `folder` when it is first asked for."""

    def __init__(self, binary: Path, folder: Path, rows: int) -> None:
        self.binary = binary
        self.folder = folder
        self.rows = rows

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            make(path)
        return path

    def _lines(self, name: str, lines: Callable[[], Iterator[str]]) -> Path:
        def write(path: Path) -> None:
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in lines())

        return self.made(name, write)

    def log(self) -> Path:
        return self.made(
            "log.tsv",
            lambda path: run(self.binary, "synth", f"--rows={self.rows}", f"--out={path}"),
        )

    def _rows(self) -> Iterator[list[str]]:
        with self.log().open() as file:
            yield from (line.rstrip("\n").split("\t") for line in file)

    def spelt(self, form: str) -> Path:
        def lines() -> Iterator[str]:
            if form in HEADERS:
                yield ",".join(HEADERS[form])
            yield from (SPELLINGS[form](row[0], row[1:14], row[14:]) for row in self._rows())

        return self._lines(f"log.{form}", lines)

    def gzipped(self) -> Path:
        return self.made("log.gz", lambda path: run("gzip", "-c", self.log(), output=path))

    def with_bad_lines(self) -> Path:
        """After the first 20,000 rows, every fifth has a word in place of a count or a label."""

        def lines() -> Iterator[str]:
            for number, row in enumerate(self._rows()):
                if number >= 20_000 and number % 5 == 0:
                    row[number % 14] = "oops"
                yield "\t".join(row)

        return self._lines("bad.tsv", lines)

    def wide(self, columns: int, rows: int) -> Path:
        """Categories and fractions in turn."""

        def lines() -> Iterator[str]:
            draw = random.Random(1).randrange
            yield ",".join(["label", *(f"c{i}" for i in range(columns))])
            for _ in range(rows):
                cells = (f"{draw(99)}.5" if i % 2 else f"v{draw(5)}" for i in range(columns))
                yield ",".join([str(draw(2)), *cells])

        return self._lines(f"wide{columns}.{rows}.csv", lines)

    def namespaces(self, count: int) -> Path:
        def lines() -> Iterator[str]:
            draw = random.Random(1).randrange
            for _ in range(self.rows // 5):
                yield " ".join([str(draw(2)), *(f"|n{draw(count)} f{draw(20)}" for _ in range(5))])

        return self._lines(f"namespaces{count}.vw", lines)

    def events(self, history: int, rows: int) -> Path:
        def lines() -> Iterator[str]:
            draw = random.Random(1).randrange
            yield "click,purchase,user,item,history"
            for _ in range(rows):
                seen = "|".join(str(draw(5000)) for _ in range(history))
                yield f"{draw(2)},{draw(2)},{draw(20_000)},{draw(5000)},{seen}"

        return self._lines(f"events{history}.{rows}.csv", lines)

    def keys(self, count: int) -> Path:
        """A log with that many distinct keys, ten in each row."""
        return self._lines(
            f"keys{count}.svm",
            lambda: (
                " ".join([str(row % 2), *(f"{row * 10 + i}:1" for i in range(10))])
                for row in range(count // 10)
            ),
        )
