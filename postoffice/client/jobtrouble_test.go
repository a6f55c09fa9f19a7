package client_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/keys"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/op"
)

func TestAMemberThatLostItsKeysTakesNoJobUntilItIsGivenTheKeyAgain(t *testing.T) {
	c, ctx := newCrew(t, "bob"), t.Context()
	c.add("alice", "first")
	testrig.Must(t, os.Remove(filepath.Join(c.options.Home, "keys", "bob.json")))
	must(c.as("").Revoke(ctx, "bob"))
	card := must(json.Marshal(must(c.as("").Keygen("bob", keys.File, false))))
	must(c.as("").ImportSeat(ctx, "bob", "", must(keys.ReadImport(bytes.NewReader(card)))))
	testrig.Equal(t, "with a share that it cannot open", c.take("bob"), "nothing")

	must(c.as("alice").ShareJobKeys(ctx))
	testrig.Equal(t, "with a new share", c.take("bob"), "first")
}

func TestAWorkerThatDoubtsTheAuthorsKeysLeavesTheJobOpen(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	var changed atomic.Bool
	options := rewriting(t, "/v1/leases", func(taken *op.Taken) {
		if changed.Load() {
			taken.Author.Sealing = append(taken.Author.Sealing, envelope.NewOpeningKey(envelope.NewSecret()).Public())
		}
	})
	alice, bob, ctx := connect(t, options, "alice"), connect(t, options, "bob"), t.Context()
	add := func() postoffice.Job {
		return must(alice.Team("").AddJob(ctx, client.NewJob{To: "bob", Text: []byte("work")}))
	}
	add()
	must(bob.TakeJob(ctx, 0, 0)) // this pins alice
	changed.Store(true)

	id := add().ID.Hex()
	_, err := bob.TakeJob(ctx, 0, 0)
	testrig.Refused(t, err, refusal.PeerKeysChanged)
	job := must(alice.Job(ctx, id))
	testrig.Equal(t, "state", job.State, postoffice.Open)
	testrig.Equal(t, "deaths", job.Deaths, 0)
}

func TestAResultWithFilesEndsTheJobOfARetiredAuthor(t *testing.T) {
	c, ctx := newCrew(t, "bob"), t.Context()
	c.add("alice", "work")
	taken := must(c.as("bob").TakeJob(ctx, 0, 0))
	must(c.as("").Place(ctx, "alice", roster.Placing{Retired: new(true)}))
	log := client.Attachment{Name: "build.log", Content: strings.NewReader("ok")}
	job := must(c.as("bob").FinishJob(ctx, taken.Held(), client.Result{Attachments: []client.Attachment{log}}))
	testrig.Equal(t, "state", job.State, postoffice.Done)
}

func TestAReplyToAllOfAJobGoesBetweenItsAuthorAndItsWorker(t *testing.T) {
	c, ctx := newCrew(t, "bob", "carol"), t.Context()
	job := c.add("alice", "work")
	c.take("bob")
	for from, to := range map[string]string{"alice": "bob", "bob": "alice"} {
		sent := must(c.as(from).Send(ctx, client.Letter{ReplyTo: job.ID.Hex(), ReplyAll: true, Payload: []byte("a word")}))
		testrig.Equal(t, "copies", len(sent), 1)
		testrig.Equal(t, "recipient", sent[0].To, to)
	}
}

func TestAWorkerThatLeftTheListIsToldWhyItCannotRereadItsJob(t *testing.T) {
	c := newCrew(t, "bob")
	job := c.add("alice", "work")
	c.take("bob")
	c.change(postoffice.ListChange{Remove: []string{"bob"}})
	_, err := c.as("bob").ReopenJob(t.Context(), job.ID.Hex())
	testrig.Refused(t, err, refusal.Forbidden)
}
