package peer

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// shares are a driver's [groups.Shares], safe for concurrent use.
type shares struct {
	mu   sync.Mutex
	book *groups.Shares
}

// lend returns what is to be called with the machine's answer.
func (d *driver) lend(from board.Caller, request *wire.Request) (repay func(*wire.Response), _ error) {
	sender, size, s := groups.Sender{Caller: from}, proto.Size(request), &d.shares
	if !from.Admitted() {
		sender.IP = d.peer.host.RemoteIP(from.Peer)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	loan, err := s.book.Lend(time.Now(), sender, request, size)
	return func(answer *wire.Response) {
		s.mu.Lock()
		defer s.mu.Unlock()
		loan.Repay(time.Now(), answer)
	}, err
}
