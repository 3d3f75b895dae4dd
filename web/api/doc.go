// Package api describes a peer's local JSON API: the objects that it takes and
// returns, and a typed client of it. Package web serves it.
//
// Every reply is one JSON object a line. A reply that fails, at once or half
// way, ends with a [Problem].
package api
