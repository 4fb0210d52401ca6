"""The page in a real browser. It runs no script of its own, so a second page frames it and takes the measurements."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from otherhand.reporting.render.html import page
from tests.reporting.examples import audit
from tests.reporting.hostile import HOSTILE, everywhere

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-sync",
    "--disable-component-update",
    "--allow-file-access-from-files",
    "--dump-dom",
]

FRAMES = """<!doctype html>
<iframe id="desk" src="report.html" width="1200" height="800"></iframe>
<iframe id="phone" src="report.html" width="360" height="800"></iframe>
<iframe id="dark" src="report.html" width="1200" height="800" style="color-scheme: dark"></iframe>
<iframe id="hostile" src="hostile.html" width="360" height="800"></iframe>
<iframe id="tampered" src="tampered.html"></iframe>
<pre></pre>
<script>
onload = () => {
  const measure = ({contentDocument: page, contentWindow: view}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const lightness = colour => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
    const answerEnds = all("#answer dd").at(-1)?.getBoundingClientRect().bottom;
    all("details").forEach(details => details.open = true);
    const labels = all("svg text").filter(text => text.getBoundingClientRect().width);
    const label = view.getComputedStyle(labels[0]);
    return {
      title: page.title,
      answerEnds,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      paper: lightness(view.getComputedStyle(page.body).backgroundColor),
      chartInk: lightness(label.fill.replace("currentcolor", label.color)),
      smallestLabel: Math.min(...labels.map(text => text.getBoundingClientRect().height)),
      charts: all(".chart").map(chart => [...chart.querySelectorAll("svg")].filter(svg => svg.clientWidth).length),
      clipped: all(".room").filter(room => room.scrollWidth > room.clientWidth + 1).length,
      embedded: all("script, img, link, iframe, object").length,
    };
  };
  const frames = [...document.querySelectorAll("iframe")];
  document.querySelector("pre").textContent = JSON.stringify(Object.fromEntries(frames.map(f => [f.id, measure(f)])));
};
</script>
"""


@pytest.mark.browser
@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_the_report_in_chromium(tmp_path):
    report = page(audit().document())
    pages = {
        "frames": FRAMES,
        "report": report,
        "hostile": page(everywhere(" ".join(HOSTILE) + "x" * 300)),
        "tampered": report.replace("</main>", f"</main>{HOSTILE[0]}"),
    }
    for name, source in pages.items():
        (tmp_path / f"{name}.html").write_text(source, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        CHROMIUM,
        *FLAGS,
        *as_root,
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frames.html").as_uri(),
    ]
    dumped = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(unescape(re.search("<pre>(.*)</pre>", dumped)[1]))

    for name in ("desk", "phone", "dark"):
        assert seen[name]["charts"] == [1] * 4
        assert seen[name]["smallestLabel"] >= 10
        assert abs(seen[name]["paper"] - seen[name]["chartInk"]) > 0.7
    assert seen["desk"]["answerEnds"] < 800
    assert seen["dark"]["paper"] < 0.2 < 0.9 < seen["desk"]["paper"]
    for name in ("desk", "phone", "hostile"):
        assert (seen[name]["overflow"], seen[name]["clipped"], seen[name]["embedded"]) == (0, 0, 0)
    assert seen["hostile"]["title"].startswith("<script>")
    assert (seen["tampered"]["embedded"], seen["tampered"]["title"]) == (1, "Audit of scores.csv"), "the policy holds"
