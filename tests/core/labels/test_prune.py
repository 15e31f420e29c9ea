import pytest

from lablda_core.errors import InputError

STRAYS = [(["oak", f"stray {number}"], 1, 0) for number in range(8)]


def test_variants_add_up_before_pruning(plan_of):
    plan = plan_of(("Rust", 2, 0), ("rust", 1, 0), ("zig", 2, 1), min_label_docs=3)
    assert "Rust" in plan.labels
    assert plan.table.filter(raw="zig").row(0) == ("zig", None, 2, "pruned: fewer than 3 documents")
    assert plan.summary["lost_all_labels"] == 2
    assert plan.summary["coverage_after"] == 43 / 45


def test_two_spellings_on_one_document_count_once(plan_of):
    assert "rust" not in map(str.lower, plan_of((["Rust", "rust"], 2, 0), min_label_docs=3).labels)


def test_a_small_file_loses_only_its_single_uses(plan_of):
    assert plan_of(*STRAYS, ("pair", 2, 1)).labels == ["jazz", "oak", "pair", "tennis", "violet"]


def test_a_small_file_is_not_pruned_bare(plan_of):
    singles = [([f"a{number}", f"b{number}"], 1, 0) for number in range(20)]
    assert plan_of(*singles).summary["lost_all_labels"] == 0


def test_a_large_corpus_needs_five_documents_a_label(plan_of):
    tail = [(["oak", f"tag {number}"], 1 + number % 5, 0) for number in range(400)]
    assert len(plan_of(*tail).labels) == 4 + 80


def test_rare_classes_are_kept(plan_of):
    assert "rare" in plan_of(("rare", 1, 0)).labels
    assert "rare" in plan_of((["oak", "jazz"], 500, 0), (["rare", "oak"], 1, 1)).labels


def test_a_minimum_of_one_keeps_every_label(plan_of):
    assert len(plan_of(*STRAYS, min_label_docs=1).labels) == 12


def test_the_top_labels_are_counted_after_the_too_common_go(plan_of):
    plan = plan_of((["all", "b"], 30, 0), (["all", "a"], 20, 1), max_label_share=0.5, max_labels=2)
    assert plan.labels == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"min_label_docs": 11}, "Lower --min-label-docs"),
        ({"max_label_share": 0.1}, "Raise --max-label-share"),
    ],
)
def test_too_few_labels_says_what_to_change(plan_of, settings, remedy):
    with pytest.raises(InputError, match=remedy):
        plan_of(**settings)


def test_spellings_of_one_label_are_too_few(plan_of):
    with pytest.raises(InputError, match="merging variants leaves 1"):
        plan_of(("Rust", 5, 0), ("rust", 5, 0), bystanders=False)
