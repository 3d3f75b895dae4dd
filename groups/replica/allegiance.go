package replica

import (
	"bytes"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// Whom a peer takes for the managers, and which of them for the leader.

// learnMandate takes the owner's word from anyone.
func (r *Replica) learnMandate(from board.PeerID, seal board.Seal) {
	own := r.atlas.mandate
	if seal == nil || bytes.Equal(seal, own.Seal) {
		return
	}
	switch heard, err := board.OpenMandate(r.Network, seal); {
	case err != nil:
	case heard.Generation > own.Generation && heard.Founder == r.self:
		r.Fail(board.Errorf(board.ErrDenied, "this manager has been restored in another home since, as generation %d, so this copy must not run", heard.Generation).
			WithHint("use that home; if it is lost, run `kairan admin restore FILE --generation %d` in a new one", heard.Generation+1))
	case heard.Supersedes(own.Edition):
		r.adoptMandate(heard)
	case heard.Generation != own.Generation || heard.Lineage == own.Lineage:
	case from == heard.Founder && r.Orphaned() && !r.isBoundTo(own.Generation):
		r.adoptMandate(heard) // the restore that this peer saw first came to nothing
	case own.Founder == r.self && r.atlas.rival != heard.Lineage:
		r.atlas.rival = heard.Lineage
		r.Note(groups.Note{Event: groups.RivalRestore, Peer: from}, "peer %s follows another restore of generation %d; "+
			"if groups stay out of reach, restore again with `--generation %d`", from.Short(), own.Generation, own.Generation+1)
	}
}

// isBoundTo reports whether a manager of some generation has given this peer a group.
func (r *Replica) isBoundTo(generation board.Generation) bool {
	return r.keepsArchive() || slices.ContainsFunc(r.members, func(m *member) bool { return m.roster.Epoch.Generation() == generation })
}

func (r *Replica) adoptMandate(mandate board.Mandate) {
	managed := r.keepsArchive()
	if mandate.Lineage != r.atlas.mandate.Lineage {
		r.atlas.term = 0
	}
	if mandate.Lineage != r.atlas.mandate.Lineage && mandate.Generation == r.atlas.mandate.Generation {
		r.atlas.charter, r.atlas.through = board.Charter{}, 0
		clear(r.atlas.rosters)
		r.Save().DeletePrefix(atlasPrefix)
	}
	r.atlas.mandate, r.reporter.answered, r.reporter.sent = mandate, false, time.Time{}
	r.Save().Put(atlasKey('m'), board.Encode(&wire.Atlas{Mandate: mandate.Seal}))
	if r.keepsArchive() == managed {
		return
	}
	if managed {
		r.Note(groups.Note{Event: groups.OfficeChanged}, "this peer is no longer a manager")
	} else {
		r.Note(groups.Note{Event: groups.OfficeChanged}, "this peer is now a manager, and keeps an archive of every group")
	}
	for _, m := range r.members {
		if m.place() < 0 {
			m.takePlace(nil)
		}
	}
}

func (r *Replica) showMandate(to board.PeerID) {
	mandate := r.atlas.mandate
	r.Send(to, &wire.Message{Atlas: &wire.Atlas{Mandate: mandate.Seal}, Contacts: wire.Name(mandate.Managers...)})
}

// heeds reports whether a message is from the leading manager, as far as this peer can tell.
func (r *Replica) heeds(from board.PeerID, reign *wire.Reign) bool {
	switch a := &r.atlas; {
	case reign == nil:
		return false
	case board.Lineage(reign.GetLineage()) != a.mandate.Lineage || !a.mandate.Has(from):
		r.showMandate(from)
		return false
	case reign.GetTerm() < a.term:
		return false
	default:
		if reign.GetTerm() > a.term {
			a.term, r.reporter.sent = reign.GetTerm(), time.Time{} // a new leader knows nobody
		}
		a.leader, a.heard = from, r.clock.At()
		return true
	}
}
