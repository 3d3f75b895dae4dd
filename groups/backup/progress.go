package backup

import (
	"context"
)

// A Stage is one pass over the entries.
type Stage string

// The stages.
const (
	Copying   Stage = "copying"
	Checking  Stage = "checking"
	Restoring Stage = "restoring"
)

// Progress is told after each entry how many bytes of them a stage has been through.
type Progress func(stage Stage, bytes int64)

// watch tells of a source's progress, and ends it with the context.
func watch(ctx context.Context, source Source, stage Stage, progress Progress) Source {
	return func(visit func(Entry) error) error {
		var bytes int64
		return source(func(e Entry) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			bytes += int64(len(e.Key) + len(e.Value))
			progress(stage, bytes)
			return visit(e)
		})
	}
}
