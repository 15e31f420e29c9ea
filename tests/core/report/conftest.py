import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def stages_of(run_stages):
    """Run the stages on lists of (id, text, labels, split) rows, a file each. A text may be tokens."""

    def frame(rows):
        text = "tokens" if isinstance(rows[0][1], list) else "text"
        return pl.DataFrame(rows, schema=["id", text, "labels", "split"], orient="row")

    return lambda *files, **settings: run_stages(*map(frame, files), **settings)


@pytest.fixture(scope="session")
def sample(run_stages):
    return run_stages(topics_per_label=2, background_topics=2)


@pytest.fixture(scope="session")
def themed_rows():
    """Make documents of each label's own words, with `extra` after each."""
    themes = [
        "rocket orbit launch moon",
        "engine tyre brake clutch",
        "dough oven flour yeast",
        "violin cello tempo chord",
    ]

    def make(labels, each=30, split="train", extra=lambda number: "", seed=0):
        random = np.random.default_rng(seed)
        rows = []
        for label, theme in zip(labels, themes, strict=False):
            for _ in range(each):
                text = " ".join(random.choice(theme.split(), 14))
                rows.append((f"{split}-{len(rows)}", f"{text} {extra(len(rows))}", [label], split))
        return rows

    return make


@pytest.fixture
def open_report(browser):
    """Open a report with its charts drawn. The test fails if the page logs an error or asks for anything."""
    faults = []
    context = browser.new_context(offline=True)

    def open_(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-charts=drawn]", timeout=120_000)
        return page

    yield open_
    context.close()
    assert faults == []
