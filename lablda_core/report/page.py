"""Turn the gathered sections into one file that needs nothing else."""

import base64
import hashlib
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lablda_core.errors import LabldaError
from lablda_core.report import wording

HERE = Path(__file__).parent
STYLES = ("page.css", "parts.css")
SCRIPTS = ("page.js", "explorer.js", "label_table.js", "charts.js", "figures.js", "topic_map.js", "trends.js")


@dataclass
class Section:
    """What one part of the page needs: `content` for its template, and `figures` and `data` for scripts."""

    content: dict[str, Any]
    figures: dict[str, Any] = field(default_factory=dict)  # by name in figures.js; None is not drawn
    data: dict[str, Any] = field(default_factory=dict)


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": ",:",
    }
    for name in ("count", "decimal", "percent", "plural", "setting", "excerpt"):
        environment.filters[name] = getattr(wording, name)
    return environment


def render_page(sections: dict[str, Section], **context: Any) -> str:
    figures = {name: data for section in sections.values() for name, data in section.figures.items() if data}
    data = {name: value for section in sections.values() for name, value in section.data.items()}
    # Plotly comes last, so that the explorer works while the browser is still reading it.
    scripts = [*(_read(HERE / "static" / name) for name in SCRIPTS), _read(_plotly_script())]
    page = templates().get_template("report.html.j2")
    return page.render(
        **context,
        **{name: section.content for name, section in sections.items()},
        figures=figures,
        data=data | {"figures": figures},
        styles=[_read(HERE / "static" / name) for name in STYLES],
        scripts=scripts,
        policy=_content_security_policy(scripts),
    )


def render_plain_page(template: str, **context: Any) -> str:
    """A page in the report's style, with no scripts."""
    styles = [_read(HERE / "static" / name) for name in STYLES]
    return (
        templates()
        .get_template(template)
        .render(**context, styles=styles, policy=_content_security_policy([]))
    )


def summary_html(summary: dict[str, Any]) -> str:
    """A model's summary for a notebook, with no scripts. The notebook stores it, so it stays small."""
    return templates().get_template("notebook.html.j2").render(summary=summary, most_topics=200)


def _content_security_policy(scripts: list[str]) -> str:
    """Only these very scripts may run, and nothing may be fetched. Plotly styles its charts inline."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _plotly_script() -> Path:
    """The report needs only the package's JavaScript, so its Python is never imported."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise LabldaError("The report draws its charts with Plotly, which is missing: pip install plotly.")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
