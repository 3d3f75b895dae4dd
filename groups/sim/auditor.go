package sim

import (
	"context"
	"slices"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/client"
	"kairan/groups/replica"
	"kairan/groups/wire"
)

// An auditor knows all that anyone has been told, and fails the run when two
// things disagree.
type auditor struct {
	*world
	threads  []*threadRecord
	scripts  []*scriptRecord
	byAlias  map[board.Alias]*threadRecord
	placed   map[board.Alias]board.Placement
	numbers  map[board.PostID]board.Number
	rosters  map[board.Epoch]board.Roster
	groups   []board.GroupID                // all that there have been
	latest   map[board.GroupID]board.Roster // as far as the manager has told anyone
	promised map[promiser]board.Epoch       // the newest epoch in which each has stamped
	leader   *node
	reign    *wire.Reign // the leader's
	notes    []string
	honest   bool                                   // nobody lies, so nobody has cause to refuse a history
	listener func(from *node, letter groups.Letter) // may be nil
}

// A promiser is one store's part in one group.
type promiser struct {
	store board.StoreID
	group board.GroupID
}

type threadRecord struct {
	alias board.Alias
	id    board.ThreadID
	posts map[board.Number]board.PostID
	count board.Number // the highest number that anyone has been shown
	seen  map[*person]board.Number
	texts map[board.Number]string

	ending bool // someone has asked to close it, or to carry it on
	next   board.Alias
}

func newAuditor(w *world) *auditor {
	return &auditor{
		world:    w,
		byAlias:  map[board.Alias]*threadRecord{},
		placed:   map[board.Alias]board.Placement{},
		numbers:  map[board.PostID]board.Number{},
		rosters:  map[board.Epoch]board.Roster{},
		latest:   map[board.GroupID]board.Roster{},
		promised: map[promiser]board.Epoch{},
	}
}

func (a *auditor) thread(alias board.Alias) *threadRecord {
	t, known := a.byAlias[alias]
	if !known {
		t = &threadRecord{alias: alias, id: a.placed[alias].ID(), posts: map[board.Number]board.PostID{}, seen: map[*person]board.Number{}}
		t.texts = map[board.Number]string{}
		a.byAlias[alias], a.threads = t, append(a.threads, t)
	}
	return t
}

// roster returns that of the group which holds a thread.
func (a *auditor) roster(t *threadRecord) board.Roster {
	if leader := a.world.leader(); leader != nil {
		if placement, known := leader.Placement(t.id); known {
			a.placed[t.alias] = placement
		}
	}
	return a.latest[a.placed[t.alias].Group]
}

func (a *auditor) closed(t *threadRecord) bool { return a.roster(t).Closed }

// shown holds a post's number against every other sight of it, and of that number.
func (a *auditor) shown(to *person, alias board.Alias, number board.Number, id board.PostID) {
	t := a.thread(alias)
	if other, taken := t.posts[number]; taken && other != id {
		a.fail("%s was shown another post than before at %s >>%d", to.name, alias, number)
	}
	if before, known := a.numbers[id]; known && before != number {
		a.fail("a post of %s is both >>%d and >>%d", alias, before, number)
	}
	t.posts[number], a.numbers[id] = id, number
	t.count, t.seen[to] = max(t.count, number), max(t.seen[to], number)
}

// page checks a page that must reach at least so far.
func (a *auditor) page(to *person, page client.Page, atLeast board.Number) {
	if page.Count < atLeast {
		a.fail("%s was shown %d posts of %s, though %d were confirmed before it asked", to.name, page.Count, page.Thread, atLeast)
	}
	for _, post := range page.Posts {
		a.shown(to, page.Thread, post.Number, post.ID)
		a.thread(page.Thread).texts[post.Number] = post.Text
	}
}

// responded sees each response as it leaves a machine.
func (a *auditor) responded(request *wire.Request, response *wire.Response) {
	if receipt := response.GetReceipt(); receipt != nil && request.GetConsign() == nil { // staged posts may be tidied away at any time
		a.receiptIssued(board.From[board.ThreadID](request.GetSubmit().GetEntry().GetThread()), receipt)
	}
	if a.honest && (request.GetAccuse() != nil || request.GetVerdict() != nil) {
		a.fail("an honest peer was taken for a liar: %v", request)
	}
	a.notePlacement(response.GetPlacement())
	for _, effect := range response.GetOutcome().GetEffects() {
		a.notePlacement(effect.GetPlacement())
		if receipt := effect.GetReceipt(); receipt != nil {
			a.receiptIssued(board.From[board.ThreadID](effect.GetThread()), receipt)
		}
	}
}

