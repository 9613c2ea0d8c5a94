"use strict";
// Users' text reaches the page only as text nodes, never as markup.
const PAGE_SIZE = 25;
const MAX_CONFUSIONS = 12;
const ORDERS = {
  errors: (a, b) => b.errors - a.errors || a.total - b.total,
  rate: (a, b) => getRate(b) - getRate(a) || b.errors - a.errors,
  id: () => 0,
};
const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const sets = new Map(data.sets);
const clips = new Map(data.clips);
let utterances = [];
let matches = [];
let activeFilter = null;

const getRate = (counts) => (100 * counts.errors) / Math.max(counts.total, 1);
const formatNumber = (value) => value.toLocaleString("en");
const splitUnits = (text) => (text ? text.split(" ") : []);
const makeSearchKey = (text) => text.normalize("NFC").replace(/[\s\u200b]/g, "").toLowerCase();

function buildElement(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function setChildren(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

function* iterateEdits({ edits, reference, errorUnits }) {
  const [references, hypotheses] = [splitUnits(reference).values(), splitUnits(errorUnits).values()];
  for (const edit of edits) {
    const referenceUnit = edit === "i" ? "" : references.next().value;
    yield { edit, referenceUnit, hypothesisUnit: edit === "c" ? referenceUnit : edit === "d" ? "" : hypotheses.next().value };
  }
}

function getUtterances(score) {
  const set = sets.get(score.set);
  return set.utterances.map(([id, speaker, text], index) => {
    const edits = score.edits[index];
    return {
      id, speaker, text, edits,
      reference: set.references[score.unit][index],
      errorUnits: score.error_units[index],
      errors: edits.replaceAll("c", "").length,
      total: edits.replaceAll("i", "").length,
    };
  });
}

// Each menu lists the values that match the selections before it.
function selectScore() {
  let scores = data.scores;
  for (const key of ["system", "set", "unit"]) {
    const names = [...new Set(scores.map((score) => score[key]))];
    const selected = getElement(key).value || (key === "system" && data.best);
    setChildren(getElement(key), names.map((name) => new Option(name, name, false, name === selected)));
    scores = scores.filter((score) => score[key] === getElement(key).value);
  }
  utterances = getUtterances(scores[0]);
  showConfusions();
  showSpeakers();
  setFilter(null);
}

function createFilterButton(label, predicate, ...children) {
  const button = buildElement("button", "", ...children);
  button.onclick = () => {
    getElement("search").value = "";
    setFilter({ label, predicate });
    getElement("aligned").scrollIntoView();
  };
  return button;
}

function showConfusions() {
  const confusions = { s: new Map(), d: new Map(), i: new Map() };
  for (const utterance of utterances) {
    for (const { edit, referenceUnit, hypothesisUnit } of iterateEdits(utterance)) {
      if (edit === "c") continue;
      const label = edit === "s" ? `${referenceUnit} → ${hypothesisUnit}` : referenceUnit + hypothesisUnit;
      if (!confusions[edit].has(label)) confusions[edit].set(label, []);
      confusions[edit].get(label).push(utterance);
    }
  }
  for (const [edit, occurrences] of Object.entries(confusions)) {
    const mostFrequent = [...occurrences].sort((a, b) => b[1].length - a[1].length);
    const buttons = mostFrequent.slice(0, MAX_CONFUSIONS).map(([label, labelUtterances]) => {
      const members = new Set(labelUtterances);
      const count = buildElement("span", "quiet", formatNumber(labelUtterances.length));
      const name = label + { s: "", d: " deleted", i: " inserted" }[edit];
      return createFilterButton(name, (item) => members.has(item), buildElement("span", "", label), count);
    });
    setChildren(getElement(`confusions-${edit}`), buttons.length ? buttons : [buildElement("p", "quiet", "none")]);
  }
}

function showSpeakers() {
  const speakers = new Map();
  for (const { speaker, errors, total } of utterances) {
    if (!speakers.has(speaker)) speakers.set(speaker, { speaker, errors: 0, total: 0, count: 0 });
    const sums = speakers.get(speaker);
    sums.errors += errors;
    sums.total += total;
    sums.count += 1;
  }
  const ranked = [...speakers.values()].sort(ORDERS.rate);
  const buildCell = (text, more = "") => buildElement("td", `number ${more}`, text);
  setChildren(getElement("speakers"), ranked.map((sums) => {
    const bar = buildElement("div", "bar");
    bar.style.width = `${(100 * getRate(sums)) / (getRate(ranked[0]) || 1)}%`;
    const predicate = (item) => item.speaker === sums.speaker;
    return buildElement("tr", "",
      buildElement("td", "", createFilterButton(`speaker ${sums.speaker}`, predicate, sums.speaker)),
      buildCell(getRate(sums).toFixed(2)), buildElement("td", "drawn", bar),
      buildCell(formatNumber(sums.errors)), buildCell(formatNumber(sums.total)), buildCell(formatNumber(sums.count), "wide"));
  }));
}

function setFilter(filter) {
  activeFilter = filter;
  getElement("filter").hidden = !filter;
  getElement("filter").textContent = filter ? `${filter.label} ×` : "";
  searchUtterances();
}

// Spaces are ignored, so that a phrase matches under any segmentation.
function buildSearchText(utterance) {
  const { id, speaker, text, reference } = utterance;
  const hypothesis = Array.from(iterateEdits(utterance), (step) => step.hypothesisUnit).join("");
  return [id, speaker, text, reference, hypothesis].map(makeSearchKey).join(" ");
}

function searchUtterances() {
  const query = makeSearchKey(getElement("search").value);
  matches = utterances
    .filter((item) => !activeFilter || activeFilter.predicate(item))
    .filter((item) => !query || (item.searchText ??= buildSearchText(item)).includes(query))
    .sort(ORDERS[getElement("order").value]);
  getElement("match-count").textContent = `${formatNumber(matches.length)} of ${formatNumber(utterances.length)} utterances`;
  getElement("utterances").replaceChildren();
  showMore();
}

function showMore() {
  const list = getElement("utterances");
  const start = list.childElementCount;
  list.append(...matches.slice(start, start + PAGE_SIZE).map(buildArticle));
  getElement("more").hidden = list.childElementCount === matches.length;
}

function buildArticle(utterance) {
  const { id, speaker, text, reference, errors, total } = utterance;
  const summary = `${formatNumber(errors)} ${errors === 1 ? "error" : "errors"} in ${formatNumber(total)}`;
  const about = buildElement("div", "about", buildElement("b", "", summary), id);
  about.lang = "en";
  if (!id.includes(speaker)) about.append(buildElement("span", "", speaker));
  const clip = `${getElement("set").value} ${id}`;
  if (clips.has(clip)) about.appendChild(buildElement("button", "", "Listen")).dataset.clip = clip;

  // Orthographic units keep the text's spacing. Phonetic units are separated, below the text.
  const isOrthographic = reference.replaceAll(" ", "") === text.replaceAll(" ", "");
  const isSeparated = !isOrthographic || getElement("unit").value === "word";
  const units = buildElement("div", "speech units");
  let offset = 0;
  for (const { edit, referenceUnit, hypothesisUnit } of iterateEdits(utterance)) {
    const sides = edit === "c" ? [referenceUnit] : [referenceUnit, hypothesisUnit].map((unit) => buildElement("span", "", unit));
    const unit = units.appendChild(buildElement("span", edit, ...sides));
    offset += referenceUnit.length;
    if (isSeparated || text[offset] === " ") {
      unit.classList.add("end");
      offset += 1;
    }
  }
  return buildElement("article", "", about, isOrthographic ? "" : buildElement("div", "speech quiet", text), units);
}

const player = new Audio();
let playing = null;

function stopPlaying() {
  player.pause();
  if (playing) playing.textContent = "Listen";
  playing = null;
}

player.onended = stopPlaying;
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.clip) return;
  const wasPlaying = playing === target;
  stopPlaying();
  if (wasPlaying) return;
  playing = target;
  target.textContent = "Stop";
  player.src = clips.get(target.dataset.clip);
  player.play().catch(() => playing === target && stopPlaying());
});
for (const key of ["system", "set", "unit"]) getElement(key).onchange = selectScore;
getElement("search").oninput = getElement("order").onchange = searchUtterances;
getElement("filter").onclick = () => setFilter(null);
getElement("more").onclick = showMore;
selectScore();
