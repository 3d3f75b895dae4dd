// The words and IDs that this reader would rather not see.

import { on } from "./events.js";
import { load, save } from "./store.js";
import { fold } from "./words.js";

const maxMutes = 1000;

export const mutes = () => load("mutes", { words: [], ids: [] });

let words, ids;

function compile() {
  words = mutes().words.map(fold);
  ids = new Set(mutes().ids);
}
compile();
on("mutes", compile);

/** Mutes one of the "words" or "ids", or stops doing so. It returns false at the limit. */
export function setMuted(kind, value, muted) {
  const others = mutes()[kind].filter((other) => other !== value);
  if (muted && others.length >= maxMutes) return false;
  return save("mutes", { ...mutes(), [kind]: muted ? [...others, value] : others });
}

export const isMutedID = (id) => ids.has(id);

export function hasMutedWord(text) {
  if (words.length === 0) return false;
  const folded = fold(text);
  return words.some((word) => folded.includes(word));
}

export const isMuted = (post) => !post.deleted && (ids.has(post.author) || hasMutedWord(`${post.name}\n${post.text}`));
