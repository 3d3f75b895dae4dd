// Package p2ppb holds the hello that opens every stream, and the check of who can be
// dialled. It is generated from p2p.proto by `go generate ./...`.
package p2ppb
