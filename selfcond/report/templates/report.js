const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const packed = Object.entries(data.reviews);
const reviews = data.reviews.review_id.codes.map((_, index) => {
  const review = { index };
  for (const [name, column] of packed) review[name] = column.values[column.codes[index]];
  review.combined ??= review.score;
  review.flag = review.flagged ? "flagged" : review.reason;
  return review;
});
const ofPaper = grouped("paper_id");
const ofReviewer = grouped("reviewer_id");

const REVIEW = { name: "Review", key: "review_id", link: (row) => `#review/${row.index}` };
const PAPER = { name: "Paper", key: "paper_id", link: (row) => `#paper/${row.index}` };
const REVIEWER = { name: "Reviewer", key: "reviewer_id", link: (row) => `#reviewer/${row.index}` };
const TITLE = { name: "Title", key: "title" };
const WORDS = { name: "Words", key: "review_words", digits: 0 };
const SCORE = { name: "Score", key: "score", digits: 3 };
const P_VALUE = { name: "p-value", key: "p_value", digits: 4 };
const LEARNED = data.signals ? [{ name: "Wording", key: "wording", digits: 3 }, { name: "Raised by", key: "raised_by" }] : [];
const QUEUE = [REVIEW, PAPER, TITLE, REVIEWER, WORDS, SCORE, ...LEARNED, P_VALUE, { name: "Status", key: "flag" }];
const RAISED_BY = {
  score: "The score raised this flag: the review adds little to what a model expects from the paper.",
  wording: "The wording raised this flag: it is like that of the reference's delegated reviews.",
  both: "The score and the wording raised this flag together.",
};
const TALLY = [
  { name: "Reviews", key: "reviews", digits: 0 },
  { name: "Flagged", key: "flags", digits: 0 },
];

function grouped(key) {
  const groups = new Map();
  for (const review of reviews) {
    if (!groups.has(review[key])) groups.set(review[key], []);
    groups.get(review[key]).push(review);
  }
  return groups;
}

/** One row for a paper's or a reviewer's reviews. */
function tally(group) {
  const { index, paper_id, reviewer_id, title } = group[0];
  const flags = group.filter((review) => review.flagged).length;
  return { index, paper_id, reviewer_id, title, reviews: group.length, flags };
}

function drawOverview() {
  list(byId("queue"), reviews.filter((review) => !review.reason), QUEUE);
  if (byId("reviewers")) {
    const reviewers = data.reviewers.map(([id, adjusted]) => ({ ...tally(ofReviewer.get(id)), adjusted }));
    list(byId("reviewers"), reviewers, [REVIEWER, ...TALLY, { name: "Adjusted p-value", key: "adjusted", digits: 4 }]);
  }
  const papers = [...ofPaper.values()].map(tally).filter((paper) => paper.flags > 1);
  list(byId("papers"), papers.sort((one, other) => other.flags - one.flags), [PAPER, TITLE, ...TALLY]);
  const noted = reviews.filter((review) => review.note).sort((one, other) => other.score - one.score);
  list(byId("noted"), noted, [REVIEW, PAPER, WORDS, SCORE, { name: "Note", key: "note" }]);
  const why = [{ name: "Reason", key: "reason" }, { name: "Detail", key: "error" }];
  list(byId("apart"), reviews.filter((review) => review.reason), [REVIEW, PAPER, WORDS, ...why]);
}

function table(rows) {
  const holder = element("div", { className: "list" });
  list(holder, rows, QUEUE);
  return holder;
}

function reviewView(review) {
  const isWeb = /^https?:\/\//i.test(review.url ?? "");
  const source = isWeb ? element("a", { href: review.url, target: "_blank", rel: "noreferrer" }, review.url) : review.url;
  const text = element("div");
  const stored = byId(`review-${review.index}`);
  if (stored) text.innerHTML = stored.textContent; // Escaped when the page was written.
  else if (review.score != null) text.append(byId("elsewhere").content.cloneNode(true));
  return [
    element("h1", {}, `Review ${review.review_id}`),
    element("p", { className: "quiet" }, review.title ?? review.paper_id, source && " · ", source),
    byId("caution").content.cloneNode(true),
    review.note && element("p", { className: "warning" }, review.note),
    ...(review.reason ? [element("p", {}, `Not judged: ${review.error ?? review.reason}`)] : place(review)),
    text,
    element("section", { className: "others" }, element("h2", {}, "Other reviews of this paper"), table(others(review))),
  ];
}

