"""The screening report in a real browser."""

import shutil

import numpy as np
import pytest

from selfcond.analysis.calibration import calibrate
from selfcond.analysis.screening import screen
from selfcond.report import screening as report
from selfcond.storage import Location
from tests.fabricate import DIALECTS, reviews, worded, write_run

playwright = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")

HOSTILE = "</script><script>window.hacked = 1</script><!--<script> <img src=x onerror='window.hacked = 1'> &amp;"
# Playwright already turns off Chromium's background services. With this, it cannot look up any host either.
NO_NETWORK = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic", "--disable-gpu"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = reviews(120, ["H"], each=3, seed=1, prefix="s")
    rows = rows.assign(reviewer_id=[f"r{index % 90}" for index in rows.index], title="On " + rows.paper_id)
    rows.loc[(rows.reviewer_id == "r7") | (rows.index == 1), "score"] = -0.5
    rows.loc[0, ["score", "review", "title", "url"]] = [-1, HOSTILE, HOSTILE, "javascript:window.hacked=1"]
    rows.loc[20:22, ["score", "review_words"]] = [[np.nan, 100], [-1, 10], [4, 100]]
    calibration = calibrate([write_run(folder / "reference", reviews(300), detailed=0)])
    report.write(screen([write_run(folder / "run", rows, detailed=20)], calibration, 0.01), Location.parse(folder))
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("no Chromium is on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=NO_NETWORK)


@pytest.fixture
def page(browser, address):
    """The open report. It must request nothing, log nothing, and run no script of a review's."""
    page, events = browser.new_page(offline=True), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith((address, "data:")) or events.append(request.url))
    page.goto(address)
    yield page
    assert (events, page.evaluate("window.hacked")) == ([], None)
    page.close()


def column(page, table, number):
    return page.locator(f"{table} tbody td:nth-child({number})").all_text_contents()


def test_the_queue_can_be_searched_sorted_and_extended(page):
    assert column(page, "#queue", 1)[0] == "s0-0-H"
    page.locator("#queue").get_by_role("button", name="Show more").click()
    assert len(column(page, "#queue", 1)) == 125
    page.locator("#queue input").fill("ON S119")
    assert sorted(column(page, "#queue", 1)) == ["s119-0-H", "s119-1-H", "s119-2-H"]
    page.locator("#queue input").fill("")
    for descending in (False, True):
        page.locator("#queue").get_by_role("button", name="Words").click()
        words = [int(text) for text in column(page, "#queue", 5)]
        assert words == sorted(words, reverse=descending)
    assert words[0] > 1000


def test_a_review_opens_to_its_text_its_place_and_its_papers_other_reviews(page):
    page.locator("#queue").get_by_role("link", name="s0-0-H").click()
    assert page.locator("#detail .text").text_content() == HOSTILE
    assert page.locator("#detail .text span").count() == len(HOSTILE.split())
    assert "Flagged at a false-alarm rate of 1%" in page.locator("#detail").inner_text()
    assert column(page, ".others", 1) == ["s0-1-H", "s0-2-H"]
    assert page.locator("#detail a[href^=javascript]").count() == 0

    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert ("selfcond score INPUT" in printed, "s0-1-H" in printed, "The queue" in printed) == (True, False, False)
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Back").click()
    playwright.expect(page.locator("#queue")).to_be_visible()


def test_the_other_lists_and_a_review_beyond_the_head_of_the_queue(page):
    assert column(page, "#reviewers", 1) == ["r7"]
    assert column(page, "#papers", 1) == ["s0"]
    assert column(page, "#apart", 4) == ["too_short", "missing_paper"]
    page.locator("#noted").get_by_role("link", name="s7-1-H").click()
    playwright.expect(page.locator("#detail")).to_contain_text("Its text is not in this file")
    playwright.expect(page.locator("#detail")).to_contain_text("Far above the human range")
    page.go_back()
    page.locator("#reviewers").get_by_role("link", name="r7").click()
    playwright.expect(page.locator("#detail tr.flagged")).to_have_count(4)


def test_a_learned_flag_names_its_signal_and_shows_the_wording_that_counted(browser, tmp_path):
    calibration = calibrate([write_run(tmp_path / "reference", worded(reviews(40)).assign(score=0.5))], learn=True)
    run = write_run(tmp_path / "run", worded(reviews(3, prefix="s")).assign(score=0.5))
    report.write(screen([run], calibration, 0.05), Location.parse(tmp_path))
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("#queue").get_by_role("link", name="s1-0-FD").click()
    playwright.expect(page.locator("#signals")).to_contain_text("The wording raised this flag")
    assert page.locator("#detail .wording q").first.text_content() in DIALECTS["alpha"] + DIALECTS["FD"]
    page.close()
