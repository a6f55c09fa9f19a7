//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/server"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
	"golang.org/x/sys/unix"
)

const (
	racerVariable = "SAIPOST_TEST_RACER"
	racingSeats   = 10
	briefTTL      = "0H"
	// rareEvery is a prime, so that the costly operations fall on all turns and all processes.
	rareEvery = 23
)

// racedKinds must each succeed at least once.
var racedKinds = []string{
	"send", "send under a key", "redeliver", "status", "scan", "wait", "scan unread", "wait for unread", "open", "keep", "dismiss",
	"sweep", "doc get", "doc put", "promote", "remember", "seat change", "backup", "check",
}

// errOvertaken is the answer that another process got there first.
var errOvertaken = errors.New("overtaken")

// racerOrders are what a racing process is told.
type racerOrders struct {
	Home         string
	Seed, Number uint64
	Turns        int
	EachKind     bool // in order, instead of taking turns at random
}

// racerLog is what it answers.
type racerLog struct {
	Steps   []step
	Sweeps  []step            // of every message that is brief
	Sends   map[string]step   // by the id that was acknowledged
	Entries map[string]string // acknowledged entries of the ledger, with what made each
	Tallies []tally
	Done    map[string]int // calls that did what they asked, by kind
	Unknown int
	Faults  []string
}

// The test binary is a racing process, and runs no test, if it is given orders.
func init() {
	orders := os.Getenv(racerVariable)
	if orders == "" {
		return
	}
	r := racer{ctx: context.Background(), racerLog: racerLog{Sends: map[string]step{}, Entries: map[string]string{}, Done: map[string]int{}}}
	if err := errors.Join(json.Unmarshal([]byte(orders), &r.racerOrders), r.race(), json.NewEncoder(os.Stdout).Encode(r.racerLog)); err != nil {
		panic(err)
	}
	os.Exit(0)
}

// tick is comparable between processes, and never steps back.
func tick() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		panic(err)
	}
	return now.Nano()
}

func racingSeat(n uint64) string { return fmt.Sprint("seat", n%racingSeats) }

func racingClient(home, seat string) (*client.Client, error) {
	return client.New(client.Options{Home: home, Seat: seat, State: home + "-state"})
}

type racer struct {
	racerOrders
	racerLog
	ctx          context.Context
	random       *rand.Rand
	seat         string
	me, operator *client.Client
	turn         int
}

func (r *racer) race() (err error) {
	r.seat, r.random = racingSeat(r.Number), rand.New(rand.NewPCG(r.Seed, r.Number))
	if r.me, err = racingClient(r.Home, r.seat); err != nil {
		return err
	}
	if r.operator, err = racingClient(r.Home, ""); err != nil {
		return err
	}
	common := []func(){r.send, r.sendOnce, r.redeliver, r.count, r.listUnread, r.wait, r.open, r.keep, r.dismiss, r.sweep, r.put}
	rare := []func(){r.promote, r.remember, r.changeSeat, r.backUp, r.check}
	r.send()
	if r.EachKind {
		for _, call := range slices.Concat(rare, common) {
			r.turn++
			call()
		}
		return nil
	}
	for r.turn = 1; r.turn < r.Turns; r.turn++ {
		if n := int(r.Number)*r.Turns + r.turn; n%rareEvery == 0 {
			rare[n/rareEvery%len(rare)]()
		} else {
			common[r.random.IntN(len(common))]()
		}
	}
	return nil
}

// try times a call. Only a queue that outlasts the client's patience may leave its outcome unknown.
func (r *racer) try(name string, call func() error) (s step, answered bool) {
	s.Call = tick()
	err := call()
	switch s.Return = tick(); {
	case err == nil:
		r.Done[name]++
	case !errors.Is(err, errOvertaken):
		s.Return = unanswered
		r.Unknown++
		if !errors.Is(err, refusal.OfficeBusy) {
			r.Faults = append(r.Faults, fmt.Sprint(name, ": ", err))
		}
	}
	return s, s.Return != unanswered
}

func (r *racer) note(s step, object string, v verb, n int64, saw string) {
	s.Object, s.Verb, s.N = object, v, n
	if s.Return != unanswered {
		s.Saw = saw
	}
	r.Steps = append(r.Steps, s)
}

func (r *racer) deliver(name string, send func() ([]postoffice.Delivery, error)) (s step, id string) {
	s, answered := r.try(name, func() error {
		sent, err := send()
		if err != nil {
			return err
		}
		id = sent[0].ID.Hex()
		return sent[0].Err()
	})
	if !answered {
		return s, ""
	}
	if _, repeat := r.Sends[id]; !repeat {
		r.Sends[id] = s
	}
	return s, id
}

