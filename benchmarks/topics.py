"""What the topics find: sub-topics, hidden labels, shares under a shifted mix, and unlabelled documents."""

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.measuring import THREADS, show, timed
from benchmarks.trust import fit, model_of, side
from lablda_core import LabeledLDA, generate_corpus
from lablda_core.analysis.discovery import Discovery
from lablda_core.analysis.groups import Groups
from lablda_core.analysis.trends import Counts, Scored, label_names
from lablda_core.scoring.examples import label_matrix

FAMILIES = ["comp", "rec", "sci", "talk"]
HIDDEN_GROUPS = ["rec.sport.hockey", "sci.med", "sci.crypt", "comp.windows.x"]
FIRST_LABEL = pl.col("labels").list.first()
_SEEDS, _GROUPS, _GROUP_SIZE = range(3), 20, 1000


def subtopics() -> Iterator[list[object]]:
    """Each newsgroup's first word is its label, with four topics."""
    named = {"group": FIRST_LABEL, "family": FIRST_LABEL.str.split(".").list.first()}
    train, test = (
        side("20news", split).with_columns(**named).filter(pl.col("family").is_in(FAMILIES))
        for split in ("train", "test")
    )

    def nmi(model: LabeledLDA, posts: pl.DataFrame) -> float:
        posts = posts.with_columns(topic=model.transform_within(*posts["text", "family"]).argmax(axis=1))
        return np.mean(
            [normalized_mutual_info_score(*each["group", "topic"]) for each in posts.partition_by("family")]
        )

    for learn_alpha in (False, True):
        models = [
            LabeledLDA(topics_per_label=4, learn_alpha=learn_alpha, random_state=seed, n_jobs=THREADS).fit(
                *train["text", "family"]
            )
            for seed in _SEEDS
        ]
        yield [
            learn_alpha,
            *(float(np.mean([nmi(model, posts) for model in models])) for posts in (train, test)),
        ]


def auto() -> Iterator[list[object]]:
    for count in (1, 2, 4, 6):
        documents = generate_corpus(3000, 12, topics_per_label=count, seed=100 + count).documents
        model = LabeledLDA(topics_per_label="auto", scorer="topics", validation_fraction=0).fit(
            *documents["text", "labels"]
        )
        errors = np.abs(np.bincount(model.tagger_.topics.topic_labels) - count)
        yield [count, float((errors == 0).mean()), float((errors <= 1).mean())]


def discovery() -> Iterator[list[object]]:
    for corpus in ("20news", "banking77"):
        train, test = side(corpus, "train"), side(corpus, "test")
        hidden = HIDDEN_GROUPS if corpus == "20news" else sorted(train["labels"].explode().unique())[3::10]
        tagger, true = fit(train.filter(~FIRST_LABEL.is_in(hidden))).tagger_, test["labels"].list.first()
        scores, strays, sizes = [], [], []
        for seed in _SEEDS:
            seconds, found = timed(lambda: Discovery.of(tagger, test, seed, THREADS), repeats=1)  # noqa: B023
            subjects = [found.documents["subject"].eq_missing(each["name"]) for each in found.subjects]
            for has_it in (true == label for label in hidden):
                scores.append(
                    max(
                        (2 * (own & has_it).sum() / (own.sum() + has_it.sum()) for own in subjects), default=0
                    )
                )
            sizes.append(len(subjects))
            strays.append(
                Discovery.of(model_of(corpus).tagger_, test, seed, THREADS).documents["subject"].count()
                / len(test)
            )
        yield [corpus, len(hidden), float(np.mean(sizes)), float(np.mean(scores)), max(strays), seconds]


def shares() -> Iterator[list[object]]:
    """Each group draws test documents by a mix of labels from a Dirichlet distribution."""
    for corpus in ("20news", "banking77", "th_wisesight_part", "reuters", "ohsumed"):
        tagger, test = model_of(corpus).tagger_, side(corpus, "test")
        first = test["labels"].list.sample(1, seed=0).list.first().rank("dense").to_numpy() - 1
        sizes, row = np.bincount(first), [corpus]
        for concentration in (1, 0.3):
            random = np.random.default_rng(0)
            # With several labels a document, most are too rare to fill a group, so they keep their rank.
            weights = (
                random.dirichlet(np.full(len(sizes), concentration), _GROUPS) / sizes**tagger.single_label
            )
            drawn = test[
                np.concatenate(
                    [
                        random.choice(len(test), _GROUP_SIZE, p=each[first] / each[first].sum())
                        for each in weights
                    ]
                )
            ]
            groups, batch = Groups.of(pl.Series(np.arange(len(drawn)) // _GROUP_SIZE)), tagger.encode(drawn)
            table = Counts.estimated(tagger, Scored.of(tagger, drawn, THREADS), groups).table(
                groups, label_names(tagger)
            )
            true, counted = (
                Counts.exact(targets, groups).documents.ravel() / _GROUP_SIZE
                for targets in (label_matrix(drawn["labels"], tagger.labels), tagger.predict(batch))
            )
            share, low, high = table["share", "low", "high"].to_numpy().T
            row += [
                float(np.abs(share - true).sum() / np.abs(counted - true).sum()),
                float(((low <= true) & (true <= high)).mean()),
            ]
        yield row


def unlabelled() -> Iterator[list[object]]:
    """Some training documents keep their labels, and up to 4,000 others come without."""
    few, half = (
        pl.int_range(pl.len()).over(FIRST_LABEL) < 10,
        pl.int_range(pl.len()) < (pl.len() // 2).clip(0, 2500),
    )
    cases = [("banking77", few, None), ("20news", few, None), ("cooking", half, "robotics")]
    others = [
        "20news",
        "banking77",
        "reuters",
        "ohsumed",
        "pyvideo",
        "cooking",
        "zh_csldcp",
        "de_10kgnad_part",
    ]
    for corpus, keeps, strangers in cases + [(corpus, half, None) for corpus in others]:
        train, test = side(corpus, "train").sample(fraction=1, shuffle=True, seed=0), side(corpus, "test")
        labelled, rest = train.filter(keeps), side(strangers, "train") if strangers else train.filter(~keeps)
        both = pl.concat([labelled, rest.head(4000).with_columns(pl.col("labels").list.head(0))])
        row: list[object] = [corpus, len(labelled), strangers or "the same"]
        for scorer in ("blend", "topics"):
            for flag in (False, True):
                model = LabeledLDA(scorer=scorer, train_unlabelled=flag, n_jobs=THREADS).fit(
                    *both["text", "labels"]
                )
                row.append(model.score(*test["text", "labels"]))
        yield row


TABLES = {
    subtopics: ["Learned alpha", "NMI, training posts", "NMI, test posts"],
    auto: ["Planted topics a label", "Labels exactly right", "Within one"],
    discovery: ["Corpus", "Hidden", "Subjects", "Mean F1", "In a subject with none hidden", "Seconds"],
    shares: ["Corpus", "Error over counting's, mild shift", "Covered", "Strong shift", "Covered"],
    unlabelled: ["Corpus", "Labelled", "Unlabelled", "Blend", "With them", "Topics", "With them"],
}

if __name__ == "__main__":
    for measure, header in TABLES.items():
        if measure.__name__ in (sys.argv[1:] or [measure.__name__]):
            show(header, measure())
