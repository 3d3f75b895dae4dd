// What the reader has done in each thread. A mark holds numbers, never text.

import { load, loadAll, save } from "./store.js";

const maxMarks = 5000;
const maxWatched = 200;

const blank = {
  read: 0, // the last post seen
  watched: false,
  scanned: 0, // the last post searched for replies
  mine: [],
  replies: [], // posts that point at one of mine
  dismissed: [], // those of them beyond the last seen that are news no longer
};

export const markOf = (thread) => ({ ...blank, ...load(`mark:${thread}`, {}) });

export function setMark(thread, changes) {
  const old = markOf(thread);
  if (Object.keys(changes).some((name) => JSON.stringify(old[name]) !== JSON.stringify(changes[name]))) {
    save(`mark:${thread}`, { ...old, ...changes, at: Date.now() });
  }
}

export const markRead = (thread, number) => setMark(thread, { read: Math.max(number, markOf(thread).read) });

export function dismissReply(thread, number) {
  const { replies, dismissed, read } = markOf(thread);
  setMark(thread, { dismissed: replies.filter((reply) => reply > read && (reply === number || dismissed.includes(reply))) });
}

/** Returns the copies that each of my posts had, by its number. They are apart from the mark, which another tab may be writing. */
export const copiesIn = (thread) => load(`copies:${thread}`, {});

export const noteCopies = (thread, number, copies) => save(`copies:${thread}`, { ...copiesIn(thread), [number]: copies });

const newestFirst = () => loadAll("mark").map(([thread, mark]) => ({ thread, ...blank, ...mark })).sort((a, b) => b.at - a.at);

export const watchedMarks = () => newestFirst().filter(({ watched }) => watched).slice(0, maxWatched);

export const repliedMarks = () => newestFirst().filter(({ replies }) => replies.length > 0);

export function pruneMarks() {
  if (localStorage.length <= maxMarks) return;
  for (const { thread } of newestFirst().sort((a, b) => b.watched - a.watched).slice(maxMarks)) {
    save(`mark:${thread}`, null);
    save(`copies:${thread}`, null);
  }
}
