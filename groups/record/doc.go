// Package record holds the protobuf forms of what members, the manager and
// clients keep on disk. It is generated from record.proto by `go generate ./...`.
package record
