// Operates the page as a user would, and records what it displays.
const getTexts = (selector) => [...document.querySelectorAll(selector)].map((item) => item.textContent);
const getIds = () =>
  [...document.querySelectorAll("#utterances .about")].map((item) => item.childNodes[1].data);
const selectFirst = (selector) => document.querySelector(selector);

function enterValue(id, value, event) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event(event));
  return getIds();
}

const observed = { opening: getIds(), system: selectFirst("#system").value };
observed.worst = [...selectFirst("#utterances .units").children].map((unit) => [
  unit.classList[0],
  ...[...unit.childNodes].map((side) => side.textContent),
]);
observed.confusions = getTexts("#confusions-s span");
observed.speakers = [...selectFirst("#speakers").rows].map((row) => [...row.cells].map((c) => c.textContent));
observed.playable = [...document.querySelectorAll("#utterances [data-clip]")].map((b) => b.dataset.clip);
selectFirst("#more").click();
observed.all = getIds();
observed.searches = ["ข่าว", "학교 에간다".normalize("NFD"), "今天下雨", "C07", "(.*"].map((query) =>
  enterValue("search", query, "input"),
);
enterValue("search", "<script>", "input");
observed.markup = [...getTexts("#utterances .quiet"), selectFirst("#low_likelihood .speech").textContent];
selectFirst("#confusions-s button").click();
observed.confused = getIds();
selectFirst("#filter").click();
observed.widened = selectFirst("#match-count").textContent;
selectFirst("#speakers button").click();
observed.spoken = getIds();
enterValue("system", "weak", "change");
enterValue("unit", "char", "change");
observed.weak = getTexts("#speakers tr td:nth-child(4)");
observed.elements = [document.scripts.length, document.images.length];
observed.title = document.title;
observed.curves = getTexts("figure circle").map((text) => text.trim());
for (const details of document.querySelectorAll("details")) details.open = true;
document.body.style.width = "320px";
observed.headlineLineCounts = [...document.querySelectorAll(".headlines strong")].map((rate) => {
  rate.textContent = "1,100.00%";
  return Math.round(rate.offsetHeight / parseFloat(getComputedStyle(rate).lineHeight));
});
observed.width = document.body.scrollWidth;
observed.mp3 = new Audio().canPlayType("audio/mpeg");
selectFirst("[data-clip]").click();
observed.playing = [selectFirst("[data-clip]").textContent, player.src.slice(0, 15)];
document.body.textContent = btoa(encodeURIComponent(JSON.stringify(observed)));
