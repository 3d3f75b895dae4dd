// Package mutants tests the simulator itself. Each test plants one bug in the
// protocol's source, through the compiler's overlay, and expects some seed to
// expose it. Run them with `go test -tags mutants ./groups/sim/mutants`.
package mutants
