// Package boardpb holds the protobuf forms of package board's types. It is
// generated from board.proto by `go generate ./...`.
package boardpb
