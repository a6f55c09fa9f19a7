package repeats

import (
	"slices"

	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/promotion/internal/index"
)

// Layout must change whenever the tables or a meaning do.
const Layout = "repeats-2"

// The tables of the file.
const (
	coverTable derived.Key = "c" // space, seat -> the position to go on from, and the id of the last entry taken in
	gistTable  derived.Key = "g" // gist, position negated so that the newest comes first
)

// maxCompared is how many of the newest records with its gist a new one is compared with. Without it, a job that
// enters the same words every hour, each time with a new expiry or new evidence, would read them all on each write.
const maxCompared = 16

// author is one seat in one space.
type author struct{ space, seat string }

// written lists an author's records that a later one could repeat.
func (a author) written(log *derived.View) derived.Key {
	return index.In(log, a.space).List(a.seat, "authored")
}

func (g gist) list() derived.Key { return gistTable + derived.Key(g[:16]) }

// newest returns the last positions that have the gist, oldest first.
func (g gist) newest(file *derived.View) (positions []int64) {
	for key := range file.Range(g.list(), "") {
		_, negated := key.CutInt()
		positions = append(positions, -negated)
		if len(positions) == maxCompared {
			break
		}
	}
	slices.Reverse(positions)
	return positions
}

// Fold lists a record under its author.
func Fold(b *derived.Batch, e index.Entry) {
	if authored(e.Entry) {
		b.Put(author{e.Space, e.Seat}.written(b.View).Int(e.Position), nil)
	}
}

// Consult notes which of the seat's records in r's space have the gist of a new one. It brings the file up to date
// for that seat first, so that while the log is locked there is left to read only what racing writers have added.
func (s *Submission) Consult(file *index.ContentFile, r *index.Reader) error {
	a := author{r.Name, s.seat}
	feed := index.Feed{List: a.written(r.View), Cover: coverTable.Name(a.space).Name(a.seat)}
	feed.Take = func(b *derived.Batch, records []index.Entry) {
		for _, e := range records {
			if g, readable := storedGist(r, e); readable {
				b.Put(g.list().Int(-e.Position), nil)
			}
		}
	}
	return file.Use(r, feed, func(v *derived.View) {
		known := &leads{next: index.Number(v, feed.Cover), positions: map[gist][]int64{}}
		for _, record := range s.records {
			known.positions[record.gist] = record.gist.newest(v)
		}
		s.leads[a.space] = known
	})
}

// leads is where an author's records with some gists are, among those before next.
type leads struct {
	positions map[gist][]int64
	next      int64
}

// matches returns the author's latest records that have a gist, oldest first. It takes nothing on the file's word.
func (l *leads) matches(r *index.Reader, a author, want gist) (found []index.Entry) {
	written := a.written(r.View)
	for position := range index.Positions(r.View, written, l.next) {
		g, _ := storedGist(r, r.At(position))
		l.positions[g] = append(l.positions[g], position)
		l.next = position + 1
	}
	positions := l.positions[want]
	for _, position := range positions[max(0, len(positions)-maxCompared):] {
		_, listed := r.Get(written.Int(position)) // a failover may have replaced the log since
		if !listed {
			continue
		}
		e := r.At(position)
		g, readable := storedGist(r, e)
		if readable && g == want {
			found = append(found, e)
		}
	}
	return found
}
