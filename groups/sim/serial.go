package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kairan/board"
	"kairan/groups/client"
)

// A spot is a post's place.
type spot struct {
	thread *threadRecord
	number board.Number
}

// transaction names the one that made a post: its script, or else the post itself.
func (s spot) transaction() string {
	if script, _, scripted := strings.Cut(s.thread.texts[s.number], ":"); scripted {
		return script
	}
	return fmt.Sprint(s.thread.alias, ">>", s.number)
}

// checkScripts holds the scripts against the threads as they have ended up. Each
// took effect whole or not at all, and with the ordinary posts they fit one
// serial order. Nothing is promised of a group that was given up.
func (a *auditor) checkScripts() {
	spots, before := map[string]spot{}, precedence{}
	for _, t := range a.threads {
		for number := board.Number(1); number <= t.count && !a.closed(t); number++ {
			if _, twice := spots[t.texts[number]]; twice && strings.Contains(t.texts[number], ":") {
				a.fail("%s was posted twice", t.texts[number])
			}
			if spots[t.texts[number]] = (spot{t, number}); number > 1 {
				before.add(spot{t, number - 1}.transaction(), spot{t, number}.transaction())
			}
		}
	}
	for _, r := range a.scripts {
		if a.checkWhole(r, spots) {
			a.orderByReads(r, before)
		}
	}
	if cycle := before.cycle(); cycle != nil {
		a.fail("no serial order fits: each of %v must come before the next", cycle)
	}
}

// checkWhole reports whether a script took effect.
func (a *auditor) checkWhole(r *scriptRecord, spots map[string]spot) (tookEffect bool) {
	var present, absent []string
	for i, s := range r.statements {
		if s.Verb != board.Reply || a.closed(a.byAlias[s.Thread]) {
			continue
		}
		_, there := spots[s.Text]
		switch promised := slices.ContainsFunc(r.effects, func(e client.Effect) bool { return e.Line == s.Line && e.Undone == nil }); {
		case r.committed && there != promised:
			a.fail("the author of %s was not told the truth of it", s.Text)
		case r.depths[i] > 0:
			if there && r.blockEnd(i).Verb == board.Abort {
				a.fail("%s was posted, though its block aborted", s.Text)
			}
		case there:
			present = append(present, s.Text)
		default:
			absent = append(absent, s.Text)
		}
	}
	if len(present) > 0 && len(absent) > 0 {
		a.fail("a script posted %v but not %v", present, absent)
	}
	return len(present) > 0
}

func (r *scriptRecord) blockEnd(inside int) board.Statement {
	return r.statements[inside+slices.Index(r.depths[inside:], 0)]
}

// orderByReads puts a script between the last post that it expected and the next.
// Its expectations outside blocks all come before its posts.
func (a *auditor) orderByReads(r *scriptRecord, before precedence) {
	for i, s := range r.statements {
		t := a.byAlias[s.Thread]
		if s.Verb != board.Expect || r.depths[i] > 0 || a.closed(t) {
			continue
		}
		before.add(spot{t, s.Posts}.transaction(), r.name)
		if s.Posts < t.count {
			before.add(r.name, spot{t, s.Posts + 1}.transaction())
		}
	}
}

// A precedence says which transactions must come after each.
type precedence map[string][]string

func (p precedence) add(first, then string) {
	if first != then {
		p[first] = append(p[first], then)
	}
}

func (p precedence) cycle() []string {
	var (
		path  []string
		done  = map[string]bool{}
		visit func(string) []string
	)
	visit = func(name string) []string {
		if at := slices.Index(path, name); at >= 0 {
			return append(path[at:], name)
		} else if done[name] {
			return nil
		}
		path = append(path, name)
		for _, next := range p[name] {
			if cycle := visit(next); cycle != nil {
				return cycle
			}
		}
		path, done[name] = path[:len(path)-1], true
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if cycle := visit(name); cycle != nil {
			return cycle
		}
	}
	return nil
}
