package p2p

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/board/boardpb"
	"kairan/p2p/p2ppb"
)

// greet opens a stream to a connected peer, and exchanges hellos on it.
func (h *Host) greet(ctx context.Context, to peer.ID, id protocol.ID) (network.Stream, board.Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	stream, err := h.node.NewStream(network.WithNoDial(ctx, "already connected"), to, id)
	if err != nil {
		return nil, board.Caller{}, err
	}
	keep := context.AfterFunc(ctx, func() { _ = stream.Reset() })
	remote, err := h.introduce(stream)
	if !keep() {
		return nil, board.Caller{}, ctx.Err()
	}
	if err != nil {
		_ = stream.Reset()
		return nil, board.Caller{}, err
	}
	return stream, remote, nil
}

// introduce is the opener's half of the exchange.
func (h *Host) introduce(stream network.Stream) (board.Caller, error) {
	if err := writeRecord(stream, h.hello(stream)); err != nil {
		return board.Caller{}, err
	}
	var answer p2ppb.Answer
	if err := readRecord(stream, &answer); err != nil {
		return board.Caller{}, err
	}
	if problem := answer.GetProblem(); problem != nil {
		return board.Caller{}, refusalFrom(problem)
	}
	remote, err := h.check(stream.Conn(), answer.GetHello())
	if err != nil {
		return board.Caller{}, err
	}
	return remote, admittedOnly(remote)
}

// welcome is the other half. A caller who passes the hello is also put to the
// protocol's own test. When welcome fails, it has disposed of the stream.
func (h *Host) welcome(stream network.Stream, test func(board.Caller) error) (board.Caller, bool) {
	_ = stream.SetDeadline(time.Now().Add(helloTimeout))
	var hello p2ppb.Hello
	if err := readRecord(stream, &hello); err != nil {
		_ = stream.Reset()
		return board.Caller{}, false
	}
	caller, err := h.check(stream.Conn(), &hello)
	if err == nil {
		err = test(caller)
	}
	if err != nil {
		h.refuse(stream, err)
		return board.Caller{}, false
	}
	// Identify brings the caller's addresses, which a handler may ask for at once.
	<-h.node.IDService().IdentifyWait(stream.Conn())
	if err := h.answer(stream); err != nil {
		_ = stream.Reset()
		return board.Caller{}, false
	}
	_ = stream.SetDeadline(time.Time{})
	return caller, true
}

func (h *Host) answer(stream network.Stream) error {
	return writeRecord(stream, &p2ppb.Answer{Answer: &p2ppb.Answer_Hello{Hello: h.hello(stream)}})
}

func (h *Host) refuse(stream network.Stream, reason error) {
	defer stream.Close()
	if errors.Is(reason, board.ErrVersion) {
		h.warnOnce(reason)
		_ = h.answer(stream) // from which the opener sees for itself who is behind
		return
	}
	h.log.Debug("refused a stream", "protocol", stream.Protocol(), "cause", reason)
	problem := board.Explain(reason).Proto()
	_ = writeRecord(stream, &p2ppb.Answer{Answer: &p2ppb.Answer_Problem{Problem: problem}})
}

// refusalFrom reads a refusal. Its sender has shown no pass, so it may not
// pick a kind that callers would take for an answer from the board.
func refusalFrom(problem *boardpb.Problem) error {
	refusal := board.ErrorFrom(problem)
	if refusal.Kind != board.ErrBusy && refusal.Kind != board.ErrVersion && refusal.Kind != board.ErrRemoved {
		refusal.Kind = board.ErrDenied
	}
	return refusal
}

// hello changes its run after we have hung up on a peer or lost it, which it may
// not have heard. The peer then drops its end of the old connections too.
func (h *Host) hello(stream network.Stream) *p2ppb.Hello {
	to, _ := boardID(stream.Conn().RemotePeer()) // a key of another type is refused anyway
	run := h.conns.stateOf(stream.Conn()).ownRun + h.pulseOf(to).hangUps.Load()
	return &p2ppb.Hello{Version: h.version, Network: h.network[:], Pass: h.pass, Run: run}
}

// check judges the other end's hello, and admits its connection if the pass is good.
func (h *Host) check(conn network.Conn, hello *p2ppb.Hello) (board.Caller, error) {
	id, err := boardID(conn.RemotePeer())
	if err != nil {
		return board.Caller{}, board.Errorf(board.ErrDenied, "a peer's key must be Ed25519")
	}
	if board.From[board.NetworkID](hello.GetNetwork()) != h.network {
		return board.Caller{}, board.Errorf(board.ErrDenied, "peers %s and %s belong to different networks", h.ID().Short(), id.Short()).
			WithHint(hintJoin)
	}
	if hello.GetVersion() != h.version {
		return board.Caller{}, h.versionError(id, hello.GetVersion())
	}
	if len(hello.GetPass()) == 0 {
		return board.Caller{Peer: id}, nil
	}
	caller, err := h.network.Admit(id, hello.GetPass())
	if err != nil {
		return board.Caller{}, board.Errorf(board.ErrDenied, "the pass of peer %s is not valid: %v", id.Short(), err).
			WithHint(hintJoin)
	}
	stale, err := h.conns.admit(conn, caller, hello.GetRun(), h.node.Network().ConnsToPeer(conn.RemotePeer()))
	if err != nil {
		return board.Caller{}, err
	}
	h.news.Add(1)
	for _, old := range stale {
		_ = old.Close()
	}
	return caller, nil
}

func (h *Host) versionError(other board.PeerID, theirs uint32) error {
	err := board.Errorf(board.ErrVersion, "peer %s speaks protocol version %d, and this machine speaks version %d",
		other.Short(), theirs, h.version)
	if theirs > h.version {
		return err.WithHint("upgrade Kairan on this machine")
	}
	return err.WithHint("ask whoever runs peer %s to upgrade Kairan", other.Short())
}

func anyone(board.Caller) error { return nil }

func admittedOnly(caller board.Caller) error {
	if !caller.Admitted() {
		return board.Errorf(board.ErrDenied, "peer %s has not joined this network", caller.Peer.Short()).WithHint(hintJoin)
	}
	return nil
}

func writeRecord(stream network.Stream, record proto.Message) error {
	_, err := stream.Write(frame{body: board.Encode(record)}.encode())
	return err
}

// readRecord takes no more than the record from the stream, so that the DHT
// can carry on with it.
func readRecord(stream io.Reader, record proto.Message) error {
	f, err := readFrame(stream, maxHello)
	if err != nil {
		return err
	}
	if board.Decode(f.body, record) != nil {
		return errBadFrame
	}
	return nil
}
