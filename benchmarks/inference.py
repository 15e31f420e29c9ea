"""Tagging a test set from token lists, tagging among many labels, and tokenising."""

from benchmarks import peers
from benchmarks.classic_script import tokenise_with_nltk
from benchmarks.corpora import load
from benchmarks.measuring import THREADS, alone, show, timed
from lablda_core import LabeledLDA
from lablda_core.settings import Settings, TokenSettings, VocabularySettings
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import learn_vocabulary


def against_tomotopy(name: str) -> list[object]:
    """lablda's default model, against tomotopy's fastest time and its best accuracy."""
    train, test = load(name)
    model = LabeledLDA(scorer="topics", n_jobs=THREADS).fit(train.tokens, train.labels)
    seconds, scores = timed(lambda: model.decision_function(test.tokens), 9)
    tried = [
        (*timed(lambda: peers.infer_tomotopy(peer, test, scheme), 1), peer, scheme)  # noqa: B023 (called at once)
        for peer in (peers.train_tomotopy(train, weight) for weight in ("ONE", "IDF"))
        for scheme in peers.SCHEMES
    ]
    *_, peer, scheme = min(tried, key=lambda attempt: attempt[0])
    peer_seconds, _ = timed(lambda: peers.infer_tomotopy(peer, test, scheme))
    accuracies = (
        test.quality(scores, model.classes_.tolist())[0],
        max(test.quality(*each[1])[0] for each in tried),
    )
    return [name, seconds, peer_seconds, f"{peer_seconds / seconds:.1f}x (25x)", *accuracies]


def many_labels() -> str:
    train, test = load("stackexchange")
    LabeledLDA(scorer="topics").fit(train.texts[:500], train.labels[:500])
    training, model = timed(
        lambda: LabeledLDA(scorer="topics", n_jobs=THREADS).fit(train.texts, train.labels), 1
    )
    seconds, _ = timed(lambda: model.predict(test.texts))
    rate = len(test.texts) / seconds
    labels = len(model.classes_)
    return f"stackexchange, {labels:,} labels: trains in {training:.1f} s, tags {rate:,.0f} a second"


def tokenising() -> str:
    """The classic recipe. Both splits have WordNet loaded."""
    texts, classic = load("20news")[0].texts, Settings(preset="classic")
    cutting = classic.only(TokenSettings)

    def ours() -> int:
        tokens = tokenise(texts, cutting, THREADS)
        return int(
            learn_vocabulary(lambda: [tokens], cutting, classic.only(VocabularySettings)).encode(tokens).sum()
        )

    ours(), tokenise_with_nltk(["loading"])
    seconds, count = timed(ours, 5)
    peer_seconds, lists = timed(lambda: tokenise_with_nltk(texts.to_list()))
    return (
        f"Tokenise 20news: {seconds:.3f} s, an NLTK loop {peer_seconds:.2f} s, "
        f"{peer_seconds / seconds:.1f}x (10x); {count:,} and {sum(map(len, lists)):,} tokens"
    )


def main() -> None:
    header = ["median seconds", "lablda", "tomotopy", "ratio (target)", "P@1", "tomotopy's"]
    show(header, map(against_tomotopy, ["20news", "reuters"]))
    line, memory = alone(many_labels)
    print(f"{line} (2,000), peak {memory:.2f} GB (2)")
    print(tokenising())


if __name__ == "__main__":
    main()
