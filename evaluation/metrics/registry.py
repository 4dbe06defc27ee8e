"""Every automatic metric, in the order of the report. The command, the page and the job read this."""

from evaluation.metrics import diversity, effectiveness, labels, opinion_map, soundness, texts
from evaluation.metrics.metric import Metric, Option

_ALL = (
    texts.SIMILARITY,
    texts.BLEU,
    texts.ROUGE_L,
    texts.BERTSCORE,
    texts.PERPLEXITY,
    effectiveness.EFFECTIVENESS,
    labels.STANCE,
    labels.FEATURES,
    diversity.SEMANTIC,
    diversity.PERSPECTIVE,
    diversity.THEMES,
    diversity.LEXICAL,
    opinion_map.OPINION_MAP,
    soundness.ENTAILMENT,
)

METRICS: dict[str, Metric] = {metric.name: metric for metric in _ALL}
OPTIONS: dict[str, Option] = {option.name: option for metric in _ALL for option in metric.options}
