//go:build unix && chaos

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"time"
)

const (
	ownerPace   = time.Second
	roundLength = 3
)

// notNow matches the refusals that faults give good reason for.
var notNow = regexp.MustCompile(`idle volunteers with room|has failed lately|no member of group \d+ is running`)

// A restlessOwner moves a thread, merges the two groups and splits them again,
// round and round.
type restlessOwner struct {
	*home
	choices *rand.Rand
	done    atomic.Int64 // commands
	refused int
}

// command returns the next of the round.
func (o *restlessOwner) command(groups []group) ([]string, error) {
	if len(groups) == 1 {
		return []string{"split", fmt.Sprint(groups[0].ID)}, nil
	}
	if first := o.choices.IntN(len(groups)); o.done.Load()%roundLength > 0 {
		return []string{"merge", fmt.Sprint(groups[first].ID), fmt.Sprint(groups[1-first].ID)}, nil
	}
	rows, err := decodeReply[listed](o.request(http.MethodGet, "/threads", nil))
	if err != nil {
		return nil, err
	}
	row := rows[o.choices.IntN(min(len(rows), chaosThreads))] // those in use are on top
	other := slices.IndexFunc(groups, func(g group) bool { return g.ID != row.Group })
	return []string{"move", string(row.Thread), fmt.Sprint(groups[other].ID)}, nil
}

func (o *restlessOwner) act() error {
	current, err := decodeReply[status](o.request(http.MethodGet, "/status", nil))
	if err != nil || current[0].Trouble != "" { // the groups are not known for sure during an election
		return err
	}
	args, err := o.command(current[0].Groups)
	if err != nil {
		return err
	}
	if _, err = o.try(append([]string{"admin"}, args...)...); err == nil {
		o.done.Add(1)
	} else if notNow.MatchString(err.Error()) {
		o.refused++
		return nil
	}
	return err
}

// awaitRound waits until each command has been carried out at least once.
func (o *restlessOwner) awaitRound() {
	o.t.Helper()
	await(o.t, func() error {
		if done := o.done.Load(); done < roundLength && !o.t.Failed() {
			return fmt.Errorf("only %d of the owner's commands have been carried out", done)
		}
		return nil
	})
}

// String sums up, once the owner has stopped.
func (o *restlessOwner) String() string {
	done := o.done.Load()
	return fmt.Sprintf("%d moves, %d merges and %d splits; %d more were refused for want of volunteers",
		(done+2)/roundLength, (done+1)/roundLength, done/roundLength, o.refused)
}
