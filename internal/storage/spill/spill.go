// Package spill holds the tables of one long job, such as an audit, in a bounded
// amount of memory. What outgrows that goes to a temporary file, which has
// no name, is never synced, and is mapped so that the system decides what stays in memory.
//
// It has a tree of its own because a temporary bbolt file costs far more: see docs/performance.md. Start at [Use].
package spill

import (
	"cmp"

	"github.com/saipost/saipost/internal/storage/derived"
)

// Use calls job with empty tables, which end with it.
// Any file is made in dir, or if that is empty in the system's temporary folder.
func Use(dir string, job func(*derived.Batch) error) error {
	t := &tree{arena: arena{dir: dir}}
	defer t.release()
	t.root = t.newNode()
	err := derived.Over(t, func(b *derived.Batch) error {
		defer func() {
			if t.failed != nil { // the arena has unwound the job for want of room, which is no bug
				_ = recover()
			}
		}()
		return job(b)
	})
	return cmp.Or(t.failed, err)
}
