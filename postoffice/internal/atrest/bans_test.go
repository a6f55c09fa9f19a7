package atrest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
)

// banned is the sample with one ban of every kind, past what its indexes cover.
type banned struct {
	*sample
	starts map[string]int // where in each journal the bans begin
	bans   facts
}

var journals = []string{"mail/index.jsonl", "ledger/log.jsonl"}

func newBanned(t *testing.T) banned {
	b := banned{sample: newSample(t), starts: map[string]int{}}
	o := &office{T: t, sample: b.sample, dir: b.dir, clients: map[string]*client.Client{}}
	for _, file := range journals {
		b.starts[file] = len(testrig.Read(t, o.path(file)))
	}
	o.banSeats()
	o.banEntries()
	o.done(o.as("bob").Keep(t.Context(), o.send(client.Letter{TTL: "0H", Payload: []byte("saved")}), time.Now().Add(time.Hour)))
	o.send(client.Letter{TTL: "0H", Payload: []byte("swept")})
	o.sweep()
	b.bans = o.observeBans()
	testrig.Equal(t, "a revoked seat's scan", b.bans["carol's scan"] != "", true)
	o.send(client.Letter{Topic: "routine", Payload: []byte("past the mirror")})
	return b
}

func (o *office) banSeats() {
	ctx, operator := o.Context(), o.as("")
	o.addSeat("dave")
	_, _, err := operator.AddSeat(ctx, "erin", roster.Approver, "")
	testrig.Must(o, err)
	for _, change := range []roster.Placing{{Admit: "secret"}, {Expel: "secret"}, {Group: new("east")}, {Retired: new(true)}} {
		o.done(operator.Place(ctx, "dave", change))
	}
	o.done(operator.Rotate(ctx, "alice"))
	o.done(operator.Revoke(ctx, "carol"))
	delete(o.clients, "alice") // which has the old keys
}

func (o *office) banEntries() {
	ctx, bob, erin := o.Context(), o.as("bob").Ledger(""), o.as("erin").Ledger("")
	remember := func(text string) string {
		item, err := bob.Remember(ctx, client.Memory{Text: text})
		testrig.Must(o, err)
		return item.ID
	}
	o.done(bob.Withdraw(ctx, remember("green, but withdrawn"), "wrong"))
	o.done(erin.Mark(ctx, remember("green, but held"), promotion.Hold, "", "doubtful"))
	o.done(bob.Erase(ctx, remember("green, but erased"), "private"))
	o.done(o.as("").Ledger("").Documents().Rule(ctx, "plan.md", func(r *document.Rule) { r.Protected = true }))
	patch := document.Patch{Op: document.Full, Content: "green, but rejected"}
	change, err := bob.Documents().Write(ctx, client.Edit{Name: "plan.md", Base: 2, Reason: "replanning", Patch: patch})
	testrig.Must(o, err)
	o.done(erin.Documents().Reject(ctx, change.Entry.Hex(), "no"))
}

// observeBans reads all that the bans have changed.
func (o *office) observeBans() facts {
	ctx, f, operator := o.Context(), facts{}, o.as("")
	seats, err := operator.Seats(ctx)
	f["seats"] = fmt.Sprint(seats, err)
	if _, err := o.as("carol").Scan(ctx, postoffice.Query{}); err != nil {
		f["carol's scan"] = string(refusal.From(err).Code)
	}
	page, err := o.as("bob").Scan(ctx, postoffice.Query{State: postoffice.AnyState})
	testrig.Must(o, err)
	for _, item := range page.Items {
		if item.State == postoffice.Expired || !item.KeptUntil.IsZero() {
			f["mail "+item.ID.String()] = fmt.Sprint(item.State, item.KeptUntil)
		}
	}
	log, err := o.as("bob").Ledger("").Log(ctx, 0, 100)
	testrig.Must(o, err)
	for _, item := range log.Items {
		f["entry "+item.ID.String()] = fmt.Sprint(item.Type, item.Erased)
	}
	recalled, err := o.as("bob").Ledger("").Recall(ctx, recall.Query{Text: "green"})
	testrig.Must(o, err)
	for _, item := range recalled.Items {
		f["recalled "+item.ID] = item.Text
		testrig.Equal(o, "what is banned is recalled", strings.Contains(item.Text, "green, but"), false)
	}
	return f
}

