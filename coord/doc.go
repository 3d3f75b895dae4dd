// Package coord is the vocabulary of the coordination algorithms in its
// sub-packages: a fixed group of ranked nodes, one form of message, a Lamport
// clock and a timer.
//
// Every algorithm is a plain state machine. It has no goroutines, reads no
// clock and draws no random numbers, so the same calls always send the same
// messages. An instance is not safe for concurrent use.
//
// A malformed message is dropped, and no message can crash a node or make it
// grow. A member that tells well-formed lies can stall or mislead its group.
package coord
