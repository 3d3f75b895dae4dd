package replica

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

// atlasPrefix starts the key of each part of the atlas, which is saved as a [wire.Atlas].
var atlasPrefix = []byte{'a'}

func atlasKey(part byte) []byte { return append(slices.Clone(atlasPrefix), part) }

func atlasRosterKey(group board.GroupID) []byte {
	return binary.BigEndian.AppendUint32(atlasKey('r'), uint32(group))
}

// An atlas is a peer's copy of the sealed records that show the way round the
// network, which it serves while the managers are away. An older record never
// replaces a newer one.
type atlas struct {
	mandate board.Mandate
	charter board.Charter
	rosters map[board.GroupID]board.Roster
	through board.Epoch // it has every roster up to here

	leader board.PeerID // the manager of the latest term heard
	term   uint64
	rival  board.Lineage // the last that has been warned of
	heard  detect.Instant
	rest   time.Duration // how much longer than usual it has let this peer be quiet
	missed bool          // its silence has been noted
}

func (r *Replica) loadAtlas() error {
	r.atlas = atlas{mandate: r.Config.Mandate, rosters: map[board.GroupID]board.Roster{}}
	err := groups.Each(r.Disk, atlasPrefix, func(value []byte) error {
		var part wire.Atlas
		if board.Decode(value, &part) != nil {
			return board.Errorf(board.ErrDamaged, "the store's copy of the directory cannot be read")
		}
		// One that does not open is simply sent again.
		if mandate, err := board.OpenMandate(r.Network, part.GetMandate()); err == nil && !r.atlas.mandate.Supersedes(mandate.Edition) {
			r.atlas.mandate = mandate
		}
		if charter, err := board.OpenCharter(board.Stored{}, part.GetCharter()); err == nil && charter.Version > r.atlas.charter.Version {
			r.atlas.charter = charter
		}
		for _, seal := range part.GetRosters() {
			if roster, err := board.OpenRoster(board.Stored{}, seal); err == nil {
				r.atlas.rosters[roster.Group] = roster
			}
		}
		r.atlas.through = max(r.atlas.through, board.Epoch(part.GetThrough()))
		return nil
	})
	r.atlas.leader = r.atlas.mandate.Managers[0]
	return err
}

// learnAtlas takes what the leading manager says that this peer lacks.
func (r *Replica) learnAtlas(news *wire.Atlas) {
	a := &r.atlas
	if seal := news.GetCharter(); seal != nil {
		if charter, err := board.OpenCharter(r.Network, seal); err == nil && charter.Version > a.charter.Version {
			a.charter = charter
			r.Save().Put(atlasKey('c'), board.Encode(&wire.Atlas{Charter: seal}))
			for _, group := range slices.Sorted(maps.Keys(a.rosters)) {
				if charter.Outlives(a.rosters[group]) {
					delete(a.rosters, group)
					r.Save().Delete(atlasRosterKey(group))
				}
			}
		}
	}
	for _, seal := range news.GetRosters() {
		// Whoever is shown one checks its seal.
		if roster, err := board.OpenRoster(board.Stored{}, seal); err == nil && roster.Epoch > a.rosters[roster.Group].Epoch && !a.charter.Outlives(roster) {
			a.rosters[roster.Group] = roster
			r.Save().Put(atlasRosterKey(roster.Group), board.Encode(&wire.Atlas{Rosters: [][]byte{seal}}))
		}
	}
	if through := board.Epoch(news.GetThrough()); through > a.through && board.Epoch(news.GetSince()) <= a.through {
		a.through = through
		r.Save().Put(atlasKey('t'), board.Encode(&wire.Atlas{Through: uint64(through)}))
	}
}

// rosters returns the newest that this peer knows of each group, in their order.
func (r *Replica) rosters() []board.Roster {
	newest := maps.Clone(r.atlas.rosters)
	for _, m := range r.members {
		if m.roster.Epoch > newest[m.group].Epoch {
			newest[m.group] = m.roster
		}
	}
	for group, roster := range r.retired {
		if !r.atlas.charter.Outlives(roster) {
			newest[group] = roster
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b board.Roster) int { return cmp.Compare(a.Group, b.Group) })
}

func (r *Replica) showAtlas(survey *wire.Survey) *wire.Response {
	response := (&wire.Response{}).WithMandate(r.atlas.mandate)
	if r.atlas.charter.Version > board.Epoch(survey.GetCharter()) {
		response.Charter = r.atlas.charter.Seal
	}
	for _, roster := range r.rosters() {
		response.WithRoster(roster)
	}
	return response
}