func (b banned) mustHold(o *office, when string) {
	o.Helper()
	now := o.observeBans()
	for _, name := range now.changed(b.bans) {
		o.Fatalf("%s, %s was %q, and is %q", when, name, b.bans[name], now[name])
	}
}

// mustHoldThroughout follows a damaged office through a repair, a sweep, a backup and a restore.
func (b banned) mustHoldThroughout(o *office) {
	b.mustHold(o, "before the repair")
	o.done(o.as("").Repair(o.Context()))
	o.mustShowDamage(false)
	o.sweep()
	b.mustHold(o, "after the repair")

	restored := &office{T: o.T, sample: b.sample, dir: o.TempDir(), clients: map[string]*client.Client{}}
	archive := filepath.Join(restored.dir, "backup.tar")
	o.done(server.Backup(o.Context(), o.path(""), archive, nil))
	o.done(server.Restore(o.Context(), restored.path(""), archive, postoffice.RestoreOptions{Keys: o.path("keys")}))
	for _, file := range journals {
		mirror := testrig.Read(o, restored.path(strings.TrimSuffix(file, "jsonl")+"mirror"))
		testrig.Equal(o, file+" is mirrored again", bytes.Equal(mirror, testrig.Read(o, restored.path(file))), true)
	}
	b.mustHold(restored, "after the restore")
}

// places are the ways in which one place can be damaged, around the line from start to end. Nil deletes the file.
var places = []func(data []byte, start, end int) (name string, damaged []byte){
	func(data []byte, start, _ int) (string, []byte) {
		clear(data[start+20 : start+60])
		return "40 zeros", data
	},
	func(data []byte, start, end int) (string, []byte) {
		return "a deleted line", slices.Delete(data, start, end)
	},
	func(data []byte, start, _ int) (string, []byte) {
		clear(data[start&^4095 : min(len(data), (start|4095)+1)])
		return "a zeroed block", data
	},
	func(data []byte, start, _ int) (string, []byte) { return "a cut tail", data[:start] },
	func([]byte, int, int) (string, []byte) { return "a lost file", nil },
}

func TestNoOneDamagedPlaceLiftsABan(t *testing.T) {
	b, turn, trials := newBanned(t), int(testrig.Seed(t)%1000), 0
	for _, file := range journals {
		data, start := testrig.Read(t, filepath.Join(b.dir, "office", file)), b.starts[file]
		for line := range bytes.Lines(data[start:]) {
			for _, place := range places {
				if turn++; turn%testrig.Scale(23, 1) != 0 {
					continue
				}
				name, damaged := place(bytes.Clone(data), start, start+len(line))
				trials++
				indexed, daemon, upgraded := trials%2 == 0, trials%3 == 0, trials%7 < 3
				about := fmt.Sprintf("%s/%s at %d/indexed=%t,daemon=%t,upgraded=%t", file, name, start, indexed, daemon, upgraded)
				t.Run(about, func(t *testing.T) {
					x := trial{office: b.copy(t), file: file, after: damaged, indexed: indexed}
					if upgraded { // a command that has nothing to do with the ledger must do
						x.loseMirrors()
						x.done(x.as("").Seats(x.Context()))
					}
					if x.lay(); daemon {
						x.serve()
					}
					b.mustHoldThroughout(x.office)
				})
			}
			start += len(line)
		}
	}
	t.Logf("%d trials", trials)
}

func TestSeatsAreRefusedWhileABanMayBeLost(t *testing.T) {
	b := newBanned(t)
	for file, ban := range map[string]string{"mail/index.jsonl": `"revoke"`, "ledger/log.jsonl": `"hold"`} {
		x := trial{office: b.copy(t)}
		testrig.Must(t, os.RemoveAll(x.path("derived")))
		x.loseMirrors()
		x.deleteLine(file, ban)
		_, err := x.as("bob").Ledger("").Recall(x.Context(), recall.Query{Text: "green"})
		testrig.Refused(t, err, refusal.JournalDamaged)
		_, err = x.as("bob").Scan(x.Context(), postoffice.Query{})
		testrig.Equal(t, "mail is read", err == nil, file == "ledger/log.jsonl")
		x.done(x.as("").Ledger("").Log(x.Context(), 0, 1))
		x.mustShowDamage(true)
	}
}
