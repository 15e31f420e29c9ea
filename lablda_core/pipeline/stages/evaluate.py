"""Account for every document, and score the tags, the baseline and the topics."""

import numpy as np

from lablda_core.files import write_json
from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.infer import Predictions
from lablda_core.settings import Group
from lablda_core.tables import evenly, read_table
from lablda_core.workspace.outputs import File, Output
from lablda_core.workspace.versions import Model

_COHERENCE_DOCUMENTS = 20_000
_PERPLEXITY_DOCUMENTS = 2000


class Evaluation(Output):
    metrics = File("metrics.json")
    documents = File("documents.parquet")
    per_label = File("per_label.parquet")
    topics = File("topics.parquet")


@Stage
def evaluate(step: Step[Group], corpus: Corpus, model: Model, predictions: Predictions) -> Evaluation:
    """Score the tags of the test documents, and the topics."""
    from lablda_core.evaluation.accounting import LOST_LABELS, account_for
    from lablda_core.evaluation.baseline import judge_baseline
    from lablda_core.evaluation.metrics import band_metrics, label_metrics, overall_metrics, per_label_table
    from lablda_core.evaluation.topic_quality import completion_perplexity, describe_topics
    from lablda_core.evaluation.verdicts import Truth

    tagger, counts, found = model.load(), corpus.counts, corpus.splits.read()
    words = read_table(counts.lengths)["words"]
    documents = account_for(found, tagger.plan.apply(found["labels"]), words, tagger.expects_wordless)
    truth = Truth.of(documents["true_labels"], tagger.labels)
    training, tested = (np.flatnonzero(documents["split"] == name) for name in ("train", "test"))

    stored = read_table(predictions.verdicts)
    verdicts = {scorer: stored.filter(scorer=scorer) for scorer in tagger.calibrations}
    verdicts["naive_bayes"] = judge_baseline(
        tagger, truth, counts.stream(training), counts.stream(tested), step.job.settings.threads
    )
    by_label = {
        scorer: label_metrics(tagger.labels, truth.targets[tested], table)
        for scorer, table in verdicts.items()
    }
    scorers = {scorer: overall_metrics(verdicts[scorer], by_label[scorer]) for scorer in verdicts}

    scorer = tagger.settings.scorer
    per_label = per_label_table(by_label[scorer], tagger.label_documents)
    topics = describe_topics(tagger, counts.take(evenly(training, _COHERENCE_DOCUMENTS)))
    held_out = counts.take(evenly(tested, _PERPLEXITY_DOCUMENTS))
    test_labels = tagger.plan.apply(found.filter(split="test")["labels"], keep_unknown=True).list.len().sum()
    trained_on = documents["fingerprint"].gather(training).implode()
    sizes = {name: len(documents.filter(split=name)) for name in ("train", "test", "unlabelled", "dropped")}

    metrics = {
        "documents": {"read": len(documents)} | sizes,
        "scorer": scorer,
        "single_label": tagger.single_label,
        "metrics": scorers[scorer],
        "scorers": scorers,
        "bands": band_metrics(per_label),
        "perplexity": completion_perplexity(tagger.topics, tagger.settings, held_out),
        "coherence": topics["coherence"].mean(),
        "label_coverage": truth.targets[tested].nnz / test_labels if test_labels else None,
        "scored_documents": len(tested),
        "unknown_word_rate": counts.about["unknown_word_rate"],
        "test_also_in_train": documents["fingerprint"].gather(tested).is_in(trained_on).sum(),
        "duplicate_ids": documents["id"].filter(documents["id"].is_duplicated()).n_unique(),
        "lost_all_labels": len(documents.filter(reason=LOST_LABELS)),
    }
    with step.writing(Evaluation) as out:
        write_json(out.metrics, metrics)
        documents.write_parquet(out.documents)
        per_label.write_parquet(out.per_label)
        topics.write_parquet(out.topics)
    return out
