package txn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A teller is one site, with the test for its coordinator. An attempt's age is its
// ID, unless it is in ages.
type teller struct {
	*Participant
	now     time.Time
	method  Method
	ages    map[ID]ID
	answers map[ID]Message // the latest
}

func newTeller(t *testing.T, method Method) *teller {
	s := &teller{now: time.Unix(1e9, 0), method: method, ages: map[ID]ID{}, answers: map[ID]Message{}}
	s.Participant = NewParticipant(newBank(t, 0, 0).Nodes[1], add, func(m Message) { s.answers[m.ID] = m }, nil)
	return s
}

const waits Kind = 0 // no answer

func (s *teller) tell(kind Kind, id ID, items ...Item) Kind {
	m := Message{Kind: kind, ID: id, Age: id, Method: s.method, Mark: s.answers[id].Mark, Items: items}
	if age, retried := s.ages[id]; retried {
		m.Age = age
	}
	delete(s.answers, id)
	s.Receive(s.now, m)
	s.Serve(s.now)
	return s.answers[id].Kind
}

func (s *teller) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.Serve(s.now)
}

func toRead(key Key) Item  { return Item{Key: key, Mode: Shared} }
func toWrite(key Key) Item { return Item{Key: key, Mode: Exclusive} }
func hasRead(key Key) Item { return Item{Key: key, Read: true, Value: amount(opening)} }
func adds(key Key, n int) Item {
	return Item{Key: key, Changes: []Change{amount(n)}}
}

// play takes a schedule on one object, and says what became of its last step. The
// steps are r (read), w (write), a (abort), each with a stamp, and d (deposit).
func (s *teller) play(schedule string) (outcome Kind) {
	for step := range strings.FieldsSeq(schedule) {
		switch id := ID(number([]byte(step[1:]))); step[0] {
		case 'r':
			outcome = s.tell(Access, id, toRead("x"))
		case 'w':
			outcome = s.tell(Access, id, toWrite("x"))
		case 'a':
			outcome = s.tell(Abort, id)
		case 'd':
			outcome = map[bool]Kind{true: Granted, false: waits}[s.Interject("x")]
		}
	}
	return outcome
}

func TestEachControlHasItsOwnAnswer(t *testing.T) {
	for schedule, want := range map[string][methods]Kind{ // locking, timestamp, optimistic
		"r1 r2":        {Granted, Granted, Granted},
		"r2 r1":        {Granted, Granted, Granted},
		"r1 w1":        {Granted, Granted, Granted},
		"w1 r1 w1":     {Granted, Granted, Granted},
		"r1 w2":        {Conflict, Granted, Granted},
		"r2 w1":        {waits, Conflict, Granted},
		"w1 r2":        {Conflict, waits, Granted},
		"w2 r1":        {waits, Conflict, Granted},
		"w1 w2":        {Conflict, waits, Granted},
		"w2 w1":        {waits, Conflict, Granted},
		"r1 r2 w1":     {waits, Conflict, Granted},
		"r1 r2 w2":     {Conflict, Granted, Granted},
		"r1 r3 w2":     {Conflict, Conflict, Granted},
		"r3 r1 w2":     {Conflict, Conflict, Granted},
		"r1 w1 r2":     {Conflict, waits, Granted},
		"w1 r1 r2":     {Conflict, waits, Granted},
		"r2 a2 w1":     {Granted, Conflict, Granted},
		"w2 a2 r1":     {Granted, Conflict, Granted},
		"w1 a1 w2":     {Granted, Granted, Granted},
		"r1 d":         {waits, Granted, Granted},
		"w1 d":         {waits, waits, Granted},
		"w1 a1 d":      {Granted, Granted, Granted},
		"r1 d w1":      {Granted, Conflict, Granted},
		"r1 a1 d d w2": {Granted, Granted, Granted},
	} {
		for method := range methods {
			assert.Equal(t, want[method], newTeller(t, method).play(schedule), "%s under %s", schedule, methodNames[method])
		}
	}
}

func TestAWaiterIsLetInWhenTheHolderEnds(t *testing.T) {
	for method, ids := range map[Method][2]ID{Locking: {2, 1}, Timestamp: {1, 2}} {
		s, holder, waiter := newTeller(t, method), ids[0], ids[1]
		s.tell(Access, holder, toWrite("x"))
		require.Equal(t, waits, s.tell(Access, waiter, toRead("x")))
		require.Equal(t, Yes, s.tell(Prepare, holder, adds("x", 5)))
		require.NotContains(t, s.answers, waiter, "a vote lets nothing go")
		s.tell(Commit, holder)
		assert.Equal(t, []Item{{Key: "x", Mode: Shared, Value: amount(105)}}, s.answers[waiter].Items)
	}
}

