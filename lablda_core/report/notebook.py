"""What a fitted estimator shows in a notebook."""

from typing import Any

from lablda_core.report.page import templates

MOST_TOPICS = 200  # a notebook stores its output, so the summary stays small


def summary_html(summary: dict[str, Any]) -> str:
    """`Tagger.summary()` as a fragment of HTML with no scripts."""
    return templates().get_template("notebook.html.j2").render(summary=summary, most_topics=MOST_TOPICS)
