// Package storage keeps a peer's ordered keys on disk. It is the only importer
// of Badger.
//
// A batch is appended to a log of our own and synced once. Its values stay there,
// and Badger is given only their locations, which it does not sync. Only Badger's
// finished tables are trusted to outlive the process: they record how far into the
// log they go, and [Open] replays it from there. Badger does not report a table that
// it cannot read, so each read checks the tables that it went through.
//
// Badger never compacts. When it has many tables, or much has been deleted, the
// store copies what is live to a new generation and deletes the old one.
// docs/storage.md describes the files.
package storage
