package cli

import (
	"cmp"
	"fmt"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web/api"
)

// announce says that the peer is up, and what to do next.
func (c *call) announce(s *station) error {
	running, server := s.peer, s.server
	url, gateway, page := server.URL(), server.Gateway(), server.Link(api.LinkRequest{}).Page
	if c.out.json {
		return cmp.Or(c.out.object(struct {
			Network   string          `json:"network"`
			Peer      board.PeerID    `json:"peer"`
			Addresses []board.Address `json:"addresses"`
			API       string          `json:"api"`
			Page      string          `json:"page"`
			Gateway   string          `json:"gateway,omitzero"`
		}{running.Name(), running.ID(), running.Addresses(), url, page, gateway}), c.out.flush())
	}
	role := "a peer"
	if managers := len(running.Mandate().Managers); running.IsManager() && managers > 1 {
		role = fmt.Sprintf("one of the %d managers", managers)
	} else if running.IsManager() {
		role = "the manager"
	}
	c.out.heading("Running as %s of %s", role, running.Name())
	c.out.field("Peer", running.ID().String())
	c.out.field("Address", texts(running.Addresses())...)
	c.out.field("API", url)
	c.out.field("Page", page)
	showGateway(c.out, gateway)
	if s.options.Quota > 0 {
		c.out.field("Quota", size(s.options.Quota))
	}
	if c.String("log") == "json" { // advice would break it
		return c.out.flush()
	}

	const start = `new "Hello" "The first post."`
	next := []string{"list", start, "status"}
	if c.IsSet("new") { // elsewhere "Hello" may name several threads
		next = []string{"invite", start, `post Hello "A reply."`, "read Hello"}
	}
	c.advise("")
	c.advise("Leave this running; Ctrl-C stops it. The link to the page works once, and `%s` makes another.", c.spell("open"))
	c.advise("Or, in another terminal, try:")
	for _, command := range next {
		c.advise("  %s", c.spell(command))
	}
	c.advise("")
	if c.IsSet("new") {
		c.advise("If this home is lost, only a backup brings the network back. Make one soon, and keep it on another machine:")
		c.advise("  %s", c.spell("admin backup kairan.backup"))
		c.advise("")
	}
	return c.out.flush()
}

func warnOfNarrowInvites(entries *peerLog, narrow peer.Advice, mapping bool) {
	if mapping { // the router has not had the time to answer
		narrow = peer.Advice{Problem: "invites work only on this LAN until the router has forwarded a port", Hint: "`kairan doctor` says whether it has"}
	}
	entries.remark("warning: %s", narrow.Problem)
	entries.remark("hint: %s", narrow.Hint)
}