// letter has its payload for a topic, which makes it one of a kind.
func (r *racer) letter() client.Letter {
	name := fmt.Sprintf("n%d-%d", r.Number, r.turn)
	return client.Letter{To: []string{racingSeat(r.random.Uint64())}, Topic: name, Payload: []byte(name), TTL: []envelope.TTL{"", briefTTL}[r.random.IntN(2)]}
}

func (r *racer) send() {
	r.deliver("send", func() ([]postoffice.Delivery, error) { return r.me.Send(r.ctx, r.letter()) })
}

// sendOnce uses a key that the seat's other processes use too.
func (r *racer) sendOnce() {
	key := fmt.Sprintf("%s-key%d", r.seat, r.turn/8)
	letter := client.Letter{To: []string{racingSeat(r.Number + 1)}, Topic: key, Payload: []byte(key), Key: key}
	if s, id := r.deliver("send under a key", func() ([]postoffice.Delivery, error) { return r.me.Send(r.ctx, letter) }); id != "" {
		r.note(s, key, claims, 0, id)
	}
}

func (r *racer) redeliver() {
	r.deliver("redeliver", func() ([]postoffice.Delivery, error) {
		sealed, err := r.me.Seal(r.ctx, r.letter())
		if err != nil {
			return nil, err
		}
		sent, err := r.me.Deliver(r.ctx, sealed[0].Bytes(), sealed[0].Bytes())
		if err == nil && sent[1].Status != postoffice.Duplicate {
			err = fmt.Errorf("a repeat was %s", sent[1].Status)
		}
		return sent, err
	})
}

func (r *racer) count() {
	var status postoffice.Status
	if s, answered := r.try("status", func() (err error) { status, err = r.me.Status(r.ctx); return err }); answered {
		line := status.Seats[0]
		r.note(s, r.seat, counts, line.Unread+line.Read+line.Expired, "")
		r.Tallies = append(r.Tallies, tally{"status", r.seat, line.Unread, s.Call, s.Return})
	}
}

func (r *racer) listUnread() {
	list := func(name string, ask func(postoffice.Query) (postoffice.Page, error)) {
		var page postoffice.Page
		if s, answered := r.try(name, func() (err error) { page, err = ask(postoffice.Query{Limit: postoffice.MaxRows}); return err }); answered {
			r.Tallies = append(r.Tallies, tally{name, r.seat, int64(len(page.Items)), s.Call, s.Return})
			for _, item := range page.Items {
				r.note(s, item.ID.Hex(), isSeen, 0, string(postoffice.Unread))
			}
		}
	}
	list("scan unread", func(q postoffice.Query) (postoffice.Page, error) { return r.me.Scan(r.ctx, q) })
	list("wait for unread", func(q postoffice.Query) (postoffice.Page, error) { return r.me.Wait(r.ctx, q, 50*time.Millisecond) })
}

// look returns one of the newest messages, which the seat's other processes will be after too.
func (r *racer) look(name string, list func(postoffice.Query) (postoffice.Page, error)) (item postoffice.Item, found bool) {
	var page postoffice.Page
	s, answered := r.try(name, func() (err error) {
		page, err = list(postoffice.Query{State: postoffice.AnyState, Limit: postoffice.MaxRows})
		return err
	})
	if !answered {
		return item, false
	}
	r.note(s, r.seat, counts, int64(len(page.Items)), "")
	newest := page.Items[max(0, len(page.Items)-3):]
	for _, item := range newest {
		r.note(s, item.ID.Hex(), isSeen, 0, string(item.State))
	}
	if len(newest) == 0 {
		return item, false
	}
	return newest[r.random.IntN(len(newest))], true
}

func (r *racer) wait() {
	r.look("wait", func(q postoffice.Query) (postoffice.Page, error) { return r.me.Wait(r.ctx, q, 50*time.Millisecond) })
}

// change does something to a message, which may have expired by then.
func (r *racer) change(name string, v verb, do func(postoffice.Item) (postoffice.State, error)) {
	item, found := r.look("scan", func(q postoffice.Query) (postoffice.Page, error) { return r.me.Scan(r.ctx, q) })
	if !found {
		return
	}
	var state postoffice.State
	s, _ := r.try(name, func() (err error) {
		if state, err = do(item); errors.Is(err, refusal.AlreadyExpired) {
			state, err = postoffice.Expired, errOvertaken
		}
		return err
	})
	r.note(s, item.ID.Hex(), v, 0, string(state))
}

