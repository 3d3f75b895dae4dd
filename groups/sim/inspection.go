package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

// archiveLag is how far the archive may trail.
const archiveLag = 5 * time.Second

// healed reports whether each group has all the full members that it can get,
// and no manager that it does not need.
func (w *world) healed(settings board.Settings) bool {
	if leader := w.leader(); leader == nil || !leader.Settled() {
		return false
	}
	idle, short := 0, false
	for _, n := range w.nodes {
		if !n.isManager() && n.process != nil && n.disk.room > 0 {
			idle++
		}
	}
	for _, roster := range w.rosters() {
		if roster.Closed {
			continue
		}
		volunteers := 0
		for _, member := range roster.Members {
			n := w.byPeer[member.Peer]
			if !w.holdsAll(member) || n.process == nil || n.paused || roster.Epoch != w.auditor.latest[roster.Group].Epoch {
				return false
			}
			if !n.isManager() {
				volunteers++
			}
		}
		if fillsIn := volunteers < len(roster.Members); fillsIn != (volunteers < 2) {
			return false
		}
		idle, short = idle-volunteers, short || volunteers < int(settings.Replicas)
	}
	return !short || idle == 0
}

// inspect has a newcomer post to each thread, and read all of it from every
// member and from the archive.
func (w *world) inspect() {
	w.perform(w.addPerson(false), "every copy to have every post", func(ctx context.Context, p *person) error {
		for i, thread := range w.auditor.threads {
			p.write(ctx, thread, fmt.Sprintf("last-%d", i))
		}
		deadline := w.elapsed + archiveLag
		for _, thread := range w.auditor.threads {
			if err := p.readMembers(ctx, thread); err != nil {
				return err
			}
		}
		for _, thread := range w.auditor.threads {
			if roster := w.auditor.roster(thread); roster.Closed && !slices.ContainsFunc(roster.Members, w.holdsAll) {
				continue // every member's disk is gone for good
			}
			if err := p.readArchives(ctx, thread, deadline); err != nil {
				return err
			}
		}
		w.auditor.checkScripts()
		return p.checkOwners(ctx)
	})
}

// checkOwners makes sure that each thread is listed by the one group that the
// directory names, and that no other has kept a copy.
func (p *person) checkOwners(ctx context.Context) error {
	rosters := p.rosters()
	givenUp := slices.ContainsFunc(rosters, func(r board.Roster) bool { return r.Closed })
	owners := map[board.Alias][]board.GroupID{}
	for _, roster := range rosters {
		if roster.Closed {
			continue
		}
		list := &wire.Request{Group: uint32(roster.Group), Kind: &wire.Request_List{List: &wire.List{}}}
		response, err := p.Call(ctx, client.Call{To: roster.Main(), Request: list, Patience: archiveLag})
		if err = cmp.Or(err, response.Err()); err != nil || response.GetListing().GetStale() {
			if err := p.Sleep(ctx, time.Second); err != nil {
				return err
			}
			return p.checkOwners(ctx) // the last echo of the storm
		}
		for _, row := range response.GetListing().GetRows() {
			if alias := (board.Alias{Board: board.Name(row.GetBoard()), Key: board.ThreadKey(row.GetKey())}); !givenUp || row.GetGroup() == uint32(roster.Group) {
				owners[alias] = append(owners[alias], roster.Group)
			}
		}
	}
	for _, thread := range p.auditor.threads {
		if roster, listed := p.auditor.roster(thread), owners[thread.alias]; !slices.Equal(listed, []board.GroupID{roster.Group}) && (!roster.Closed || listed != nil) {
			return fmt.Errorf("%s is in group %d, and is listed by %v", thread.alias, roster.Group, listed)
		}
	}
	return nil
}

func (p *person) readArchives(ctx context.Context, thread *threadRecord, deadline time.Duration) error {
	for _, manager := range p.managers() {
		for manager.process != nil {
			if err := p.readAll(ctx, thread, manager); err == nil {
				break
			} else if p.elapsed > deadline || p.Sleep(ctx, 250*time.Millisecond) != nil {
				return err
			}
		}
	}
	return nil
}

func (p *person) readMembers(ctx context.Context, thread *threadRecord) error {
	roster := p.auditor.roster(thread)
	for _, member := range roster.Full() {
		if roster.Closed {
			break
		}
		if err := p.readAll(ctx, thread, p.byPeer[member]); err != nil {
			if p.auditor.roster(thread).Epoch != roster.Epoch {
				return p.readMembers(ctx, thread) // the last echo of the storm
			}
			return err
		}
	}
	return nil
}

func (p *person) readAll(ctx context.Context, thread *threadRecord, from *node) error {
	var posts board.Number
	err := p.client.Read(ctx, thread.alias, client.ReadOptions{From: from.peer().String()}, func(page client.Page) error {
		p.auditor.page(p, page, 0)
		posts += board.Number(len(page.Posts))
		return nil
	})
	if err == nil && posts != thread.count {
		err = fmt.Errorf("%s returned %d of the %d posts of %s", from.name, posts, thread.count, thread.alias)
	}
	return err
}
