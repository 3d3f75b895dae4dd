// Package storage keeps a peer's ordered keys on disk. It is the only importer
// of Badger.
//
// A batch is appended to a log of our own, synced once, and then applied to
// Badger, which does not sync it. Only Badger's finished tables are trusted to
// outlive the process: they record the last batch that they hold, [Open]
// replays the log from there, and a part of the log is deleted once synced
// tables hold all of it. Badger does not report a table that it cannot read, so
// each read checks the tables that it went through. docs/storage.md describes
// the files.
package storage
