// Package web is a peer's local HTTP face. It serves the JSON API that package
// api describes, on loopback or inside the process, and holds no rule of the
// board: it decodes a request, calls the peer's client and encodes the answer.
package web
