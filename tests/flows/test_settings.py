import re
import shlex
import tomllib
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_core.settings.writing import command_line, given_settings
from lablda_flows.cli.parser import build_parser
from lablda_flows.cli.settings import choices, read_settings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = DOCS / "settings.md"


parser = cache(build_parser)


def read(line):
    return read_settings(parser().parse_args(shlex.split(line)))


def test_flags_win_over_the_config_file_and_both_over_the_preset(workdir):
    Path("lablda.toml").write_text('preset = "classic"\nalpha = 0.5\neta = 0.2\nn-sweeps = 7\n')

    settings = read("run --eta 0.3")

    assert (settings.term_weight, settings.alpha, settings.eta, settings.n_sweeps) == ("idf", 0.5, 0.3, 7)


def test_a_path_in_a_config_file_starts_from_that_file(workdir):
    Path("corpus/lablda.toml").write_text('label_rules = "rules.txt"\n')
    for line in ("run --config corpus/lablda.toml", "run --workdir corpus"):
        assert read(line).label_rules == Path("corpus/rules.txt")


def test_an_unknown_key_is_refused(workdir):
    Path("lablda.toml").write_text("sweeps = 3\n")
    with pytest.raises(InputError, match="no setting named 'sweeps'"):
        read("run")


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [
        ("--text-columns title,body", "text_columns", ("title", "body")),
        ("--text-columns title --text-columns body", "text_columns", ("title", "body")),
        ("--alpha 0.1", "alpha", 0.1),
        ("--alpha 0.1,0.2", "alpha", (0.1, 0.2)),
        ("--topics-per-label 'a, b=2,c=3'", "topics_per_label", {"a, b": 2, "c": 3}),
        ("--no-warm-start", "warm_start", False),
    ],
)
def test_flags_take_lists_and_tables(workdir, words, name, value):
    assert getattr(read(f"run {words} corpus"), name) == value


word = st.text("abcé$'\"-", min_size=1, max_size=5)
some_settings = st.fixed_dictionaries(
    {},
    optional={
        "preset": st.just("classic"),
        "alpha": st.floats(0.001, 9),
        "topics_per_label": st.integers(1, 9) | st.dictionaries(word, st.integers(1, 9), min_size=1),
        "stop_words": st.lists(word, max_size=3),
        "label_delimiter": st.sampled_from([";", "\t", " ", "--", "-"]),
        "remove": st.sampled_from([[], ["quotes"], ["headers", "footers"]]),
        "validation_fraction": st.sampled_from([0, 0.15]),
        "merge_labels": st.booleans(),
    },
).map(lambda values: Settings(**values))


@given(some_settings)
def test_settings_survive_the_trip_through_a_command_and_a_config_file(settings):
    again = read(command_line("corpus", settings).removeprefix("lablda "))
    assert again.model_dump() == settings.model_dump()
    assert (
        Settings(**tomllib.loads(tomli_w.dumps(given_settings(settings)))).model_dump()
        == settings.model_dump()
    )


def test_the_manual_gives_every_setting_with_its_default_and_choices():
    rows = re.findall(r"^\| `--([\w-]+)` \|([^|]*)\|(.*)\|$", MANUAL.read_text(), re.MULTILINE)
    documented = {name.replace("-", "_"): (default.strip(), meaning) for name, default, meaning in rows}

    assert documented.keys() == Settings.model_fields.keys()
    for name, field in Settings.model_fields.items():
        default, meaning = documented[name]
        if isinstance(field.default, bool):
            assert default == ("on" if field.default else "off"), name
        elif field.default not in (None, ()):
            assert default == f"`{field.default}`", name
        assert all(f"`{choice}`" in meaning for choice in choices(field)), name


def test_the_manual_gives_every_key_of_the_json_object(trained, run):
    section = MANUAL.read_text().partition("## The `--json` object")[2]
    first_cells = re.findall(r"^\| (`[^|]*) \|", section, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(first_cells))) == run().keys()


@pytest.mark.parametrize("page", ["settings.md", "scheduling.md"])
def test_the_manuals_commands_are_understood(workdir, page):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines() if line.startswith("lablda ")]

    assert len(lines) > 3
    for line in lines:
        assert callable(resolve_name(parser().parse_args(shlex.split(line, comments=True)[1:]).command))
