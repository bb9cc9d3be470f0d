"""hs.display, in Chromium."""

import math
import shutil

import numpy as np
import pytest
from packaged import by_command_line
from playwright.sync_api import expect, sync_playwright

import hitstream as hs
from known_event import HOSTILE


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return by_command_line(tmp_path_factory.mktemp("event") / "a.h5", "--events", 2, "--keep", "hits")


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("there is no chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """It must ask for nothing but its own file, and report no error."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def picture(page):
    frame = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    return page.evaluate(f"{frame}.then(() => document.querySelector('canvas').toDataURL())")


def count(page, kind):
    return int(page.locator(f"#{kind} + output").text_content())


def test_it_rotates_zooms_cuts_and_picks(page, result, tmp_path):
    page.goto(hs.display(result, 2).save(tmp_path / "event.html").as_uri())
    labels, tracks = hs.match(result).tracks, result.tracks
    pictures = [picture(page)]
    page.mouse.move(400, 400)
    page.mouse.down()
    page.mouse.move(500, 430)
    page.mouse.up()
    pictures.append(picture(page))
    page.mouse.wheel(0, -100)
    pictures.append(picture(page))
    page.check("#missed")
    pictures.append(picture(page))
    assert count(page, "missed") > 100
    assert count(page, "hits") == result.hits.rows
    for cut in (0, 2):
        page.fill("#cut", str(cut))
        shown = labels["judged"] & (tracks["pt"] >= cut)
        assert count(page, "fakes") == (shown & labels["fake"]).sum()
        assert count(page, "tracks") == (shown & ~labels["fake"]).sum()
    assert len({*pictures, picture(page)}) == 5

    # Seen along the beam, the stiffest true track is alone at its own azimuth.
    row = np.argmax(np.where(labels["judged"] & ~labels["fake"], tracks["pt"], 0))
    page.fill("#cut", str(tracks["pt"][row] * 0.999))
    for kind in ("missed", "fakes"):
        page.uncheck(f"#{kind}")
    page.click("#across")
    box, phi = page.locator("canvas").bounding_box(), float(tracks["phi"][row])
    page.mouse.click(
        box["x"] + box["width"] / 2 + 40 * math.cos(phi), box["y"] + box["height"] / 2 - 40 * math.sin(phi)
    )
    expect(page.locator("aside h2")).to_have_text(f"Track {tracks['track'][row]}")
    rows = dict(line.split("\t") for line in page.locator("aside table").inner_text().splitlines())
    assert float(rows["pT (GeV)"].split()[0]) == pytest.approx(tracks["pt"][row], rel=1e-3)
    assert int(rows["particle"]) == labels["particle"][row]
    for hit in (tracks[f"hit{k}"][row] for k in range(tracks["n_hits"][row])):
        place = [result.hits[axis][hit] for axis in "xyz"]
        assert [float(cm) for cm in rows[f"hit {hit}"].split(",")] == pytest.approx(place, abs=1e-3)


def test_in_a_notebook_it_works_and_text_stays_text(page, result):
    title = f"</title></h1></script>{HOSTILE} $script"
    page.set_content(hs.display(result, title=title)._repr_html_())
    inside = page.frame_locator("iframe")
    expect(inside.locator("h1")).to_have_text(title)
    expect(inside.locator("#hits + output")).to_have_text(str(result.hits.rows))
    assert inside.locator("img").count() == page.locator("img").count() == 0


def test_an_event_that_is_not_there_is_refused(result):
    with pytest.raises(hs.InputError, match="no event 1 "):
        hs.display(result, 1)
