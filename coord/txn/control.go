package txn

// A Method is a kind of concurrency control.
type Method uint8

// The methods.
const (
	Locking    Method = iota // strict two-phase locking
	Timestamp                // timestamp ordering
	Optimistic               // no control but the check before the vote
	methods
)

// A Mode is what a transaction means to do with an object.
type Mode uint8

// The modes. The second includes the first.
const (
	Shared Mode = iota + 1
	Exclusive
)

// A verdict is a control's answer to an access. A graver one is greater.
type verdict uint8

const (
	proceed verdict = iota
	wait
	restart
)

// A claimant is one attempt at a transaction.
type claimant struct{ id, age ID }

// A control decides who may touch a site's objects, and when.
type control interface {
	// judge says what is to become of an access, and changes nothing.
	judge(who claimant, key Key, mode Mode) verdict
	// admit notes an access that may proceed.
	admit(who claimant, key Key, mode Mode)
	// interject admits a transaction of one write, unless it must wait.
	interject(key Key) bool
	// release ends an attempt.
	release(id ID)
}

func newControl(method Method) control {
	switch method {
	case Locking:
		return newLocks()
	case Timestamp:
		return newStamps()
	default:
		return optimism{}
	}
}

// optimism lets everyone in. Of two that conflict, the second to vote fails.
type optimism struct{}

func (optimism) judge(claimant, Key, Mode) verdict { return proceed }
func (optimism) admit(claimant, Key, Mode)         {}
func (optimism) interject(Key) bool                { return true }
func (optimism) release(ID)                        {}
