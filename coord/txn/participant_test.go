package txn

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/coord/internal/testnet"
)

func (s *teller) host() *host { return s.resource.(*host) }

func TestAVoteLogsOldAndNewValuesAndChangesNothing(t *testing.T) {
	s := newTeller(t, Locking)
	require.Equal(t, Yes, s.tell(Prepare, 7, adds("x", 5), hasRead("y")))
	assert.Equal(t, []Record{{ID: 7, Age: 7, Mark: 1, Updates: []Update{
		{Key: "x", Old: amount(100), New: amount(105), Changes: []Change{amount(5)}},
		{Key: "y", Old: amount(100), New: amount(100)},
	}}}, s.host().undecided())
	assert.Empty(t, s.host().balances)
}

func TestAVoteRechecksWhatItRestsOn(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s := newTeller(t, method)
		s.tell(Prepare, 1, adds("x", -60))
		s.tell(Commit, 1)
		assert.Equal(t, Conflict, s.tell(Prepare, 2, hasRead("x")))
		assert.Equal(t, Conflict, s.tell(Prepare, 3, adds("x", -60)))
		assert.Equal(t, Yes, s.tell(Prepare, 4, adds("x", -40)))
	})
}

func TestAVotePinsItsObjectsThroughSilenceAndRestarts(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		s := newTeller(t, method)
		s.tell(Prepare, 5, adds("x", 5), hasRead("y"))
		for range 2 {
			clear(s.answers)
			s.pass(time.Hour)
			require.Equal(t, Yes, s.answers[5].Kind, "it asks for the decision")
			assert.Equal(t, Yes, s.tell(Prepare, 6, hasRead("y")))
			s.tell(Abort, 6)
			assert.Equal(t, Conflict, s.tell(Prepare, 7, adds("y", 1)))
			assert.Equal(t, waits, s.tell(Prepare, 4, hasRead("x")))
			assert.Equal(t, waits, s.tell(Access, 8, toRead("x")))
			assert.Equal(t, []bool{false, false, true}, []bool{s.Interject("x"), s.Interject("y"), s.Interject("z")})
			s.Participant = NewParticipant(s.resource, add, s.send, s.host().undecided())
		}
		assert.Equal(t, Done, s.tell(Commit, 5))
		assert.Equal(t, Value("105"), s.host().Load("x"))
		assert.True(t, holdsNothing(s.Participant))
	})
}

func TestLocksWithoutAVoteLastALeaseFromTheirGrant(t *testing.T) {
	s := newTeller(t, Locking)
	s.play("w2 w1")
	s.pass(lease - 1)
	s.play("a2")
	s.pass(lease - 1)
	assert.False(t, s.Interject("x"))
	s.pass(1)
	assert.True(t, holdsNothing(s.Participant))
}

func TestALatePrepareIsNotCommittedAgain(t *testing.T) {
	s := newTeller(t, Locking)
	s.tell(Prepare, 1, adds("x", 5))
	commit := Message{Kind: Commit, ID: 1, Mark: s.answers[1].Mark}
	s.Receive(s.now, commit)
	require.Equal(t, Yes, s.tell(Prepare, 1, adds("x", 5)))
	s.Receive(s.now, commit)
	assert.Equal(t, Value("105"), s.host().Load("x"))
	assert.True(t, s.Idle())
}

func TestAResourceMayPutAVoteOffOrRefuseIt(t *testing.T) {
	s := newTeller(t, Locking)
	s.host().bank.veto = errors.New("no")
	s.tell(Prepare, 1, adds("x", 5))
	assert.Equal(t, Message{Kind: Refused, ID: 1, Reason: "no"}, s.answers[1])

	s.host().bank.veto = ErrNotYet
	require.Equal(t, waits, s.tell(Prepare, 2, adds("x", 5)))
	require.Equal(t, waits, s.tell(Access, 2, toWrite("x")), "a late access does not displace the prepare")
	s.host().bank.veto = nil
	s.pass(testnet.Step)
	assert.Equal(t, Yes, s.answers[2].Kind)
}

func TestAFullSiteTurnsOnlyNewcomersBack(t *testing.T) {
	s := newTeller(t, Optimistic)
	for id := range ID(maxGuests) {
		s.Receive(s.now, Message{Kind: Access, ID: 1 + id})
	}
	assert.Equal(t, Conflict, s.tell(Access, maxGuests+1))
	assert.Equal(t, Yes, s.tell(Prepare, maxGuests))
}

// fuzz hands test an arbitrary message, and a bank at any step of two payments
// that conflict. Its attempts are numbered from 1.
func fuzz(f *testing.F, test func(t *testing.T, b *bank, site Site, m Message)) {
	for kind := range uint8(Done + 2) {
		for step := range uint8(8) {
			f.Add(step, step%3, kind, int64(1), uint64(step), step%4, []byte{0, step, 1, 1, 2, 200})
		}
		f.Add(uint8(2), uint8(1), kind, int64(-1<<lifeBits), uint64(1<<64-1), uint8(1), []byte{0, 2, 0, 0, 255, 0})
	}
	f.Fuzz(func(t *testing.T, step, site, kind uint8, attempt int64, mark uint64, method uint8, items []byte) {
		b := newBank(t, 0, 2)
		b.start(Method(method)%methods, payHalf(b.accounts[0], b.accounts[1]))
		b.start(Method(method)%methods, pay(b.accounts[1], b.accounts[0], 1))
		b.Run(time.Duration(step%20) * testnet.Step)
		m := Message{Kind: Kind(kind), ID: ID(1<<lifeBits + attempt), Age: ID(mark), Method: Method(method), Mark: Mark(mark)}
		for ; len(items) >= 3; items = items[3:] {
			n := amount(int(int8(items[2])))
			m.Items = append(m.Items, Item{Key: Key(amount(int(items[0]))), Mode: Mode(items[1]), Value: n, Read: items[1] > 2, Changes: []Change{n}})
		}
		test(t, b, Site(site), m)

		// A well-formed lie may mislead, but nothing may crash or hang on.
		b.heal()
		require.NoError(t, b.checkLeftovers())
		for _, o := range b.orders {
			require.Equal(t, 1, o.ends)
		}
	})
}

func FuzzParticipantReceive(f *testing.F) {
	fuzz(f, func(_ *testing.T, b *bank, site Site, m Message) {
		b.Nodes[1+site%sites].participant.Receive(b.Now, m)
	})
}
