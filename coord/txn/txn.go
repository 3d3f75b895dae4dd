// Package txn runs serializable transactions over objects at several sites.
//
// A [Coordinator] runs a program in a private [Workspace], asking each site's
// [Participant] for the objects that the program touches. The participant lets
// it in, keeps it waiting or turns it back, by one of three [Method]s. Then comes
// two-phase commit: each participant checks that what was read still holds, pins
// those objects, logs a [Record] and votes, and the coordinator logs its
// [Decision]. What the coordinator has no record of has aborted.
//
// That last check alone makes transactions serializable. So the methods may be
// mixed, and a participant may forget whatever it has not voted on.
//
// Both sides are plain state machines, and messages may be lost, late or
// repeated. Their host has one duty: to hold each message back until all that
// was logged before it is durable.
package txn

// An ID names one attempt at a transaction. It is a stamp of the coordinator's
// Lamport clock, so a lower one is older.
type ID uint64

// A Site is where a participant keeps its objects.
type Site uint32

// A Key names an object within its site.
type Key string

// An Object is something to read and write.
type Object struct {
	Site Site
	Key  Key
}

// A Value is an object's whole state, and serves as its version too.
type Value []byte

// A Change is what a write does to a value. It is applied to whatever the object
// holds at the commit, so a write that follows no read outlasts others' writes.
type Change []byte

// Apply makes a change, or says why it cannot be made. It must depend on nothing
// but its arguments, and leave them as they are.
type Apply func(Value, Change) (Value, error)

// A Mark tells a participant's logged votes apart. It is never 0.
type Mark uint64

// A Kind says what a message means.
type Kind uint8

// The kinds of message. The first four are the coordinator's.
const (
	Access   Kind = iota + 1 // let me at these objects
	Prepare                  // I read these values and make these changes: vote
	Commit                   // the vote with this mark has carried
	Abort                    // forget it
	Granted                  // here are their values
	Yes                      // it is logged; these are the values that it changes
	Conflict                 // no, but another attempt may succeed
	Refused                  // no, for this reason
	Done                     // the commit is logged
)

// A Message passes between the coordinator and a participant. Nothing in it is
// changed once it is sent.
type Message struct {
	Kind   Kind
	ID     ID
	Age    ID // of the first attempt
	Method Method
	Mark   Mark
	Items  []Item
	Reason string
	Sites  []Site // with a prepare or a yes: all that are asked to vote
}

// An Item is what a message says of one object.
type Item struct {
	Key     Key
	Mode    Mode
	Value   Value
	Read    bool // the outcome rests on Value
	Changes []Change
}

// A Record is a participant's write-ahead log of one transaction: all that it
// needs to commit, or to keep its promise after a restart.
type Record struct {
	ID, Age ID
	Mark    Mark
	Updates []Update
	Sites   []Site // whom to ask, should the coordinator's log be lost
}

// An Update is an object's value before and after a transaction. An object that
// was only read has no changes.
type Update struct {
	Key      Key
	Old, New Value
	Changes  []Change
}

// A Decision is the coordinator's log of a commit, which it keeps until every
// participant has logged it too.
type Decision struct {
	ID    ID
	Votes []Vote
}

// A Vote is a participant's yes.
type Vote struct {
	Site Site
	Mark Mark
}
