import os
import time
from itertools import count

import pytest

from lablda_core.workspace.artifacts import building, digest
from lablda_core.workspace.cache import IDLE_DAYS, Cache, trim_cache


@pytest.fixture
def use(tmp_path):
    """Act out a run that needs the named entries. Returns how many it had to build."""
    clock = count()

    def run(owner, *names, days_ago=0):
        cache, earlier = Cache(tmp_path, owner), set(tmp_path.glob("receipts/*"))
        missing = {key for key in map(digest, names) if not cache.holds("stage", key)}
        for key in map(digest, names):
            with building(cache.entry("stage", key), key) as artifact:
                (artifact.path / "x").write_text("x")
        (receipt,) = set(tmp_path.glob("receipts/*")) - earlier
        moment = time.time() - days_ago * 86400 + next(clock)
        os.utime(receipt, (moment, moment))
        return len(missing)

    return run


def test_trimming_keeps_the_last_runs_and_what_other_owners_use(use, tmp_path):
    use("other", "shared")
    for own in ("first", "second", "third"):
        use("mine", own, *(["shared"] if own == "first" else []))

    assert trim_cache(tmp_path, {"mine": 2}) > 0
    assert (use("probe", "shared", "second", "third"), use("probe", "first")) == (0, 1)


def test_repeats_do_not_push_a_different_run_out(use, tmp_path):
    use("mine", "old")
    for _ in range(3):
        use("mine", "new")
        trim_cache(tmp_path, {"mine": 2})

    assert len(list(tmp_path.glob("receipts/*"))) == 2
    assert use("probe", "old") == 0


def test_an_idle_owners_entries_go(use, tmp_path):
    use("forgotten", "stale", days_ago=IDLE_DAYS + 1)
    trim_cache(tmp_path, {})
    assert use("probe", "stale") == 1


def test_checkpoints_outlive_a_failed_run_until_it_is_trimmed(tmp_path):
    checkpoint = Cache(tmp_path, "mine").checkpoints(digest("key")) / "sampler.zip"
    checkpoint.write_text("half way")

    trim_cache(tmp_path, {"mine": 1})
    assert checkpoint.exists()
    trim_cache(tmp_path, {"mine": 0})
    assert not checkpoint.parent.exists()
