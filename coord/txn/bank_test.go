package txn

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// The tests' objects are accounts. A value is a balance and a change is an amount,
// both in decimal.

const opening = 100 // every account's first balance

var errOverdrawn = errors.New("overdrawn")

func amount(n int) []byte { return strconv.AppendInt(nil, int64(n), 10) }

func number(text []byte) int {
	n, _ := strconv.Atoi(string(text))
	return n
}

func add(value Value, change Change) (Value, error) {
	sum := number(value) + number(change)
	if sum < 0 {
		return nil, errOverdrawn
	}
	return amount(sum), nil
}

// A ledger holds the balances that have changed.
type ledger map[Object]Value

func (l ledger) balance(account Object) Value {
	if value, changed := l[account]; changed {
		return value
	}
	return amount(opening)
}

// A program returns all that it has learnt, to be held against a serial run.
type program func(*Workspace) (learnt string, _ error)

// pay reads nothing.
func pay(from, to Object, n int) program {
	return func(w *Workspace) (string, error) {
		return "", cmp.Or(w.Write(from, amount(-n)), w.Write(to, amount(n)))
	}
}

// payHalf reads first, and so has to upgrade.
func payHalf(from, to Object) program {
	return func(w *Workspace) (string, error) {
		balance, err := w.Read(from)
		if err != nil {
			return "", err
		}
		_, err = pay(from, to, number(balance)/2)(w)
		return string(balance), err
	}
}

// payIfRicher reads an account that it does not write, which invites write skew.
func payIfRicher(from, than, to Object) program {
	return func(w *Workspace) (string, error) {
		ours, err1 := w.Read(from)
		theirs, err2 := w.Read(than)
		err := cmp.Or(err1, err2)
		if err == nil && number(ours) >= number(theirs) {
			_, err = pay(from, to, number(ours)/3)(w)
		}
		return fmt.Sprintf("%s %s", ours, theirs), err
	}
}

// payFromEither credits before it debits, so a sub-transaction has something to undo.
func payFromEither(first, second, to Object, n int) program {
	return func(w *Workspace) (string, error) {
		child := w.Begin()
		if _, err := pay(to, first, -n)(child); !errors.Is(err, errOverdrawn) {
			return "first", cmp.Or(err, child.End())
		}
		child.Abort()
		_, err := pay(second, to, n)(w)
		return "second", err
	}
}

// probe learns whether a withdrawal could be made, without making it.
func probe(account Object, n int) program {
	return func(w *Workspace) (string, error) {
		child := w.Begin()
		defer child.Abort()
		return fmt.Sprint(child.Write(account, amount(-n))), nil
	}
}

func audit(accounts ...Object) program {
	return func(w *Workspace) (learnt string, failure error) {
		for _, account := range accounts {
			balance, err := w.Read(account)
			learnt, failure = learnt+string(balance)+" ", cmp.Or(failure, err)
		}
		return learnt, failure
	}
}

// both asks for the objects of two programs at once.
func both(first, second program) program {
	return func(w *Workspace) (string, error) {
		a, err1 := first(w)
		b, err2 := second(w)
		return a + b, cmp.Or(err1, err2)
	}
}

// workspaceOn has fetched the given accounts, to read and to write.
func workspaceOn(balances ledger, accounts ...Object) *Workspace {
	fetched := map[Object]Item{}
	for _, account := range accounts {
		fetched[account] = Item{Mode: Exclusive, Value: balances.balance(account)}
	}
	return newWorkspace(add, fetched)
}
