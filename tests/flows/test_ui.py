"""Prefect's UI under `lablda serve`, in a browser."""

import os

import httpx
import pytest

from lablda_core.settings import PRESETS
from lablda_core.workspace.layout import Workspace
from tests.flows.support import create_run, wait_for


def log_in(browser, address, password):
    page = browser.new_context().new_page()
    page.set_default_timeout(120_000)
    page.goto(address)
    page.locator("input[type=password]").fill(password)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Logout").wait_for()
    return page


@pytest.fixture
def ui(trained, serve, browser):
    """Serve with some options until the first run has ended. Gives a logged-in page, and the API."""

    def open_(*options):
        serving, api = serve("corpus", *options)
        wait_for(lambda: any(run["end_time"] for run in api.post("/flow_runs/filter").json()), serving)
        address = str(api.base_url).removesuffix("/api/")
        return log_in(browser, address, (trained / "data/prefect/password").read_text().strip()), address, api

    return open_


def test_a_held_back_run_shows_why_and_links_to_its_report_behind_the_password(ui, browser):
    page, address, api = ui("--max-words", "3")
    page.goto(f"{address}/runs/flow-run/{api.post('/flow_runs/filter').json()[0]['id']}")
    page.get_by_text("HeldBack").first.wait_for()
    page.get_by_text("Oldest to newest").click()
    page.get_by_role("option", name="Newest to oldest").click()
    page.get_by_role("tabpanel", name="Logs").get_by_text("lablda promote 2").first.wait_for()

    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_role("link", name="lablda-corpus-report").click()
    report = address + page.get_by_role("link", name="Open the report").get_attribute("href")
    page.goto(report)
    page.wait_for_selector("body[data-charts=drawn]")
    assert "did not replace the current one" in page.inner_text("body")

    stranger = browser.new_context().new_page()
    assert stranger.goto(report).status == 401
    stranger.get_by_role("link", name="Log in").wait_for()
    assert httpx.get(report, auth=("lablda", "wrong"), trust_env=False).status_code == 401
    assert [api.get(report + end).status_code for end in ("", "9")] == [200, 404]


@pytest.mark.skipif(not os.environ.get("NLTK_DATA"), reason="NLTK_DATA is not set")
def test_the_form_applies_the_whole_preset_and_the_schedule_leaves_its_model(ui, trained):
    page, address, api = ui()
    store, deployment = Workspace(trained).store("corpus"), api.post("/deployments/filter").json()[0]["id"]
    page.goto(f"{address}/deployments/deployment/{deployment}/run")
    page.get_by_role("tab", name="str", exact=True).last.click()
    assert page.get_by_role("tabpanel", name="str").last.get_by_role("textbox").input_value() == "classic"
    page.get_by_role("button", name="Submit").click()

    wait_for(lambda: store.latest().number == 2)
    assert PRESETS["classic"].items() <= store.latest().record["settings"].items()

    run = create_run(api, deployment, tags=["auto-scheduled"])
    wait_for(lambda: api.get(f"/flow_runs/{run}").json()["end_time"])
    assert store.latest().number == 2
