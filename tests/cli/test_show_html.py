"""The HTML page, as a real browser lays it out."""

import html
import json
import re
import shutil
import subprocess

import pytest

from support.show import sample, save, show, with_every_name

CHROMIUM = shutil.which("chromium")
HOSTILE = "\"'><img src=x onerror=alert(1)></style></title><script>alert(1)</script>&amp;"

# The page allows no script, so a page around it does the measuring.
HARNESS = """<!DOCTYPE html><meta charset="utf-8"><body><pre id="facts"></pre>%s<script>
onload = () => facts.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(
  frame => {
    const page = frame.contentDocument, all = what => [...page.querySelectorAll(what)];
    const box = element => element.getBoundingClientRect();
    const style = element => frame.contentWindow.getComputedStyle(element);
    const visible = () => all("li").filter(item => item.checkVisibility()).length;
    const folded = visible();
    all("details").forEach(details => details.open = true);
    return {
      tags: [...new Set(all("*").map(element => element.localName))].sort(),
      attributes: [...new Set(all("*").flatMap(element => element.getAttributeNames()))].sort(),
      links: all("a").map(link => link.getAttribute("href")),
      sections: all("section").map(section => section.id),
      headline: all("h1")[0].textContent,
      text: page.body.innerText,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      lanes: all(".lane").map(lane => [...lane.querySelectorAll(".step b")].map(b => b.innerText)),
      colours: Object.fromEntries(all(".step").map(step => [
        step.querySelector("b") ? "marked" : step.classList[1], style(step).backgroundColor])),
      pointers: all(".bar i").map(
        i => (box(i).left - box(i.parentNode).left) / box(i.parentNode).width),
      frames: [folded, visible()],
      background: style(page.body).backgroundColor,
    };
  }));
</script>"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    folder = tmp_path_factory.mktemp("pages")
    hostile = with_every_name(sample("graph"), lambda name: HOSTILE + name)
    cases = {
        "fault": (sample(), "width: 1200px"),
        "dark": (sample(), "width: 1200px; color-scheme: dark"),
        "candidates": (sample("candidates"), "width: 1200px"),
        "phone": (sample("graph"), "width: 380px"),
        "hostile": (hostile, "width: 1200px"),
    }
    frames = ""
    for name, (trace, style) in cases.items():
        show("--html", save(trace, folder), "-o", folder / f"{name}.html")
        frames += f'<iframe src="{name}.html" style="{style}"></iframe>'
    (folder / "harness.html").write_text(HARNESS % frames)
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
    ]
    command = [CHROMIUM, *flags, "--dump-dom", (folder / "harness.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    facts = re.search('<pre id="facts">(.*?)</pre>', dom.stdout, re.DOTALL)[1]
    return dict(zip(cases, json.loads(html.unescape(facts)), strict=True))


def test_verdict_comes_first(pages):
    assert pages["fault"]["headline"] == "illegal memory access (CUDA error 700) on GPU 0"
    assert pages["fault"]["sections"][:3] == ["verdict", "blamed", "timeline"]


def test_each_stream_has_a_lane_and_the_blamed_work_is_marked(pages):
    assert pages["fault"]["lanes"] == [["culprit: fake_store"], []]
    colours = pages["fault"]["colours"]
    assert len({colours[kind] for kind in ("marked", "kernel", "copy")}) == 3
    assert pages["candidates"]["lanes"] == [
        ["candidate: fake_delay_innocent"],
        ["candidate: fake_fault"],
        ["noticed: cuCtxSynchronize"],
    ]


def test_pointer_is_drawn_where_it_lies_in_its_allocation(pages):
    assert pages["fault"]["pointers"] == [pytest.approx(1024 / 4096, abs=0.01)]


def test_stacks_expand(pages):
    assert pages["fault"]["frames"] == [1, 5]


def test_dark_and_narrow_screens(pages):
    assert pages["dark"]["background"] != pages["fault"]["background"]
    assert pages["phone"]["overflow"] == 0


def test_hostile_names_stay_text(pages):
    hostile, plain = pages["hostile"], pages["phone"]
    assert HOSTILE + "fake_store" in hostile["text"]
    assert set(hostile["tags"]) <= set(plain["tags"])
    assert hostile["attributes"] == plain["attributes"]


def test_nothing_comes_from_outside(pages):
    page = pages["fault"]
    assert not {"script", "link", "img"} & set(page["tags"]) and "src" not in page["attributes"]
    assert page["links"] and all(link.startswith("#") for link in page["links"])
