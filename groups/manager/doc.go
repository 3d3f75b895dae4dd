// Package manager is the leading manager's role: it admits newcomers, keeps the
// boards and the directory of threads, decides who serves in which group,
// coordinates transactions, and splits and merges groups with their load.
//
// What must last is a state that changes only by commands, each saved before
// anyone hears of it; package cabinet makes that a majority's saving. Who is
// running, and who is copying what, is rebuilt from the peers' reports after a restart.
//
// A [Manager] is a [groups.Machine].
package manager
