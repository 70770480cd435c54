from dataclasses import replace
from xml.sax.saxutils import escape

import numpy as np
import pytest

from foveal.core.depth import write_depth
from foveal.data import Problem
from foveal.report.exploring import check
from foveal.report.exploring.page import write_page
from tests.data.sets import labelled, masked, picture, stripes, voc_object, write

TEXT = "<img src=x onerror=alert(1)>{{ 1 }}&amp;" + "x" * 100


@pytest.fixture
def explore(browser, tmp_path):
    """Check `tmp_path / "set"`, and open its page on a phone's screen."""
    page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))

    def visit():
        address = check(tmp_path / "set", out=tmp_path).page.as_uri()
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    yield visit
    page.close()


def bars(page, title):
    return page.locator(f"svg[aria-label='{title}'] rect").all_text_contents()


def test_boxes_are_counted_and_text_stays_text(explore, tmp_path):
    wide, tall = voc_object(escape(TEXT), (11, 21, 50, 40)), voc_object("cat", (1, 1, 20, 60))
    original = labelled(tmp_path / "set/train" / f"{TEXT}.jpg", wide + tall + tall)
    write(labelled(tmp_path / "set/test/b.jpg", tall), original.read_bytes())
    page = explore()
    assert page.inner_text(".headline b") == "2"
    assert bars(page, "Objects a picture") == ["1: 1 (50%)", "3: 1 (50%)"]
    assert bars(page, "Object size") == ["16+: 1 (25%)", "32+: 3 (75%)"]
    assert bars(page, "Object shape") == ["1:3: 3 (75%)", "2:1: 1 (25%)"]
    assert page.locator(".census tbody th").last.get_attribute("title") == TEXT
    assert page.locator(".census .tag").all_inner_texts() == ["none"]
    assert f"has no example of the class {TEXT}" in page.inner_text(".findings")
    assert page.locator(".tiles.wide img").count() == 2


def test_masks(explore, tmp_path):
    masked(tmp_path / "set", "a", stripes(0, 1, 0, 1))
    page = explore()
    assert bars(page, "Objects a picture") == ["2: 1 (100%)"]
    assert "37.5%" in page.inner_text(".census")


@pytest.mark.parametrize(
    "save",
    [
        lambda path: picture(path.with_suffix(".jpg")),
        lambda path: write_depth(write(path.with_suffix(".png")), np.eye(40, dtype=np.float32) + 1),
        lambda path: write(path.with_suffix(".obj"), "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3"),
    ],
    ids=["colour", "depth", "meshes"],
)
def test_class_folders(explore, tmp_path, save):
    for name in ("cup", "mug"):
        save(tmp_path / "set" / name / "a")
    assert explore().locator(".tiles figcaption b").all_inner_texts() == ["cup", "mug"]


def test_a_set_with_nothing_usable(explore, tmp_path):
    write(labelled(tmp_path / "set/a.jpg"), "not a picture")
    assert "a.jpg" in explore().inner_text(".findings")


def test_the_page_is_bounded_and_a_rare_finding_is_not_buried(tmp_path):
    labelled(tmp_path / "set/a.jpg")
    audit, sizes = check(tmp_path / "set"), []
    for count in (500, 5000):
        problems = [
            Problem("warning", f"{n}.xml", f"a box is clipped (cat in {n}.jpg)") for n in range(count)
        ]
        problems.append(Problem("warning", "odd.xml", "is one of a kind"))
        classes = ("cat", *(f"class{n}" for n in range(count)))
        splits = {f"part{n}": audit.splits["all"] for n in range(count // 50)}
        write_page(tmp_path / "page.html", replace(audit, problems=problems, classes=classes, splits=splits))
        page = (tmp_path / "page.html").read_text("utf-8")
        assert "is one of a kind" in page
        sizes.append(len(page))
    assert sizes[1] < 1.01 * sizes[0]
