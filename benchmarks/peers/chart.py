"""The comparison as an SVG of bar charts."""

from collections.abc import Mapping

from benchmarks.peers.workload import Figures

PANELS = ("recall@10", "search, median ms", "write, median ms", "batch load a second")
PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH, ROW = 380, 118, 90, 220, 24


def svg(results: Mapping[str, Figures]) -> str:
    parts = ['<rect width="100%" height="100%" fill="#fff"/>']
    for index, figure in enumerate(PANELS):
        left, top = 16 + index % 2 * PANEL_WIDTH, 26 + index // 2 * PANEL_HEIGHT
        better = "lower" if figure.endswith("ms") else "higher"
        parts.append(
            f'<text x="{left}" y="{top}"><tspan font-weight="bold">{figure}</tspan> ({better} is better)</text>'
        )
        longest = max(figures[figure] for figures in results.values())
        for row, (system, figures) in enumerate(results.items(), 1):
            x, y, width = left + LABEL_WIDTH, top + row * ROW, round(BAR_WIDTH * figures[figure] / longest)
            colour = "#2f6fde" if row == 1 else "#aab2bd"
            parts += [
                f'<text x="{left}" y="{y}">{system}</text>',
                f'<rect x="{x}" y="{y - 13}" width="{width}" height="17" fill="{colour}"/>',
                f'<text x="{x + width + 6}" y="{y}">{figures[figure]:.3g}</text>',
            ]
    size = f'width="{2 * PANEL_WIDTH}" height="{2 * PANEL_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    return "\n".join([opening, *parts, "</svg>\n"])
