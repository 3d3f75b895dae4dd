// Package boardpb holds the protobuf forms of package board's types. It is
// generated from the .proto files here by `go generate ./...`.
package boardpb
