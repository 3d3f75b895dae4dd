package p2p

import "github.com/libp2p/go-libp2p/core/network"

// A lobby holds the inbound connections that have shown no pass yet. Each weighs
// one, and one more for every stream that it has opened. Past the limit the
// heaviest is closed, so a crowd of strangers pushes out its own, and takes
// nothing from the members inside.
type lobby struct {
	limit   int
	weight  int
	weights map[network.Conn]int
}

func (l *lobby) enter(conn network.Conn) {
	l.weights[conn] = 0
	l.charge(conn)
}

// charge does nothing for a connection that has left.
func (l *lobby) charge(conn network.Conn) {
	if _, waiting := l.weights[conn]; !waiting {
		return
	}
	l.weights[conn]++
	if l.weight++; l.weight <= l.limit {
		return
	}
	heaviest := conn
	for other, weight := range l.weights {
		if most := l.weights[heaviest]; weight > most || (weight == most && other.Stat().Opened.Before(heaviest.Stat().Opened)) {
			heaviest = other
		}
	}
	l.leave(heaviest)
	go heaviest.Close() // closing reports back, and must not find the caller's lock held
}

func (l *lobby) leave(conn network.Conn) {
	l.weight -= l.weights[conn]
	delete(l.weights, conn)
}
