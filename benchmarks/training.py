"""Training, from token lists to a model: 100 sweeps, unweighted counts, alpha 0.1, eta 0.01."""

from benchmarks.corpora import Split, load
from benchmarks.measuring import THREADS, alone, show, timed

CASES = [("reuters", 1, 0, 15), ("reuters", 2, 8, 5), ("20news", 4, 8, 5), ("20news", 1, 0, 50)]


def _load(name: str) -> tuple[Split, Split]:
    """Every fifth test document: enough to show that a model is sound, and quick for tomotopy's slow mode."""
    train, test = load(name)
    return train, Split(test.texts.gather_every(5), test.tokens[::5], test.labels[::5])


def ours(name: str, per_label: int, background: int) -> tuple[float, float, float]:
    from lablda_core import LabeledLDA

    train, test = _load(name)
    model = LabeledLDA(
        per_label, background, 0.1, 0.01, "one", scorer="topics", validation_fraction=0, n_jobs=THREADS
    )
    model.fit(train.tokens, train.labels)  # compiles
    seconds, _ = timed(lambda: model.fit(train.tokens, train.labels), 5)
    lrap = test.quality(model.decision_function(test.tokens), model.classes_.tolist())[1]
    choosing = LabeledLDA(per_label, background, scorer="topics", n_jobs=THREADS)
    return seconds, lrap, timed(lambda: choosing.fit(train.tokens, train.labels))[0]


def theirs(name: str, per_label: int, background: int) -> tuple[float, float]:
    from benchmarks import peers

    train, test = _load(name)
    shape = {"topics_per_label": per_label, "latent_topics": background}

    def fit(scheme: str, sweeps: int) -> object:
        return peers.train_tomotopy(train, "ONE", scheme, sweeps, False, **shape)

    fastest = min(peers.SCHEMES, key=lambda scheme: timed(lambda: fit(scheme, 20), 1)[0])
    seconds, model = timed(lambda: fit(fastest, 100))
    return seconds, test.quality(*peers.infer_tomotopy(model, test, together=False))[1]


def main() -> None:
    from benchmarks import peers

    rows = []
    for name, per_label, background, target in CASES:
        (seconds, lrap, with_defaults), memory = alone(ours, name, per_label, background)
        (peer_seconds, peer_lrap), peer_memory = alone(theirs, name, per_label, background)
        mallet = (
            peers.mallet_seconds(load(name)[0]) if peers.MALLET and (per_label, background) == (1, 0) else "-"
        )
        ratio = f"{peer_seconds / seconds:.1f}x ({target}x)"
        both = [f"{lrap:.3f} / {peer_lrap:.3f}", f"{memory:.2f} / {peer_memory:.2f}"]
        rows.append(
            [f"{name} {per_label}+{background}", seconds, peer_seconds, ratio, mallet, *both, with_defaults]
        )
    header = [
        "median seconds",
        "lablda",
        "tomotopy",
        "ratio (target)",
        "MALLET",
        "LRAP",
        "peak GB",
        "default fit",
    ]
    show(header, rows)


if __name__ == "__main__":
    main()
