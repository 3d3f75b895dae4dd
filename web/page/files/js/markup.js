// Finds the anchors, links and ASCII art in a post's text. The tests hold this
// and the exports' markup.go to web/testdata/markup.json.

const maxTokens = 100; // in one post; the rest stays plain text
const maxTargets = 20; // an anchor to more posts than this replies to none of them
const maxTargetsOfPost = 100;

const digits = "[0-9０-９]{1,5}(?![0-9０-９])";
const range = `${digits}(?:[-－−‐ー〜～]${digits})?`;
const alias = "[a-z0-9][a-z0-9_-]{0,31}/[1-9][0-9]{8,9}";
const tokenPattern = new RegExp(
  [
    `(?:[>＞]{2}|≫)(?<ranges>${range}(?:[,，]${range}){0,19})`,
    // Everyone's page has a port of its own, so a link to one means this reader's.
    `http://(?:127\\.0\\.0\\.1|localhost|\\[::1\\]):[0-9]+/#/(?<page>${alias})(?:/(?<number>[0-9]{1,5}))?(?![0-9])`,
    // Japanese runs on straight after an address, so it is part of one only as an article's name or a value.
    "(?<![A-Za-z])(?<url>h?ttps?://(?:[!#-;=?-\\[\\]_a-z|~]|(?<=/wiki/|=)[^\\0-\\xbf\\s、。「」（）]{1,200}){1,2000})",
    `(?<![\\w/-])(?<thread>${alias})(?![\\w/])`,
  ].join("|"),
  "g",
);

function parseRanges(text) {
  return text.normalize("NFKC").split(",").map((part) => {
    const ends = part.split(/\D/).map(Number);
    return [Math.min(...ends), Math.max(...ends)];
  });
}

/** Leaves a sentence its punctuation, and a URL its own brackets. */
function trimURL(url) {
  let [end, unopened] = [url.length, url.split(")").length - url.split("(").length];
  while (".,;:!?'|".includes(url[end - 1]) || (url[end - 1] === ")" && unopened-- > 0)) end--;
  return url.slice(0, end);
}

function tokenOf({ 0: text, groups: { ranges, page, number, url, thread } }) {
  if (ranges) return { text, ranges: parseRanges(ranges) };
  if (!url) return { text, thread: page ?? thread, number };
  const shown = trimURL(url);
  const href = shown.replace(/^ttp/, "http"); // 2channel's custom drops the h
  return URL.canParse(href) ? { text: shown, href } : { text: shown };
}

/** Cuts text into {text} and perhaps ranges, href or thread. Together they spell the text. */
export function tokenize(text) {
  const tokens = [];
  let [end, found] = [0, 0];
  for (const match of text.matchAll(tokenPattern)) {
    if (match.index > end) tokens.push({ text: text.slice(end, match.index) });
    tokens.push(tokenOf(match));
    end = match.index + tokens.at(-1).text.length;
    if ((found += tokens.at(-1).ranges?.length ?? 1) >= maxTokens) break;
  }
  if (end < text.length) tokens.push({ text: text.slice(end) });
  return tokens;
}

/** Returns the first few numbers of some ranges, up to the last that exists, and how many there are. */
export function numbersIn(ranges, last = Infinity) {
  const numbers = new Set();
  let count = 0;
  for (const [from, to] of ranges) {
    const [first, end] = [Math.max(from, 1), Math.min(to, last)];
    count += Math.max(end - first + 1, 0);
    for (let number = first; number <= end && numbers.size < maxTargets; number++) numbers.add(number);
  }
  return { numbers: [...numbers], count };
}

/** Returns the earlier posts that a post replies to. */
export function targetsOf(post) {
  if (!/[>＞≫]/.test(post.text)) return [];
  const anchors = tokenize(post.text).filter(({ ranges }) => ranges).map(({ ranges }) => numbersIn(ranges));
  const targets = new Set(anchors.filter(({ count }) => count <= maxTargets).flatMap(({ numbers }) => numbers));
  return [...targets].filter((number) => number < post.number).slice(0, maxTargetsOfPost);
}

/** Returns "aa" for art that is drawn for MS PGothic, "fixed" for art or code that needs columns, and else "prose". */
export function shapeOf(text) {
  const lines = text.split("\n", 200);
  const some = (pattern) => lines.filter((line) => pattern.test(line)).length;
  if (lines.length < 2) return "prose";
  if (some(/\u3000 | \u3000/) >= 2 || some(/\S\u3000{2,}\S|\u3000{2}[^\s\p{L}\p{N}「『・※]|[＿￣]{2}|[∧Λ][＿_ ]?[∧Λ]/u) >= 2 || some(/[∧Λ][＿_][∧Λ]|[＿￣]{4}/) >= 1) return "aa";
  return some(/^ {2,}[^\s\p{L}\p{N}*•-]|[{};]$|\S {3,}\S|[_\-=─]{2}[+|/\\┐┘]|^ ?[|/\\(│].*[|/\\)│]$/u) >= 2 ? "fixed" : "prose";
}
