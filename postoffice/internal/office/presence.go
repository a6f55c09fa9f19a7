package office

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/store"
)

const (
	// activeFor outlasts the usual build or test run, during which an agent makes no request.
	activeFor = 10 * time.Minute
	// absentAfter is how long a recipient has to be unseen for its senders to be told.
	absentAfter = time.Hour
	// noteSeenEvery keeps a busy seat from writing a note with each request.
	noteSeenEvery = 5 * time.Second
	// maxDoing is in characters.
	maxDoing = 200
)

// sightings is when this process last saw each seat. The store has that for other processes, a little later.
type sightings struct {
	mu    sync.Mutex
	seats map[string]sighting
}

type sighting struct {
	seen   time.Time // here, or as the store said
	noted  time.Time // when this process last told the store
	looked time.Time // when a delivery last asked the store
}

func (s *sightings) change(seat string, change func(*sighting)) sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seats == nil {
		s.seats = map[string]sighting{}
	}
	one := s.seats[seat]
	change(&one)
	s.seats[seat] = one
	return one
}

// see records a request of the caller's.
func (o *Office) see(ctx context.Context, c Caller) {
	if c.operator {
		return
	}
	now, isDue := o.now(), false
	o.sightings.change(c.seat, func(s *sighting) {
		s.seen = now
		isDue = now.Sub(s.noted).Abs() >= noteSeenEvery
		if isDue {
			s.noted = now
		}
	})
	if isDue {
		o.store.Note(ctx, store.Seen(c.seat), now)
	}
}

// seenNotes name what says when a seat was seen. An office from before presence has only its scans.
func seenNotes(seat string) []store.Activity {
	return []store.Activity{store.Seen(seat), store.Scanned(seat)}
}

type notes = map[store.Activity]store.Noted

// lastSeen is the latest of what this process knows, and of the seat's seenNotes.
func (o *Office) lastSeen(seat string, noted notes) time.Time {
	return o.sightings.change(seat, func(s *sighting) {
		for _, what := range seenNotes(seat) {
			if noted[what].At.After(s.seen) {
				s.seen = noted[what].At
			}
		}
	}).seen
}

// presenceNotes reads what sight needs, and one more note of each seat.
func (o *Office) presenceNotes(ctx context.Context, seats []roster.Seat, more func(seat string) store.Activity) notes {
	var activities []store.Activity
	for _, seat := range seats {
		activities = append(activities, seenNotes(seat.Name)...)
		activities = append(activities, more(seat.Name))
		if o.isShared() {
			activities = append(activities, store.WaitingUntil(seat.Name))
		}
	}
	return o.store.Notes(ctx, activities...)
}

func (o *Office) sight(seat string, noted notes, now time.Time) postoffice.Sighting {
	seen := o.lastSeen(seat, noted)
	switch {
	case o.isWaiting(seat, noted, now):
		return postoffice.Sighting{Presence: postoffice.Waiting, LastSeen: now}
	case seen.IsZero():
		return postoffice.Sighting{Presence: postoffice.Never}
	case now.Sub(seen).Abs() < activeFor:
		return postoffice.Sighting{Presence: postoffice.Active, LastSeen: seen}
	}
	return postoffice.Sighting{Presence: postoffice.Away, LastSeen: seen}
}

// markAbsent tells of each recipient of new mail that has not been seen for long. It asks the store only about
// those, and about each at most once a second. A seat that waits asks again each minute, so is never among them.
func (o *Office) markAbsent(ctx context.Context, deliveries []postoffice.Delivery) {
	now := o.now()
	var activities []store.Activity
	for _, d := range deliveries {
		if d.Status != postoffice.Accepted {
			continue
		}
		o.sightings.change(d.To, func(s *sighting) {
			if now.Sub(s.seen) >= absentAfter && !s.looked.Equal(now) {
				s.looked = now
				activities = append(activities, seenNotes(d.To)...)
			}
		})
	}
	var noted notes
	if len(activities) > 0 {
		noted = o.store.Notes(ctx, activities...)
	}
	for i, d := range deliveries {
		if d.Status != postoffice.Accepted { // anyone who has the bytes can deliver them again
			continue
		}
		seen := o.lastSeen(d.To, noted)
		if seen.IsZero() {
			deliveries[i].Presence = postoffice.Never
		} else if now.Sub(seen) >= absentAfter {
			deliveries[i].Sighting = postoffice.Sighting{Presence: postoffice.Away, LastSeen: seen}
		}
	}
}

// Who says which seats are there, and what they are doing.
func (o *Office) Who(ctx context.Context, c Caller, in op.PresenceFilter) (who postoffice.Who, err error) {
	seats, err := o.Seats(ctx, in.Names...)
	if err != nil {
		return who, err
	}
	for _, seat := range seats {
		_, err := o.knownSeats().Find(seat.Name) // mail can name parties that are no seats
		if err != nil {
			return who, err
		}
	}
	if len(in.Names) == 0 && !in.Retired {
		seats = slices.DeleteFunc(slices.Clone(seats), func(seat roster.Seat) bool { return seat.CheckActive() != nil })
	}
	jobs, err := o.jobsByWorker(ctx)
	if err != nil {
		return who, err
	}
	noted := o.presenceNotes(ctx, seats, store.Doing)
	who = postoffice.Who{At: o.now(), Seats: []postoffice.SeatPresence{}}
	for _, seat := range seats {
		line := postoffice.SeatPresence{
			Name: seat.Name, Sighting: o.sight(seat.Name, noted, who.At), Retired: seat.CheckActive() != nil,
			Jobs: []envelope.Hash{},
		}
		if c.owns(seat.Name) || o.knownSeats().Member(c.seat, seat.DefaultSpace()) {
			doing := noted[store.Doing(seat.Name)]
			line.Doing, line.DoingSince = inert.Line(doing.Text), doing.At
			line.Jobs = append(line.Jobs, jobs[seat.Name]...)
		}
		who.Seats = append(who.Seats, line)
	}
	return who, nil
}

func (o *Office) jobsByWorker(ctx context.Context) (map[string][]envelope.Hash, error) {
	taken, err := o.team.AtWork(ctx)
	slices.SortStableFunc(taken, func(a, b postoffice.Job) int { return a.AddedAt.Compare(b.AddedAt) })
	jobs, now := map[string][]envelope.Hash{}, o.instant()
	for _, job := range taken {
		if now.Before(job.LeaseUntil) {
			jobs[job.Worker] = append(jobs[job.Worker], job.ID)
		}
	}
	return jobs, err
}

// SetDoing replaces a seat's line about its work. It is kept as one inert line, and is not sealed.
func (o *Office) SetDoing(ctx context.Context, c Caller, in op.Doing) (none op.None, err error) {
	seat, err := o.ownSeat(ctx, c, string(in.Seat))
	if err != nil {
		return none, err
	}
	note := store.Noted{What: store.Doing(seat), Text: inert.Line(strings.Join(strings.Fields(in.Doing), " "))}
	if length := utf8.RuneCountInString(note.Text); length > maxDoing {
		return none, refusal.RequestTooBig.New("the line has %d characters, and may have %d", length, maxDoing).
			WithHint("Shorten it, and send the rest as mail.")
	}
	if found := secrets.Scan([]byte(in.Doing)); len(found) > 0 {
		return none, refusal.SecretFound.New("the line has %s", secrets.Describe(found)).
			WithHint("Other seats can read it. Leave the credential out.")
	}
	if note.Text != "" {
		if err := o.knownSeats().Seat(seat).CheckActive(); err != nil {
			return none, err
		}
		note.At = o.now()
	}
	return none, o.store.PutNotes(ctx, note)
}
