// Package p2ppb holds the hello that opens every stream. It is generated from
// p2p.proto by `go generate ./...`.
package p2ppb
