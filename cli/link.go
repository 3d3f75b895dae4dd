package cli

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups/peer"
	"kairan/web"
	"kairan/web/api"
)

// newsPatience bounds the wait for the outbox's news at the end of a command.
const newsPatience = time.Second

// An errand is what a command does about the posts that wait in the outbox. It
// sends them only on a visit, since a running peer sees to that itself.
type errand int

const (
	sendFirst     errand = iota // so that what the command shows includes them
	sendAlongside               // the command posts, and must not be held up twice
	tellOnly                    // it is about the outbox, and must not send what is to be cancelled
	noErrand
)

// A link is a command's way to the API.
type link struct {
	client *api.Client
	// These are set on a visit.
	visitor *peer.Peer
	server  *web.Server
	sending func(context.Context)
}

// connect calls use with the API of the home's running peer. If none runs, it
// visits the network and serves the same API inside this process. If the peer
// goes away or freezes it visits too, so use must be safe to repeat.
func (c *call) connect(use func(*api.Client) error) (err error) {
	if c.link == nil {
		if c.link, err = c.reach(); err != nil {
			return err
		}
	}
	if err = use(c.link.client); !errors.Is(err, api.ErrPeerGone) || c.link.visitor != nil {
		return err
	}
	if errors.Is(err, api.ErrNoAnswer) {
		remark("warning: %v, so this command goes on without it", api.ErrNoAnswer)
		remark("hint: %s", api.ErrNoAnswer.Hint)
	}
	if c.link, err = c.visit(); err != nil {
		return err
	}
	return use(c.link.client)
}

func (c *call) reach() (*link, error) {
	client, err := c.runningPeer()
	if errors.Is(err, board.ErrBusy) || (err == nil && client == nil) { // busy: it is slow to start
		return c.visit()
	} else if err != nil {
		return nil, err
	}
	return &link{client: client}, nil
}

// runningPeer returns the API of the home's peer, or nil if that is not running.
func (c *call) runningPeer() (*api.Client, error) {
	url, running, err := c.home().RunningAPI()
	if err != nil || !running {
		return nil, err
	}
	token, err := c.home().Token()
	if err != nil {
		return nil, err
	}
	return api.NewClient(url, token, nil).Watchful(), nil
}

func (c *call) visit() (*link, error) {
	visitor, err := peer.Visit(c.home())
	if err != nil {
		return nil, err
	}
	l := &link{visitor: visitor}
	l.server, l.client = web.ServeInProcess(visitor, c.ownerKey)
	switch c.errand {
	case sendFirst:
		visitor.Deliver()(c.ctx)
	case sendAlongside:
		l.sending = visitor.Deliver()
	}
	return l, nil
}

// visitBesidePeer visits although the home's peer may be running. That one knows
// where it is, and where others are, sooner than the address book does.
func (c *call) visitBesidePeer() (*link, error) {
	l, err := c.visit()
	if err != nil {
		return nil, err
	}
	if running, _ := c.runningPeer(); running != nil {
		contacts, _ := running.Contacts(c.ctx) // without them, this is an ordinary visit
		l.visitor.Learn(contacts)
	}
	return l, nil
}

// lacksManager reports whether this is the only manager's home, without its peer.
func (l *link) lacksManager() bool { return l.visitor != nil && isOnlyManager(l.visitor) }

func isOnlyManager(p *peer.Peer) bool { return p.Client().Mandate().HasOnly(p.ID()) }

// awaitOutbox gives the posts that are sent alongside a moment to get through.
func (l *link) awaitOutbox(ctx context.Context) {
	if l.sending != nil {
		l.sending(ctx)
	}
}

// disconnect comes after the command's own work, which must not look as if it
// had failed, so it returns no error.
func (c *call) disconnect() {
	if c.link == nil {
		return
	}
	if c.errand != noErrand {
		c.tellNews()
	}
	if c.link.visitor != nil {
		if err := errors.Join(c.link.server.Close(), c.link.visitor.Close()); err != nil {
			remark("warning: %v", err)
		}
	}
}

// tellNews says what has become of posts that were left in the outbox.
func (c *call) tellNews() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), newsPatience)
	defer cancel()
	news, err := c.link.client.OutboxNews(ctx)
	if errors.Is(err, board.ErrDamaged) || errors.Is(err, board.ErrVersion) {
		remark("warning: the outbox cannot be sent: %v", err)
	}
	for _, entry := range news {
		if entry.State == api.StateSent {
			remark("%s", sentLine(entry))
		} else {
			c.showRefused(entry)
		}
	}
}
