package team

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/file"
)

// shop is a project in an empty store, with a clock that the test moves.
type shop struct {
	Rules
	t   *testing.T
	now time.Time
	in  postoffice.Conversation
}

func newShop(t *testing.T) *shop {
	dir := t.TempDir()
	testrig.Must(t, file.Create(disk.OS{}, dir))
	s, err := file.Open(disk.OS{}, dir, slog.New(slog.DiscardHandler), file.Spares{})
	testrig.Must(t, err)
	t.Cleanup(func() { testrig.Must(t, s.Close()) })
	return &shop{Rules: Over(s), t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (s *shop) as(seat string) Call { return Call{Seat: seat, Now: s.now} }

func (s *shop) paths(patterns ...string) Paths {
	var typed []postoffice.Path
	for _, pattern := range patterns {
		typed = append(typed, postoffice.Path{Project: "shop", Pattern: pattern})
	}
	paths, err := ParsePaths(s.in, typed)
	testrig.Must(s.t, err)
	return paths
}

func (s *shop) reserve(seat string, patterns ...string) error {
	_, err := s.Reserve(s.t.Context(), s.as(seat), s.paths(patterns...), 0, ForJobs{})
	return err
}

// stored lists the rows, void ones too.
func (s *shop) stored() string {
	var rows []reservation
	testrig.Must(s.t, s.view(s.t.Context(), func(r *reader) error {
		rows = all[reservation](r, every("reservation/"))
		return nil
	}))
	var words []string
	for _, held := range show(s.as(""), s.in, rows) {
		words = append(words, held.Seat+":"+held.Pattern)
	}
	return strings.Join(words, " ")
}

// takeJob gives w a new job, for a minute. Its author has no key, and so is sent no mail.
func (s *shop) takeJob() envelope.Prefix {
	j := job{Queue: seatQueue("w")}
	j.ID, j.From, j.To, j.State = envelope.HashOf([]byte(rand.Text())), "lead", "w", postoffice.Open
	testrig.Must(s.t, s.update(s.t.Context(), store.Scope{Team: store.TeamWork}, func(rows writer) error {
		j.Number = rows.next("jobs")
		rows.put(j)
		return nil
	}))
	_, err := s.Take(s.t.Context(), s.as("w"), rand.Text(), time.Minute)
	testrig.Must(s.t, err)
	return j.ID.Prefix()
}

func (s *shop) finish(id envelope.Prefix, state postoffice.JobState) error {
	_, err := s.Finish(s.t.Context(), s.as("w"), id, 1, state, nil)
	return err
}

func TestReservationsEndWithTheirJob(t *testing.T) {
	for name, end := range map[string]func(*shop, envelope.Prefix) error{
		"done":   func(s *shop, id envelope.Prefix) error { return s.finish(id, postoffice.Done) },
		"failed": func(s *shop, id envelope.Prefix) error { return s.finish(id, postoffice.Failed) },
		"cancelled": func(s *shop, id envelope.Prefix) error {
			_, err := s.Cancel(s.t.Context(), s.as("lead"), id)
			return err
		},
		"run out": func(s *shop, _ envelope.Prefix) error {
			s.now = s.now.Add(time.Minute)
			return s.FreeJobs(s.t.Context(), s.as(""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			testrig.Must(t, s.reserve("w", "before"))
			id := s.takeJob()
			testrig.Must(t, s.reserve("w", "before", "during"))
			testrig.Must(t, s.reserve("v", "other"))
			testrig.Must(t, end(s, id))
			testrig.Equal(t, "rows", s.stored(), "w:before v:other")
		})
	}
}

func TestAReservationOutlastsAllButTheLastOfItsJobs(t *testing.T) {
	s := newShop(t)
	one, two := s.takeJob(), s.takeJob()
	testrig.Must(t, s.reserve("w", "both"))
	_, err := s.Reserve(t.Context(), s.as("w"), s.paths("one"), 0, ForJobs{Named: []envelope.Prefix{one}})
	testrig.Must(t, err)
	_, err = s.Reserve(t.Context(), s.as("w"), s.paths("neither"), 0, ForJobs{None: true})
	testrig.Must(t, err)
	testrig.Must(t, s.finish(one, postoffice.Done))
	testrig.Equal(t, "after the first", s.stored(), "w:both w:neither")
	testrig.Must(t, s.finish(two, postoffice.Done))
	testrig.Equal(t, "after the second", s.stored(), "w:neither")
}

func TestReservationsRunOutAndTheirRowsGo(t *testing.T) {
	s := newShop(t)
	testrig.Must(t, s.reserve("w", "a", "b"))
	s.now = s.now.Add(time.Hour - time.Millisecond)
	testrig.Refused(t, s.reserve("v", "a", "c"), refusal.Reserved)
	testrig.Must(t, s.reserve("w", "b"))
	s.now = s.now.Add(time.Millisecond)
	testrig.Must(t, s.reserve("v", "a"))
	testrig.Equal(t, "after a request", s.stored(), "v:a w:b")
	testrig.Must(t, s.SweepReservations(t.Context(), s.now.Add(time.Hour-time.Millisecond)))
	testrig.Equal(t, "after a sweep", s.stored(), "v:a")
}

func TestAConversationEndsOnlyItsOwnReservations(t *testing.T) {
	s := newShop(t)
	for pattern, in := range map[string]postoffice.Conversation{
		"{seat,twice}": {}, "{shell,twice}": {Session: "1"}, "tool": {Session: "1", Server: "a"}, "other": {Session: "2"},
	} {
		s.in = in
		testrig.Must(t, s.reserve("w", pattern))
	}
	s.in = postoffice.Conversation{Session: "1"}
	testrig.Must(t, s.reserve("v", "namesake"))
	testrig.Refused(t, s.reserve("w", "other"), refusal.Reserved)
	end := func(in postoffice.Conversation) string {
		_, err := s.EndConversation(t.Context(), s.as("w"), in)
		testrig.Must(t, err)
		return s.stored()
	}
	const others = "v:namesake w:other w:seat "
	testrig.Equal(t, "no name", end(postoffice.Conversation{}), others+"w:shell w:tool w:twice w:twice")
	testrig.Equal(t, "the server", end(postoffice.Conversation{Server: "a"}), others+"w:shell w:twice w:twice")
	testrig.Equal(t, "the session", end(postoffice.Conversation{Session: "1"}), others+"w:twice")
}

func TestOfSeatsThatRaceOneGetsAllAndTheRestNothing(t *testing.T) {
	s := newShop(t)
	var seats sync.WaitGroup
	for i := range 16 {
		seats.Go(func() {
			err := s.reserve(fmt.Sprint("w", i), fmt.Sprint("own", i), fmt.Sprintf("src/*%d*", i))
			if err != nil && !errors.Is(err, refusal.Reserved) {
				t.Error(err)
			}
		})
	}
	seats.Wait()
	testrig.Equal(t, "rows in "+s.stored(), len(strings.Fields(s.stored())), 2)
}

func TestReservationsHaveLimits(t *testing.T) {
	s := newShop(t)
	numbered := func(format string, count int) (patterns []string) {
		for i := range count {
			patterns = append(patterns, fmt.Sprintf(format, i))
		}
		return patterns
	}
	for _, folder := range []string{"a", "b", "b"} {
		testrig.Must(t, s.reserve("w", numbered(folder+"/%d", maxOfSeat/2)...))
	}
	testrig.Refused(t, s.reserve("w", "c"), refusal.QuotaExceeded)

	costly := "c/" + strings.Repeat("*a", 400) + "%d"
	testrig.Must(t, s.reserve("v", numbered(costly+"x", 10)...))
	testrig.Refused(t, s.reserve("u", numbered(costly+"y", 10)...), refusal.RequestTooBig)

	many := postoffice.Path{Project: "shop", Pattern: strings.Repeat("{a,b}", 8)}
	_, err := ParsePaths(s.in, []postoffice.Path{many, many, many, many})
	testrig.Refused(t, err, refusal.RequestTooBig)
}
