"""Line charts as SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

Points = Sequence[tuple[float, float]]

WIDTH, HEIGHT = 760, 380
LEFT, RIGHT, TOP, BOTTOM = 80, 560, 44, 324
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]


class Axis:
    def __init__(self, values: Sequence[float], is_log: bool, start: float, end: float) -> None:
        self.is_log, self.start, self.end = is_log, start, end
        if is_log:
            low = math.floor(math.log10(min(values)))
            high = max(math.ceil(math.log10(max(values))), low + 1)
            self.ticks = [10.0**power for power in range(low, high + 1)]
        else:
            most = max(values) or 1
            power = 10.0 ** math.floor(math.log10(most / 6))
            step = next(power * n for n in (1, 2, 5, 10) if power * n * 6 >= most)
            self.ticks = [step * i for i in range(math.ceil(most / step) + 1)]

    def place(self, value: float) -> float:
        low, high, at = (math.log10(v) if self.is_log else v
                         for v in (self.ticks[0], self.ticks[-1], value))
        return round(self.start + (at - low) / (high - low) * (self.end - self.start), 1)


def label(x: float, y: float, text: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'


def line_chart(path: Path, title: str, x_label: str, y_label: str, series: Mapping[str, Points],
               log_x: bool = False, log_y: bool = False) -> None:
    points = [point for line in series.values() for point in line]
    across = Axis([x for x, _ in points], log_x, LEFT, RIGHT)
    up = Axis([y for _, y in points], log_y, BOTTOM, TOP)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
             label(LEFT, 24, title, 'font-size="15" font-weight="bold"'),
             label((LEFT + RIGHT) / 2, HEIGHT - 14, x_label),
             label(-(TOP + BOTTOM) / 2, 16, y_label,
                   'text-anchor="middle" transform="rotate(-90)"')]
    for tick in across.ticks:
        parts.append(f'<path d="M{across.place(tick)} {TOP}V{BOTTOM}" stroke="#ddd"/>')
        parts.append(label(across.place(tick), BOTTOM + 18, f"{tick:,.10g}"))
    for tick in up.ticks:
        parts.append(f'<path d="M{LEFT} {up.place(tick)}H{RIGHT}" stroke="#ddd"/>')
        parts.append(label(LEFT - 6, up.place(tick) + 4, f"{tick:,.10g}", 'text-anchor="end"'))
    for i, (name, line) in enumerate(series.items()):
        colour = COLOURS[i % len(COLOURS)]
        places = [(across.place(x), up.place(y)) for x, y in line]
        route = "L".join(f"{x} {y}" for x, y in places)
        parts.append(f'<path d="M{route}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in places]
        parts.append(label(RIGHT + 16, TOP + 12 + 20 * i, f"● {name}", f'fill="{colour}"'))
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
                    'font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n",
                    encoding="utf-8")
