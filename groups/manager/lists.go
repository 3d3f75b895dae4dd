package manager

import (
	"slices"

	"kairan/board"
)

func isPeer(peer board.PeerID) func(board.Member) bool {
	return func(member board.Member) bool { return member.Peer == peer }
}

func hasPeer(members []board.Member, peer board.PeerID) bool {
	return slices.ContainsFunc(members, isPeer(peer))
}

func isJoining(member board.Member) bool { return member.Joining }

func isFull(member board.Member) bool { return !member.Joining }

func without[S ~[]T, T any](all S, drop func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

// find returns the first that fits, or nil.
func find[T any](all []*T, fits func(*T) bool) *T {
	if at := slices.IndexFunc(all, fits); at >= 0 {
		return all[at]
	}
	return nil
}