function others(review) {
  return ofPaper.get(review.paper_id).filter((other) => other !== review);
}

function place(review) {
  const band = data.bands[review.band];
  const counts = band.classes.map((it) => `${review[it.regime]} of ${it.size} ${it.name}`).join(" and ");
  const outcome = element("b", {}, `${review.flagged ? "Flagged" : "Not flagged"} at a false-alarm rate of ${data.rate}. `);
  const reasoning =
    `It has ${review.review_words} words and scores ${review.combined.toFixed(4)}${data.signals ? ", wording included" : ""}. ` +
    `Among reference reviews of ${band.words} ` +
    `words, ${counts} reviews score as low or lower. Its p-value, ${figure(review.p_value, 4)}, is the larger of ` +
    `${band.classes.map((it) => `(1 + ${review[it.regime]}) / (${it.size} + 1)`).join(" and ")}.`;
  const heading = element("h2", {}, "Its place in the reference");
  return [heading, element("p", {}, outcome, reasoning), strip(review, band), data.signals && signals(review)];
}

function signals(review) {
  const terms = Object.entries(data.signals).map(([name, { centre, spread, weight }]) => {
    const distance = (review[name] - centre) / spread;
    const side = distance < 0 ? "below" : "above";
    return (
      ` Its ${name}, ${review[name].toFixed(4)}, lies ${Math.abs(distance).toFixed(1)} standard deviations ${side} ` +
      `the mean of permitted reviews, and has ${Math.round(100 * weight)}% of the weight.`
    );
  });
  return element("p", { id: "signals" }, element("b", {}, RAISED_BY[review.raised_by]), ...terms);
}

/** The reference's scores as rows of ticks, with the flagged range and this review marked. */
function strip(review, band) {
  const values = [review.combined, ...band.classes.flatMap((it) => it.marks)];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const x = (score) => 170 + (600 * (score - least)) / (most - least || 1);
  const shape = (tag, attributes, ...children) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  };
  const tick = (score, y1, y2, style) => shape("line", { x1: x(score), x2: x(score), y1, y2, ...style });
  const label = (score, y, text, fill) => shape("text", { x: x(score), y, fill, "text-anchor": "middle" }, text);
  return shape(
    "svg",
    { viewBox: "0 0 840 100", width: 840, "font-size": 13, role: "img", "aria-label": "This score among the reference's" },
    shape("rect", { x: 150, y: 20, width: x(band.threshold) - 150, height: 58, fill: "#ffe9c2" }),
    ...band.classes.flatMap((it, row) => [
      shape("text", { x: 0, y: 40 + 27 * row }, it.name),
      ...it.marks.map((score) => tick(score, 26 + 27 * row, 45 + 27 * row, { stroke: "#1c2128", opacity: 0.4 })),
    ]),
    tick(review.combined, 17, 78, { stroke: "#d55e00", "stroke-width": 3 }),
    label(review.combined, 12, "this review", "#b34e00"),
    label(band.threshold, 94, `flagged below ${band.threshold.toFixed(3)}`, "#57606a"),
  );
}

const VIEWS = {
  "#review": reviewView,
  "#paper": (row) => [element("h1", {}, `Paper ${row.paper_id}`), table(ofPaper.get(row.paper_id))],
  "#reviewer": (row) => [element("h1", {}, `Reviewer ${row.reviewer_id}`), table(ofReviewer.get(row.reviewer_id))],
};
let overviewScroll = 0;

function route() {
  const [view, index] = location.hash.split("/");
  const content = reviews[index] && VIEWS[view]?.(reviews[index]);
  if (!byId("overview").hidden) overviewScroll = scrollY;
  byId("content").replaceChildren(...(content ?? []).filter(Boolean));
  byId("overview").hidden = Boolean(content);
  byId("detail").hidden = !content;
  scrollTo(0, content ? 0 : overviewScroll);
}

history.scrollRestoration = "manual";
byId("back").onclick = () => (location.hash = "overview/");
byId("print").onclick = () => print();
addEventListener("hashchange", route);
drawOverview();
route();
