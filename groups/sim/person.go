package sim

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
)

// A person uses the real client. That code blocks, so it runs as a coroutine
// which gives way to the world whenever it waits.
type person struct {
	*world
	name        string
	identity    board.Identity
	peer        board.PeerID // zero for a command without one
	joinedUnder board.Mandate
	cache       cache
	client      *client.Client

	wake  func()
	stop  func()
	yield func(struct{}) bool
	busy  bool
}

func (w *world) addPerson(owner bool) *person {
	key := w.newKey()
	p := &person{world: w, name: fmt.Sprintf("p%d", len(w.people)), joinedUnder: w.mandate, cache: cache{}, stop: func() {}}
	p.identity = board.Identity{Network: w.authority.Network, Key: key, Certificate: w.authority.Certify(board.Certificate{Author: key.Author(), Owner: owner})}
	p.newClient()
	w.people = append(w.people, p)
	return p
}

// newClient is the person's next command, which knows only what the last one saved.
func (p *person) newClient() {
	if p.client != nil {
		_ = p.client.Remember() // the cache never fails
	}
	p.client = client.New(client.Config{Identity: p.identity, Mandate: p.joinedUnder, Network: p, Cache: p.cache, Spread: p.Uint32(), Verify: p.proven.verify})
}

// do sets the person going.
func (p *person) do(script func(ctx context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	next, stop := iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		script(ctx)
		p.busy = false
	})
	p.busy, p.wake = true, func() { next() }
	p.stop = func() { cancel(); stop() }
	p.after(0, p.wake)
}

// await gives way until the first call of finish.
func (p *person) await(begin func(finish func(*wire.Response))) (response *wire.Response, err error) {
	waiting := true
	finish := func(got *wire.Response) {
		if waiting {
			waiting, response = false, got
			p.wake()
		}
	}
	begin(finish)
	if !p.yield(struct{}{}) {
		waiting = false
		return nil, context.Canceled
	}
	return response, nil
}

// Call implements [client.Network].
func (p *person) Call(_ context.Context, call client.Call) (*wire.Response, error) {
	over := false
	response, err := p.await(func(finish func(*wire.Response)) {
		var expire func()
		expire = func() {
			if stillArriving := p.byPeer[call.To].uplink.flowTo(p.identity.Key.Peer()) != nil; stillArriving && !over {
				p.after(call.Patience, expire)
			} else {
				finish(nil)
			}
		}
		p.after(call.Patience, expire)
		p.send(call.To, call.Request, finish)
		ifNews := func(response *wire.Response) {
			if len(response.GetRosters()) > 0 {
				finish(response)
			}
		}
		if call.Hedge == nil {
			return
		}
		for _, hedge := range call.Hedge() {
			p.after(call.Slow+hedge.After, func() {
				if !over {
					p.send(hedge.To, hedge.Request, ifNews)
				}
			})
		}
	})
	if over = true; response == nil && err == nil {
		err = board.Errorf(board.ErrUnreachable, "%s did not answer", p.byPeer[call.To].name)
	}
	return response, err
}

// send carries a request there and its response back. A refused or broken
// connection comes back as nil.
func (p *person) send(to board.PeerID, request *wire.Request, finish func(*wire.Response)) {
	n, encoded := p.byPeer[to], board.Encode(request)
	respond := func(response *wire.Response) {
		if response == nil {
			if n.closes {
				p.carry(func() { finish(nil) })
			}
			return
		}
		encoded := board.Encode(response)
		n.served += len(encoded) + addressBytes*len(response.GetContacts())
		n.upload(p.identity.Key.Peer(), len(encoded), func() { p.carry(func() { finish(decode[wire.Response](encoded)) }) })
	}
	p.carry(func() {
		if n.process == nil {
			respond(nil)
		}
		n.serve(board.Caller{Peer: p.peer, Certificate: p.identity.Certificate}, decode[wire.Request](encoded), respond)
	})
}

// Subscribe implements [client.Network], with a call for each page.
func (p *person) Subscribe(ctx context.Context, call client.Call, each func(*wire.Response) error) error {
	for {
		response, err := p.Call(ctx, call)
		if err == nil {
			err = each(response)
		}
		if err != nil {
			return err
		}
		call.Request.Kind = &wire.Request_Read{Read: call.Request.GetRead().Beyond(response.GetPage().GetHead())}
	}
}

// Learn implements [client.Network].
func (*person) Learn(board.Contact) {}

// Contact implements [client.Network].
func (*person) Contact(peer board.PeerID) board.Contact { return board.Contact{Peer: peer} }

// Servers implements [client.Network], as a DHT that knows who is running would.
func (p *person) Servers(context.Context) (servers []board.PeerID) {
	for _, n := range p.nodes {
		if n.process != nil {
			servers = append(servers, n.peer())
		}
	}
	return servers
}

// Together implements [client.Network]. A person does one thing at a time.
func (*person) Together(count int, do func(int)) {
	for i := range count {
		do(i)
	}
}

// Now implements [client.Network].
func (p *person) Now() time.Time { return dawn.Add(p.elapsed) }

// Sleep implements [client.Network].
func (p *person) Sleep(_ context.Context, pause time.Duration) error {
	_, err := p.await(func(finish func(*wire.Response)) { p.after(pause, func() { finish(nil) }) })
	return err
}

// proofs are the signatures that have held, so that a crowd need not check each one many times over.
type proofs map[board.Hash]board.Claim

func (p proofs) verify(claims []board.Claim) []bool {
	isNew := func(claim board.Claim) bool {
		proof, known := p[claim.Digest]
		return !known || proof.Signer != claim.Signer || !bytes.Equal(proof.Signature, claim.Signature)
	}
	unproven := slices.DeleteFunc(slices.Clone(claims), func(claim board.Claim) bool { return !isNew(claim) })
	if slices.Contains(board.Verify(unproven), false) {
		return board.Verify(claims)
	}
	for _, claim := range unproven {
		claim.Signature = slices.Clone(claim.Signature)
		p[claim.Digest] = claim
	}
	return slices.Repeat([]bool{true}, len(claims))
}

type cache map[string][]byte

func (c cache) Load(name string) []byte { return c[name] }

func (c cache) Update(name string, merge func(old []byte) []byte) error {
	c[name] = merge(c[name])
	return nil
}
