"""The HTML page, as a real browser lays it out."""

import html
import json
import re
import shutil
import subprocess

import pytest

from support.explain import buffer, launch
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
      cause: all(".cause").map(p => [p.innerText, box(p).top < box(all("dl")[0]).top]),
      map: all(".map li").map(item => (item.querySelector("b") ?? item).innerText),
      mapped: all(".range").map(range => [box(range).left, box(range).top]),
      grid: all(".grid tr").map(row => [...row.cells].map(
        cell => cell.className == "hit" ? `!${cell.innerText}` : cell.innerText)),
      way: all(".way > li").map(step => step.innerText),
      frames: [folded, visible()],
      background: style(page.body).backgroundColor,
    };
  }));
</script>"""


def explained(name="", steps=2):
    """A read far past a table, because of an index that came a long way."""
    table, ids = 0x7F0000000000, 0x7F0000200000
    tensor = {"name": name + "ids", "address": hex(ids), "bytes": 4096, "dtype": "int64"}
    tensor |= {"element_size": 8, "shape": [2, 4, 64], "strides": [256, 64, 1]}
    buffers = buffer(0, ids, 4096, tensor=tensor), buffer(1, table, 1024)
    items = [
        {"index": [1, 2, 17], "value": name or 900},
        {"index": [1, 0, 18], "value": 901},
        {"index": [0, 1, 18], "value": 902},
    ]
    writes = [
        {"finding": "written", "call": launch(f"{name}step{line}", line=line)}
        for line in range(steps, 0, -1)
    ]
    cause = {
        "address": {"place": "past-end", "argument": 1, "distance": 1 << 30, "basis": "value"},
        "value": {"subject": "offset", "argument": 0, "tensor": tensor, "items": items},
        "writer": writes[0] | {"trail": writes[1:]},
    }
    trace = sample()
    trace["error"]["access"] = {"page": hex(table + (1 << 30)), "kind": "read"}
    trace["culprit"]["calls"][0]["buffers"] = list(buffers)
    trace["culprit"]["calls"][0]["kernel"]["params"][1]["name"] = name + "table"
    trace["culprit"]["cause"] = cause
    return trace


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
        "cause": (explained(), "width: 1200px"),
        "narrow cause": (explained(steps=20), "width: 380px"),
        "hostile cause": (explained(HOSTILE), "width: 380px"),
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


def test_page_opens_with_the_cause(pages):
    (why, is_first), (value, _) = pages["cause"]["cause"]
    assert is_first and "1.0 GiB past the end of table" in why and "is 900" in value
    assert pages["cause"]["sections"][:2] == ["verdict", "cause"]


def test_fault_is_drawn_among_the_buffers_in_the_order_of_addresses(pages):
    assert pages["cause"]["map"] == ["table", "2.0 MiB", "ids", "1022.0 MiB", "a read"]
    for page, axis in ("cause", 0), ("narrow cause", 1):
        places = [place[axis] for place in pages[page]["mapped"]]
        assert places == sorted(set(places))


def test_bad_elements_are_drawn_in_their_plane_of_the_tensor(pages):
    columns, *rows = pages["cause"]["grid"]
    assert columns == ["", "0", "\u2026", *map(str, range(14, 21)), "\u2026", "63"]
    cells = {(row[0], at): cell for row in rows for at, cell in zip(columns, row, strict=True)}
    bad = {place: cell for place, cell in cells.items() if cell.startswith("!")}
    assert len(rows) == 4 and bad == {("2", "17"): "!900", ("0", "18"): "!901"}


def test_way_leads_from_the_earliest_writer_to_the_fault(pages):
    def steps(page):
        return [re.search(r"step\d+|\d+ more|fake_store", step)[0] for step in pages[page]["way"]]

    assert steps("cause") == ["step1", "step2", "fake_store"]
    assert steps("narrow cause")[3:6] == ["step4", "12 more", "step17"]


def test_hostile_names_stay_text_in_the_drawings(pages):
    hostile, plain = pages["hostile cause"], pages["cause"]
    assert hostile["map"][0].startswith(HOSTILE) and "<script>" in hostile["way"][0]
    assert (hostile["tags"], hostile["attributes"]) == (plain["tags"], plain["attributes"])
    assert hostile["overflow"] == pages["narrow cause"]["overflow"] == 0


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
