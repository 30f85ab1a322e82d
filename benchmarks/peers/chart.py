"""Draws our speed over that of each work's fastest peer, as a bar chart in SVG.

It has its own background, as a page's theme need not be the one that an image is told of.
"""

from html import escape

from peers.outcome import Outcome
from peers.results import Results

WIDTH = 760
MARGIN = 16
TOP = 58
ROW_HEIGHT = 22
BAR_HEIGHT = 14
PEER_LEFT = 264
BAR_LEFT = 474
LONGEST_BAR = 215

PAPER, INK, FAINT, BORDER = "#ffffff", "#1f2328", "#59636e", "#d1d9e0"
FASTER, SLOWER = "#3f9b5b", "#d08a2c"


def svg(results: Results) -> str:
    hardest: dict[str, Outcome] = {}
    for outcome in results.speeds:
        is_peer = not outcome.is_against_one_thread
        if is_peer and outcome.ratio <= hardest.get(outcome.work, outcome).ratio:
            hardest[outcome.work] = outcome
    outcomes = hardest.values()
    scale = LONGEST_BAR / max([1, *(outcome.ratio for outcome in outcomes)])
    bottom = TOP + ROW_HEIGHT * len(outcomes)
    height = bottom + MARGIN - 4
    title, even = "Hedgerow's speed over its fastest peer's", BAR_LEFT + scale
    conditions = f"{results.conditions.machine}, {results.conditions.threads} threads"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" '
        'font-size="12" role="img">',
        f"<title>{title}</title>",
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6" fill="{PAPER}" '
        f'stroke="{BORDER}"/>',
        _text(MARGIN, 26, title, INK, 'font-size="15" font-weight="bold"'),
        _text(MARGIN, 43, conditions, FAINT),
        *(_row(outcome, TOP + ROW_HEIGHT * i, scale) for i, outcome in enumerate(outcomes)),
        f'<path d="M{even:.1f} {TOP - 6}V{bottom - 4}" stroke="{INK}" stroke-dasharray="2 2"/>',
        _text(even, TOP - 11, "the peer", FAINT, 'text-anchor="middle"'),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _row(outcome: Outcome, top: int, scale: float) -> str:
    baseline, length = top + BAR_HEIGHT - 3, outcome.ratio * scale
    colour = FASTER if outcome.ratio >= 1 else SLOWER
    ratio_left = BAR_LEFT + max(length, scale) + 6
    parts = [
        _text(MARGIN, baseline, outcome.work, INK),
        _text(PEER_LEFT, baseline, outcome.peer_name, FAINT),
        f'<rect x="{BAR_LEFT}" y="{top}" width="{length:.1f}" height="{BAR_HEIGHT}" rx="2" '
        f'fill="{colour}"/>',
        _text(ratio_left, baseline, f"{outcome.ratio:.1f}x", INK, 'font-weight="bold"'),
    ]
    return "\n".join(parts)


def _text(x: float, y: float, text: str, colour: str, *attributes: str) -> str:
    tag = " ".join([f'text x="{x:.1f}" y="{y}" fill="{colour}"', *attributes])
    return f"<{tag}>{escape(text)}</text>"
