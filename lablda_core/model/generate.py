"""The generative process of Labeled LDA and PLDA: corpora with planted topics, for tests and benchmarks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.model.allowed import BACKGROUND, assign_topics, open_labels, ownership
from lablda_core.scoring.predictions import as_lists
from lablda_core.settings import ModelSettings
from lablda_core.text.tokens import offsets_of


@dataclass(frozen=True)
class GeneratedCorpus:
    words: list[str]
    labels: list[str]
    label_chances: np.ndarray
    topic_labels: np.ndarray  # each topic's label, or -1 for the background
    word_distributions: np.ndarray  # topics x words
    alpha: float
    document_length: float
    n_documents: int
    seed: int

    @cached_property
    def documents(self) -> pl.DataFrame:
        """The columns id, text and labels."""
        return self.draw(self.n_documents, batch=0)

    def draw(self, n_documents: int, batch: int) -> pl.DataFrame:
        """Documents from the same topics; each `batch` number gives other ones."""
        random = np.random.default_rng([self.seed, 1, batch])
        targets = self._draw_labels(random, n_documents)
        allowed = open_labels(targets, self.topic_labels[-1] == BACKGROUND) @ ownership(self.topic_labels)
        documents = np.repeat(np.arange(n_documents), np.diff(allowed.indptr))
        shares = random.gamma(self.alpha, size=allowed.nnz) + 1e-300
        counts = random.poisson(self.document_length * shares / np.bincount(documents, shares)[documents])

        topics = np.repeat(allowed.indices.astype(np.uint16), counts)
        sizes = np.bincount(topics, minlength=len(self.topic_labels))
        words = np.empty(len(topics), np.int32)
        words[np.argsort(topics, kind="stable")] = np.concatenate(
            [
                random.choice(len(phi), size, p=phi)
                for phi, size in zip(self.word_distributions, sizes, strict=True)
            ]
        )
        tokens = as_lists(pl.Series(self.words).gather(words), offsets_of(counts)[allowed.indptr])
        labels = as_lists(pl.Series(self.labels).gather(targets.indices), targets.indptr.astype(np.int64))
        ids = f"{batch}-" + pl.int_range(n_documents, eager=True).cast(pl.String)
        return pl.DataFrame({"id": ids, "text": tokens.list.join(" "), "labels": labels})

    def _draw_labels(self, random: np.random.Generator, n_documents: int) -> sparse.csr_array:
        """A Bernoulli trial for each label. A document that wins none draws one."""
        sizes = random.binomial(n_documents, self.label_chances)
        documents = np.concatenate([random.choice(n_documents, size, replace=False) for size in sizes])
        bare = np.setdiff1d(np.arange(n_documents), documents)
        drawn = random.choice(len(sizes), len(bare), p=self.label_chances / self.label_chances.sum())
        places = (np.append(documents, bare), np.append(np.repeat(np.arange(len(sizes)), sizes), drawn))
        return sparse.csr_array((np.ones(len(places[0]), bool), places), shape=(n_documents, len(sizes)))


def generate_corpus(
    n_documents: int = 1000,
    n_labels: int = 10,
    n_words: int = 2000,
    *,
    document_length: float = 100,
    labels_per_document: float = 2,
    topics_per_label: int = 1,
    background_topics: int = 0,
    alpha: float = 1.0,
    eta: float = 0.01,
    seed: int = 0,
) -> GeneratedCorpus:
    """Draw each topic from Dirichlet(eta); then for each document its labels, its shares and its words.

    Lengths and label counts are means. A label's chance falls with the square root of its rank.
    """
    labels = [f"label{number:0{len(str(n_labels - 1))}}" for number in range(n_labels)]
    ModelSettings.parse(topics_per_label=topics_per_label, background_topics=background_topics)
    topic_labels = assign_topics(labels, topics_per_label, background_topics)
    chances = np.arange(1, n_labels + 1) ** -0.5
    return GeneratedCorpus(
        words=[f"w{number}" for number in range(n_words)],
        labels=labels,
        label_chances=(chances * labels_per_document / chances.sum()).clip(max=0.9),
        topic_labels=topic_labels,
        word_distributions=np.random.default_rng([seed, 0]).dirichlet(
            np.full(n_words, eta), len(topic_labels)
        ),
        alpha=alpha,
        document_length=document_length,
        n_documents=n_documents,
        seed=seed,
    )
