package client_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// crew is an office in which alice adds jobs for the list @crew.
type crew struct {
	t       *testing.T
	options client.Options
}

func newCrew(t *testing.T, members ...string) crew {
	c := crew{t, newOffice(t)}
	for _, seat := range []string{"carol", "dave"} {
		_, _, err := c.as("").AddSeat(t.Context(), seat, "", "")
		testrig.Must(t, err)
	}
	c.change(postoffice.ListChange{Add: members})
	return c
}

func (c crew) as(seat string) *client.Client { return connect(c.t, c.options, seat) }

func (c crew) change(change postoffice.ListChange) {
	_, err := c.as("").Team("").ChangeList(c.t.Context(), "crew", change)
	testrig.Must(c.t, err)
}

func (c crew) add(by, text string) postoffice.Job {
	job, err := c.as(by).Team("").AddJob(c.t.Context(), client.NewJob{To: "@crew", Text: []byte(text)})
	testrig.Must(c.t, err)
	return job
}

// take returns the text of the job that a seat is given.
func (c crew) take(seat string) string {
	taken, err := c.as(seat).TakeJob(c.t.Context(), 0, 0)
	testrig.Must(c.t, err)
	if taken == nil {
		return "nothing"
	}
	return string(taken.Payload)
}

type trusting map[string]envelope.PublicKeys

func (t trusting) Keys(seat string) envelope.PublicKeys { return t[seat] }

// canOpen reports whether any share that a seat was ever given, or its own key, is the one that a job is sealed to.
// It reads the journal, as somebody would who has a copy of the office's folder.
func (c crew) canOpen(seat string, job postoffice.Job) bool {
	item, err := c.as("").Trace(c.t.Context(), job.ID.Hex())
	testrig.Must(c.t, err)
	id, err := keys.In(disk.OS{}, filepath.Join(c.options.Home, "keys")).Seat(seat)
	testrig.Must(c.t, err)
	seats, err := c.as("").Seats(c.t.Context())
	testrig.Must(c.t, err)
	directory := trusting{}
	for _, s := range seats {
		directory[s.Name] = s.PublicKeys
	}
	for line := range bytes.Lines(testrig.Read(c.t, filepath.Join(c.options.Home, "mail", "index.jsonl"))) {
		var event struct {
			Work struct{ Value struct{ Container []byte } }
		}
		testrig.Must(c.t, json.Unmarshal(line, &event))
		parsed, err := envelope.Parse(event.Work.Value.Container)
		if err != nil || parsed.Header().To != seat {
			continue
		}
		verified, err := parsed.Verify(directory)
		testrig.Must(c.t, err)
		share, err := verified.Open(directory, id.Opening()...)
		testrig.Must(c.t, err)
		if envelope.NewOpeningKey(envelope.Secret(share.Payload())).Public().ID() == item.ToKey {
			return true
		}
	}
	return false
}

func TestOnlyMembersAndTheAuthorHaveTheKeyOfAJob(t *testing.T) {
	c := newCrew(t, "bob")
	before := c.add("alice", "before")
	c.change(postoffice.ListChange{Add: []string{"carol"}})
	during := c.add("alice", "during")
	c.change(postoffice.ListChange{Remove: []string{"carol"}})
	c.add("carol", "by the one that left")
	after := c.add("alice", "after, for the same members as before")

	opens := func(seat string) string {
		return fmt.Sprint(c.canOpen(seat, before), c.canOpen(seat, during), c.canOpen(seat, after))
	}
	testrig.Equal(t, "a member opens", opens("bob"), "true true true")
	testrig.Equal(t, "one that came and went opens", opens("carol"), "true true false")
	testrig.Equal(t, "an outsider opens", opens("dave"), "false false false")
	testrig.Equal(t, "one that has left takes", c.take("carol"), "nothing")
}

func TestALateMemberIsGivenTheKeyByWhoeverHoldsIt(t *testing.T) {
	c := newCrew(t, "bob")
	c.add("alice", "first")
	c.add("alice", "second")

	// The operator's machine has neither holder's keys.
	away := t.TempDir()
	move := func(from, to string) {
		for _, name := range []string{"alice.json", "bob.json"} {
			testrig.Must(t, os.Rename(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	move(filepath.Join(c.options.Home, "keys"), away)
	c.change(postoffice.ListChange{Add: []string{"carol"}})
	awaited, err := c.as("carol").ShareJobKeys(t.Context())
	testrig.Must(t, err)
	testrig.Equal(t, "awaited", fmt.Sprint(awaited), "[{crew [carol]}]")
	testrig.Equal(t, "without the key", c.take("carol"), "nothing")

	move(away, filepath.Join(c.options.Home, "keys"))
	testrig.Equal(t, "a holder's take", c.take("bob"), "first")
	testrig.Equal(t, "with the key", c.take("carol"), "second")
}

func TestAMemberWhoseKeyWasRevokedTakesJobsWithItsNewOne(t *testing.T) {
	c := newCrew(t, "bob")
	old := c.add("alice", "old")
	_, err := c.as("").Revoke(t.Context(), "bob")
	testrig.Must(t, err)
	_, err = c.as("").Rotate(t.Context(), "bob")
	testrig.Must(t, err)
	later := c.add("alice", "later")

	keyOf := func(job postoffice.Job) envelope.Hash {
		item, err := c.as("").Trace(t.Context(), job.ID.Hex())
		testrig.Must(t, err)
		return item.ToKey
	}
	testrig.Equal(t, "the thief's share opens the later job", keyOf(later) == keyOf(old), false)
	testrig.Equal(t, "taken", c.take("bob")+" "+c.take("bob"), "old later")
}

func TestARetiredSeatHoldsNoJobUp(t *testing.T) {
	c := newCrew(t, "bob", "carol")
	retire := func(seat string) {
		_, err := c.as("").Place(t.Context(), seat, roster.Placing{Retired: new(true)})
		testrig.Must(t, err)
	}
	retire("carol")
	c.add("alice", "work")
	taken, err := c.as("bob").TakeJob(t.Context(), 0, 0)
	testrig.Must(t, err)
	retire("alice")
	job, err := c.as("bob").FinishJob(t.Context(), taken.Held(), client.Result{Text: []byte("done")})
	testrig.Must(t, err)
	testrig.Equal(t, "state", job.State, postoffice.Done)
	testrig.Equal(t, "result", job.Result, envelope.Hash{})
}

func TestProjectsHaveListsOfTheirOwn(t *testing.T) {
	c := newCrew(t, "bob")
	for seat, project := range map[string]string{"shopper": "shop", "blogger": "blog", "guest": "wiki"} {
		_, _, err := c.as("").Ledger(project).AddSeat(t.Context(), seat, "", "")
		testrig.Must(t, err)
	}
	for _, seat := range []string{"shopper", "blogger"} {
		_, err := c.as(seat).Team("").ChangeList(t.Context(), "reviewers", postoffice.ListChange{Add: []string{seat}})
		testrig.Must(t, err)
	}
	for name, want := range map[string]string{"reviewers": "[shopper]", "all": "[shopper]", "crew": "[bob]"} {
		list, err := c.as("shopper").Team("").List(t.Context(), name)
		testrig.Must(t, err)
		testrig.Equal(t, "@"+name, fmt.Sprint(list.Members), want)
	}
	_, err := c.as("guest").Team("").List(t.Context(), "reviewers")
	testrig.Refused(t, err, refusal.UnknownList)
	_, err = c.as("guest").Team("shop").List(t.Context(), "reviewers")
	testrig.Refused(t, err, refusal.NotAMember)
}
