package txn

import (
	"bytes"
	"errors"
	"slices"
	"sync"
)

// Failures of a workspace, besides those of [Apply].
var (
	// ErrPending says that an object has yet to be fetched. The program will be run
	// again, whatever it returns. It may go on, to have more fetched at once.
	ErrPending = errors.New("the object has not been fetched yet")
	// ErrConflict says that a sub-transaction was undone because its parent, or a
	// sibling that ended first, changed what it relied on.
	ErrConflict = errors.New("the sub-transaction conflicts with another")
	// ErrEnded says that the transaction, or one above it, has ended or aborted.
	ErrEnded = errors.New("the transaction is over")
)

// A Workspace is a transaction's private view. It copies an object when it first
// touches it, and nobody else sees its writes until it ends. A workspace and its
// sub-transactions are safe for concurrent use.
type Workspace struct {
	*origin
	parent  *Workspace // nil for the whole transaction
	copies  map[Object]*private
	touched []Object // in order
	writes  []Write
	over    bool
}

// A private is a workspace's copy of one object.
type private struct {
	found, value Value
	relied       bool // what was found has had a say in the outcome
}

// A Write is one change, with the value that it leaves.
type Write struct {
	Object Object
	Change Change
	Value  Value
}

// An origin is what a transaction has fetched from the sites, and what it lacks.
type origin struct {
	mu      sync.Mutex
	apply   Apply
	fetched map[Object]Item
	lacking map[Object]Mode
}

func newWorkspace(apply Apply, fetched map[Object]Item) *Workspace {
	return &Workspace{origin: &origin{apply: apply, fetched: fetched, lacking: map[Object]Mode{}}, copies: map[Object]*private{}}
}

// Begin starts a sub-transaction. Several may be open at once, and each is to be
// ended or aborted before its parent is.
func (w *Workspace) Begin() *Workspace {
	return &Workspace{origin: w.origin, parent: w, copies: map[Object]*private{}}
}

// Read returns an object's value, with this transaction's own writes. The value
// is shared, and must be left as it is.
func (w *Workspace) Read(object Object) (Value, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.reach(object, Shared); err != nil {
		return nil, err
	}
	w.rely(object)
	return w.copy(object).value, nil
}

// Write changes an object. If [Apply] refuses, nothing changes.
func (w *Workspace) Write(object Object, change Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.reach(object, Exclusive); err != nil {
		return err
	}
	p := w.copy(object)
	value, err := w.apply(p.value, change)
	if err != nil {
		w.rely(object)
		return err
	}
	p.value, w.writes = value, append(w.writes, Write{Object: object, Change: change})
	return nil
}

// End commits a sub-transaction to its parent, which alone sees its writes. A
// whole transaction ends when its program returns.
func (w *Workspace) End() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isOver() || w.parent == nil {
		return ErrEnded
	}
	if !w.merge() {
		w.undo()
		return ErrConflict
	}
	w.over = true
	return nil
}

// merge makes all of a sub-transaction's writes in its parent, or else none.
func (w *Workspace) merge() bool {
	changed := func(object Object) bool {
		p := w.copies[object]
		return p.relied && !bytes.Equal(p.found, w.parent.copy(object).value)
	}
	if slices.ContainsFunc(w.touched, changed) {
		return false
	}
	values := map[Object]Value{}
	for _, write := range w.writes {
		value, written := values[write.Object]
		if !written {
			value = w.parent.copy(write.Object).value
		}
		var err error
		if values[write.Object], err = w.apply(value, write.Change); err != nil {
			return false
		}
	}
	for object, value := range values {
		w.parent.copy(object).value = value
	}
	w.parent.writes = append(w.parent.writes, w.writes...)
	return true
}

// Abort undoes a transaction, with all of its sub-transactions and nothing else.
func (w *Workspace) Abort() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over {
		w.undo()
	}
}

// undo turns a sub-transaction's writes into reads, since the program has learnt
// that they could be made.
func (w *Workspace) undo() {
	for _, write := range w.writes {
		w.parent.rely(write.Object)
	}
	w.over, w.writes = true, nil
}

// rely counts a read at every level, since it has its say even if it leads to an abort.
func (w *Workspace) rely(object Object) {
	for ; w != nil; w = w.parent {
		w.copy(object).relied = true
	}
}

func (w *Workspace) isOver() bool { return w.over || (w.parent != nil && w.parent.isOver()) }

func (w *Workspace) reach(object Object, mode Mode) error {
	switch {
	case w.isOver():
		return ErrEnded
	case w.fetched[object].Mode < mode:
		w.lacking[object] = max(w.lacking[object], mode)
		return ErrPending
	default:
		return nil
	}
}

func (w *Workspace) copy(object Object) *private {
	if w.copies[object] == nil {
		found := w.fetched[object].Value
		if w.parent != nil {
			found = w.parent.copy(object).value
		}
		w.copies[object], w.touched = &private{found: found, value: found}, append(w.touched, object)
	}
	return w.copies[object]
}

// ballot returns what a site is to vote on.
func (w *Workspace) ballot(site Site) (items []Item) {
	changes := map[Object][]Change{}
	for _, write := range w.writes {
		changes[write.Object] = append(changes[write.Object], write.Change)
	}
	for _, object := range w.touched {
		p, item := w.copies[object], Item{Key: object.Key, Changes: changes[object]}
		if p.relied {
			item.Read, item.Value = true, p.found
		}
		if object.Site == site && (item.Read || len(item.Changes) > 0) {
			items = append(items, item)
		}
	}
	return items
}
