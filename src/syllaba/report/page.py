"""report.html: one file, with its styles, script, data and audio inside."""

import math
from collections.abc import Sequence
from typing import Any

import jinja2

from syllaba.report import ReportOptions, overview
from syllaba.report.charts import build_chart, build_linear_axis
from syllaba.report.clips import encode_clips
from syllaba.report.results import Results
from syllaba.report.sections import Section, format_cell, is_numeric
from syllaba.report.training import UtteranceLikelihood

MAX_LOW_LIKELIHOOD = 20


def _collect_alignments(results: Results) -> dict[str, Any]:
    """Return the data for page.js. Lists follow a set's utterances, sorted by id."""
    sets: dict[str, dict[str, Any]] = {}
    for name, data in results.sets.items():
        utterances = [
            [key, data.utt2spk.get(key, key), data.text[key]] for key in sorted(data.text)
        ]
        sets[name] = {"utterances": utterances, "references": {}}
    scores = []
    for score in results.scores:
        unit, text = score.scorer.unit, results.sets[score.set].text
        if unit not in (references := sets[score.set]["references"]):
            references[unit] = [
                " ".join(score.scorer.tokenize_reference(text[u])) for u in score.edits
            ]
        scores.append(
            {
                "system": score.system,
                "set": score.set,
                "unit": unit,
                "edits": list(score.edits.values()),
                "error_units": score.error_units,
            }
        )
    # As pairs, since a JavaScript object reorders or drops keys such as 10 or __proto__.
    return {"sets": list(sets.items()), "scores": scores, "best": results.best}


def _collect_clips(
    results: Results, low_likelihood: Sequence[UtteranceLikelihood], count: int
) -> list[list[str]]:
    selected = {score.set: score.get_worst_utterances(count) for score in results.get_best_scores()}
    selected["train"] = [
        entry.utterance for entry in low_likelihood[: min(count, MAX_LOW_LIKELIHOOD)]
    ]
    data = {"train": results.train, **results.sets}
    return [
        [f"{name} {utterance}", clip]
        for name, utterances in selected.items()
        for utterance, clip in encode_clips(data[name], utterances).items()
    ]


def render_page(
    results: Results,
    rows: Sequence[overview.Row],
    sections: Sequence[Section],
    low_likelihood: Sequence[UtteranceLikelihood],
    options: ReportOptions,
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    helpers = (
        build_chart,
        is_numeric,
        build_linear_axis,
        math.isfinite,
        overview.format_p_value,
        format_cell,
    )
    templates.globals.update({helper.__name__: helper for helper in helpers})
    code = results.scores[0].scorer.language_code
    clips = _collect_clips(results, low_likelihood, options.report_clips)
    return templates.get_template("page.html").render(
        title=options.title,
        # Browsers choose fonts and line breaks by language.
        lang="und" if code == "generic" else code,
        best=results.best,
        has_other_systems=any(score.system != results.best for score in results.scores),
        headlines=[row for row in rows if row["system"] == results.best][: len(results.sets)],
        warnings=list(overview.collect_warnings(results, rows, synthetic=options.synthetic)),
        method=overview.describe_method(results, rows),
        rates=overview.group_rows(results, rows),
        sections=sections,
        train=results.train,
        low_likelihood=low_likelihood[:MAX_LOW_LIKELIHOOD],
        unaligned=sum(not math.isfinite(entry.deviation) for entry in low_likelihood),
        playable={key for key, _ in clips},
        data=_collect_alignments(results) | {"clips": clips},
    )
