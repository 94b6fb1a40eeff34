"""Opens the reports in Chromium, wide and narrow, and checks how they are laid out."""

import html
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ.get("RQ_BUILD", "build")) / "resource-query"
BROWSER = os.environ.get("CHROMIUM", "chromium")
WIDTHS = (1200, 360)

# A report runs no script, so a page around it does the measuring.
MEASURE = """
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const sticksOut = text => box(text).left < box(text.ownerSVGElement).left - 1 ||
                            box(text).right > box(text.ownerSVGElement).right + 1;
  const scale = chart => box(chart).width / chart.viewBox.baseVal.width;
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    headings: all('h2').map(heading => heading.textContent),
    charts: all('svg').filter(chart => box(chart).height > 10).map(chart => chart.ariaLabel),
    cut: all('svg text').filter(sticksOut).map(text => text.textContent).filter(Boolean),
    smallest: 12 * Math.min(...all('svg').map(scale)),
    text: page.body.innerText,
  };
}
onload = () => {
  const frames = [...document.querySelectorAll('iframe')];
  document.body.textContent = JSON.stringify(frames.map(measure));
};
"""


def views(options, command):
    """What is measured of the command's report, at each width."""
    with tempfile.TemporaryDirectory() as folder:
        report, outer = Path(folder, "report.html"), Path(folder, "outer.html")
        subprocess.run([PROGRAM, *options, "-e", f"{command} --report {report}"],
                       check=True, capture_output=True)
        page = html.escape(report.read_text())
        frames = "".join(f'<iframe width="{width}" height="800" srcdoc="{page}"></iframe>'
                         for width in WIDTHS)
        outer.write_text(f'<!DOCTYPE html><meta charset="utf-8"><script>{MEASURE}</script>{frames}')
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-sync", "--disable-background-networking", "--disable-component-update",
                 f"--user-data-dir={folder}/profile"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        shown = subprocess.run([BROWSER, *flags, "--dump-dom", outer.as_uri()],
                               check=True, capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown, re.S)[1]))


class Reports(unittest.TestCase):
    def check(self, options, command, headings, charts):
        for width, view in zip(WIDTHS, views(options, command), strict=True):
            with self.subTest(width=width):
                self.assertEqual(view["overflow"], 0)
                self.assertEqual(view["cut"], [])
                self.assertGreaterEqual(view["smallest"], 7.5)
                self.assertLessEqual(set(headings), set(view["headings"]))
                self.assertLessEqual(set(charts), set(view["charts"]))
                self.assertNotRegex(view["text"], r"\b(nan|inf)\b")

    def test_replay(self):
        self.check(["-L", "data/small.graphml"],
                   "replay data/traces/small.sacct --events data/traces/events.csv",
                   ["Replayed against recorded", "Who waits", "Why they wait", "Gantt chart"],
                   ["Waits, replayed and recorded", "Jobs waiting, replayed and recorded",
                    "Mean wait by user", "Mean wait by size", "Waiting by cause",
                    "Idle while jobs waited, over time"])

    def test_comparison(self):
        self.check(["-L", "data/small.graphml"],
                   "compare data/traces/small.sacct recorded easy "
                   "--vary order=submission,fair-share --by user --causes",
                   ["Side by side", "Waits by user", "Why they wait"], ["mean wait (s)"])

    def test_autoscaler(self):
        self.check([], "replay data/kuberay/experiment-1.yaml "
                   "--queues data/kuberay/node-group.yaml",
                   ["Node groups"], ["Pods over time", "Nodes over time"])

    def test_plan(self):
        self.check(["-L", "data/small.graphml"],
                   "plan data/traces/small.sacct --target p95_wait<1m --target use_core>1% "
                   "--add like=node0,price=9 --add cores=16,memory=64GiB,price=20 --by user",
                   ["The curve", "Under more load", "Waits on that machine"],
                   ["p95 wait (s)", "use of core"])


if __name__ == "__main__":
    unittest.main()