// open is told of no state, as the message may expire between its reading and its marking.
func (r *racer) open() {
	r.change("open", isRead, func(item postoffice.Item) (postoffice.State, error) {
		return "", r.me.Open(r.ctx, item.ID.Hex(), func(opened client.Opened) error {
			if !strings.Contains(string(opened.Payload), item.Topic) {
				return fmt.Errorf("%s held %q", item.Topic, opened.Payload)
			}
			return nil
		})
	})
}

func (r *racer) dismiss() {
	r.change("dismiss", isRead, func(item postoffice.Item) (postoffice.State, error) {
		item, err := r.me.Dismiss(r.ctx, item.ID.Hex())
		return item.State, err
	})
}

func (r *racer) keep() {
	r.change("keep", isKept, func(item postoffice.Item) (postoffice.State, error) {
		item, err := r.me.Keep(r.ctx, item.ID.Hex(), time.Now().Add(48*time.Hour))
		return item.State, err
	})
}

func (r *racer) sweep() {
	s, _ := r.try("sweep", func() error {
		report, err := r.operator.Sweep(r.ctx, postoffice.Sweep{})
		if len(report.Problems) > 0 {
			return &report.Problems[0].Error
		}
		return err
	})
	r.Sweeps = append(r.Sweeps, s)
}

func (r *racer) put() {
	name, documents := fmt.Sprintf("plan%d.md", r.random.IntN(3)), r.me.Ledger("").Documents()
	var doc document.Document
	s, answered := r.try("doc get", func() (err error) {
		if doc, err = documents.Get(r.ctx, name, 0); errors.Is(err, refusal.UnknownDocument) {
			return nil
		}
		return err
	})
	if !answered {
		return
	}
	base := doc.Revision
	r.note(s, name, reads, base, "")
	s, _ = r.try("doc put", func() (err error) {
		doc, err = documents.Write(r.ctx, client.Edit{Name: name, Base: base, Patch: document.Patch{Op: document.Full, Content: r.letter().Topic}})
		if errors.Is(err, refusal.StaleWrite) {
			doc.State, err = document.Conflict, errOvertaken
		}
		return err
	})
	r.note(s, name, writes, base, string(doc.State))
}

func (r *racer) promote() {
	letter := r.letter()
	log := promotion.ExhibitOf([]byte("the log of " + letter.Topic))
	_, id := r.deliver("send", func() ([]postoffice.Delivery, error) {
		record, err := sailang.Build(sailang.Fields{Claim: "The build " + letter.Topic + " passed", Evidence: []envelope.Hash{log.Digest()}}.WithDefaults(r.seat, time.Now()))
		if err != nil {
			return nil, err
		}
		return r.me.Send(r.ctx, client.Letter{To: []string{r.seat}, Topic: letter.Topic, Payload: record.Bytes()})
	})
	if id == "" {
		return
	}
	s, answered := r.try("dismiss", func() error { _, err := r.me.Dismiss(r.ctx, id); return err })
	r.note(s, id, isRead, 0, "")
	if !answered {
		return
	}
	r.try("promote", func() error {
		promoted, err := r.me.Ledger("").Promote(r.ctx, id, client.Assertion{Reason: "it will be needed", Evidence: []promotion.Exhibit{log}}, false)
		if err == nil {
			r.Entries[promoted.Entry.Hex()] = "promote"
		}
		return err
	})
}

func (r *racer) remember() {
	r.try("remember", func() error {
		item, err := r.me.Ledger("").Remember(r.ctx, client.Memory{Text: "I was at " + r.letter().Topic})
		if err == nil {
			r.Entries[item.Entry.Hex()] = "remember"
		}
		return err
	})
}

func (r *racer) changeSeat() {
	r.try("seat change", func() error {
		name := r.letter().Topic
		if _, _, err := r.operator.AddSeat(r.ctx, name, "", ""); err != nil {
			return err
		}
		seat, err := r.operator.Place(r.ctx, name, roster.Placing{Retired: new(true)})
		if err == nil && seat.RetiredAt.IsZero() {
			err = errors.New("it was not retired")
		}
		return err
	})
}

func (r *racer) backUp() {
	r.try("backup", func() error {
		path := filepath.Join(filepath.Dir(r.Home), r.letter().Topic)
		if _, err := server.Backup(r.ctx, r.Home, path+".backup", nil); err != nil {
			return err
		}
		_, err := server.Restore(r.ctx, path, path+".backup", postoffice.RestoreOptions{Keys: filepath.Join(r.Home, "keys")})
		return errors.Join(err, os.RemoveAll(path), os.Remove(path+".backup"))
	})
}

func (r *racer) check() {
	r.try("check", func() error {
		report, err := r.operator.Check(r.ctx, false)
		if err == nil && (!report.OK || report.Rebuilt) {
			err = fmt.Errorf("%+v", report)
		}
		return err
	})
}