func (a *auditor) notePlacement(seal board.Seal) {
	placement, _ := board.OpenPlacement(board.Stored{}, seal) // the client checks it
	if placement.Ownership > a.placed[placement.Alias].Ownership {
		a.placed[placement.Alias] = placement
	}
}

// receiptIssued looks at the disks in the very instant that a promise is made.
func (a *auditor) receiptIssued(thread board.ThreadID, receipt *wire.Receipt) {
	head := receipt.GetHead()
	holdsIn := func(d *disk, group board.GroupID) bool {
		read := &wire.Request{Group: uint32(group), Kind: &wire.Request_Read{Read: &wire.Read{Thread: thread[:], From: head.GetCount(), Bare: true}}}
		response, _ := replica.Fill(context.Background(), &d.Memory, pageCache{}, a.authority.Network, read, &wire.Response{Kind: &wire.Response_Page{Page: &wire.Page{Head: head}}})
		page := response.GetPage() // nil if the post is missing
		if len(page.GetPosts()) == 0 {
			return false
		}
		post, err := board.DecodePost(a.authority.Network, thread, page.GetPosts()[0])
		return err == nil && post.Head() == head.Value()
	}
	if leader := a.world.leader(); leader != nil && receipt.GetCopies() >= 2 {
		// The likeliest disks usually settle it, which saves searching thousands.
		placement, _ := leader.Placement(thread)
		holders := slices.DeleteFunc(a.members(placement.Group), func(n *node) bool { return !holdsIn(n.disk, placement.Group) })
		if len(holders) >= int(receipt.GetCopies()) {
			return
		}
	}
	holds := func(d *disk) bool {
		return slices.ContainsFunc(a.groups, func(group board.GroupID) bool { return holdsIn(d, group) })
	}
	copies, managed := 0, false
	for _, n := range a.nodes {
		// A disk that is lost later had the post all the same.
		if slices.ContainsFunc(n.disks(), holds) {
			copies, managed = copies+1, managed || n.managed
		}
	}
	if promised := int(receipt.GetCopies()); copies < promised {
		a.fail("a receipt for >>%d promises %d copies, and %d are on disk", head.GetCount(), promised, copies)
	} else if promised < 2 && !managed {
		a.fail("post >>%d was confirmed by one volunteer alone", head.GetCount())
	}
}

// overhear checks what peers say to one another.
func (a *auditor) overhear(from *node, letter groups.Letter) {
	if a.listener != nil {
		a.listener(from, letter)
	}
	a.checkReign(from, letter.Message.GetReign())
	a.checkEpochs(letter.Message.GetAssignment())
	a.checkFencing(from, letter.Message.GetRing())
	for _, holding := range letter.Message.GetReport().GetHoldings() {
		// Two histories of one epoch mean that an older epoch, or an earlier life of the main, had a say in it.
		if fault := holding.GetFault(); fault != "" && a.honest {
			a.fail("%s refuses the history of epoch %d: %s", from.name, holding.GetEpoch(), fault)
		}
	}
}

// checkReign makes sure that no term has two leaders.
func (a *auditor) checkReign(from *node, reign *wire.Reign) {
	switch newLineage := reign.GetLineage() != a.reign.GetLineage(); {
	case board.Lineage(reign.GetLineage()) != a.mandate.Lineage:
	case newLineage || reign.GetTerm() > a.reign.GetTerm():
		a.leader, a.reign = from, reign
	case reign.GetTerm() == a.reign.GetTerm() && from != a.leader:
		a.fail("both %s and %s lead in term %d", a.leader.name, from.name, reign.GetTerm())
	}
}

// checkFencing makes sure that nobody goes back to an epoch that it has left.
func (a *auditor) checkFencing(from *node, ring *wire.Ring) {
	if ring.GetStamp() == nil {
		return
	}
	who, epoch := promiser{from.disk.id, board.GroupID(ring.GetGroup())}, board.Epoch(ring.GetEpoch())
	if epoch < a.promised[who] {
		a.fail("%s stamped in epoch %d after it had in %d", from.name, epoch, a.promised[who])
	}
	a.promised[who] = epoch
}

// checkEpochs makes sure that no epoch is ever given to two member lists.
func (a *auditor) checkEpochs(assignment *wire.Assignment) {
	for _, duty := range assignment.GetDuties() {
		roster, err := board.OpenRoster(board.Stored{}, duty.GetRoster())
		if before, used := a.rosters[roster.Epoch]; err != nil || (used && string(before.Seal) != string(roster.Seal)) {
			a.fail("epoch %d was given twice", roster.Epoch)
		}
		if !slices.Contains(a.groups, roster.Group) {
			a.groups = append(a.groups, roster.Group)
		}
		if a.rosters[roster.Epoch] = roster; roster.Epoch > a.latest[roster.Group].Epoch {
			a.latest[roster.Group] = roster
		}
	}
}