func TestOfTwoWhoUpgradeTheOlderWins(t *testing.T) {
	s := newTeller(t, Locking)
	assert.Equal(t, Conflict, s.play("r1 r2 w1 w2"))
	assert.Equal(t, Granted, s.answers[1].Kind)
}

func TestALockersRetryKeepsItsAge(t *testing.T) {
	s := newTeller(t, Locking)
	s.ages[3] = 1
	assert.Equal(t, waits, s.play("w2 w3"))

	s = newTeller(t, Locking)
	s.ages[3] = 1
	assert.Equal(t, waits, s.play("w1 w3"), "for its own last attempt")
	assert.Equal(t, Conflict, s.play("a1 w1"), "which does not wait for it")
}

func TestNobodyOvertakesAWaiter(t *testing.T) {
	assert.Equal(t, Conflict, newTeller(t, Locking).play("r2 w1 r3"))
	assert.Equal(t, Conflict, newTeller(t, Locking).play("r1 d r2"))
	assert.Equal(t, Granted, newTeller(t, Locking).play("r3 w2 r1"), "but for one that is older")
	assert.Equal(t, Granted, newTeller(t, Locking).play("r2 w1 w2"), "or was there first")
	assert.Equal(t, Granted, newTeller(t, Locking).play("r1 d r1 r2"), "a deposit that stops asking leaves the line")

	s := newTeller(t, Locking)
	s.play("w2")
	require.Equal(t, waits, s.tell(Access, 1, toRead("x"), toRead("y")))
	assert.Equal(t, Granted, s.tell(Access, 3, toRead("y")))
	assert.Equal(t, Conflict, s.tell(Access, 4, toWrite("z"), toRead("x")))
	s.tell(Abort, 3)
	assert.Equal(t, Conflict, s.tell(Access, 5, toWrite("y")))
}

func TestForgottenStampsLeaveAFloor(t *testing.T) {
	s := newTeller(t, Timestamp)
	s.tell(Access, 5, toWrite("held"))
	var many []Item
	for i := range rememberedStamps {
		many = append(many, toWrite(Key(fmt.Sprint(i))))
	}
	s.tell(Access, 10, many...)
	require.Equal(t, Granted, s.tell(Access, 8, toRead("untouched")))
	s.tell(Abort, 10)

	assert.Len(t, s.controls[Timestamp].(*stamps).objects, 1)
	assert.Equal(t, Conflict, s.tell(Access, 9, toRead("0")))
	assert.Equal(t, Conflict, s.tell(Access, 7, toRead("never touched")))
	assert.Equal(t, Granted, s.tell(Access, 11, toWrite("0")))
	assert.Equal(t, waits, s.tell(Access, 12, toRead("held")))
}

// Each takes one account and then wants the other's. The lease would end a
// deadlock too, so they must be through before it could.
func TestOppositeOrdersDoNotDeadlock(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		b := newBank(t, 0, 3)
		for i, from := range b.accounts {
			b.start(method, func(w *Workspace) (string, error) {
				if err := w.Write(from, amount(-i)); err != nil {
					return "", err
				}
				return "", w.Write(b.accounts[(i+1)%3], amount(i))
			})
		}
		b.Run(lease)
		assert.Equal(t, []int{102, 99, 99}, b.balances())
		assert.Positive(t, b.aborts())
		b.finish()
	})
}

// crowd starts an audit at every step, so that some always hold the accounts.
func (b *bank) crowd(method Method, until func() bool) {
	b.t.Helper()
	b.Await("a turn among the readers", func() bool {
		b.start(method, audit(b.accounts...))
		return until()
	})
}

func TestReadersCannotStarveALocker(t *testing.T) {
	b := newBank(t, 0, 2)
	b.crowd(Locking, func() bool { return len(b.orders) == 10 })
	payment := b.start(Locking, payHalf(b.accounts[0], b.accounts[1]))
	b.crowd(Locking, payment.ended)
	require.NoError(t, payment.failure)
	b.finish()
}

func TestReadersCannotStarveADeposit(t *testing.T) {
	eachMethod(t, func(t *testing.T, method Method) {
		b := newBank(t, 0, 2)
		b.crowd(method, func() bool { return len(b.orders) == 10 })
		b.deposit(b.accounts[0])
		b.crowd(method, func() bool { return len(b.waits) == 1 })
		assert.Less(t, b.waits[0], lease/4)
		b.finish()
	})
}
