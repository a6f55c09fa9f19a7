package faults

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/saimail"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/recall"
)

// act is one thing that a user does, and can do again if it was not acknowledged.
type act struct {
	name string
	do   func(*site) error
	// effects are what it changes. Until it is acknowledged, each is whole or absent.
	effects []facts
	// erases is the mail, by topic, whose bytes are in no file once it is acknowledged.
	erases []string
}

// step is acts that run at the same time.
type step []*act

// atOnce is a TTL under which mail is due as soon as it arrives.
const atOnce envelope.TTL = "0H"

const (
	regretted = "regretted"
	// regrettedWords are erased from the ledger with the mail that brought them.
	regrettedWords = "the vault opens at half past nine"
	garbage        = "this is not an envelope"
)

// workload is the steps, and the mail that they have sealed. It serves one office, and the images of that.
type workload struct {
	steps   []step
	scratch string
	sealed  sync.Map // topic -> envelope.Parsed
	entries sync.Map // topic -> the id of its promotion
	backups sync.Map // digest -> error of its restore
}

func (w *workload) mail(topic string) envelope.Parsed {
	sealed, _ := w.sealed.Load(topic)
	parsed, _ := sealed.(envelope.Parsed)
	return parsed
}

// seal seals each topic's mail once, so that a retry delivers the same envelope.
func (w *workload) seal(s *site, topic string, ttl envelope.TTL, payload []byte) error {
	if _, done := w.sealed.Load(topic); done {
		return nil
	}
	return s.as("alice", func(c *client.Client) error {
		sealed, err := c.Seal(s.ctx, client.Letter{To: []string{"bob"}, Topic: topic, TTL: ttl, Payload: payload})
		if err == nil {
			w.sealed.Store(topic, sealed[0])
		}
		return err
	})
}

func filler(size int) []byte { return bytes.Repeat([]byte("x"), size) }

func claim(words string) []byte {
	record, err := sailang.Build(sailang.Fields{Claim: words, Evidence: []envelope.Hash{envelope.HashOf([]byte(words))}}.WithDefaults("alice", time.Now()))
	if err != nil {
		panic(err)
	}
	return record.Bytes()
}

func delivered(deliveries []postoffice.Delivery, err error) error {
	if err != nil {
		return err
	}
	return deliveries[0].Err()
}

func errorOf[T any](_ T, err error) error { return err }

func by(seat, name string, effect facts, do func(*site, *client.Client) error) *act {
	return &act{name: name, effects: []facts{effect}, do: func(s *site) error {
		return s.as(seat, func(c *client.Client) error { return do(s, c) })
	}}
}

func initOffice() *act {
	return by("", "init", facts{"office": "founded"}, func(s *site, c *client.Client) error { return errorOf(c.Init(s.ctx)) })
}

func addSeat(name string) *act {
	return by("", "seat add "+name, facts{"seat " + name: "has its keys"}, func(s *site, c *client.Client) error {
		_, _, err := c.AddSeat(s.ctx, name, "", "")
		return err
	})
}

func (w *workload) deliver(topic string, ttl envelope.TTL, payload []byte) *act {
	return by("", "deliver "+topic, facts{"mail " + topic: "UNREAD"}, func(s *site, c *client.Client) error {
		if err := w.seal(s, topic, ttl, payload); err != nil {
			return err
		}
		return delivered(c.Deliver(s.ctx, w.mail(topic).Bytes()))
	})
}

func send(topic string) *act {
	return by("alice", "send "+topic, facts{"mail " + topic: "UNREAD"}, func(s *site, c *client.Client) error {
		return delivered(c.Send(s.ctx, client.Letter{To: []string{"bob"}, Topic: topic, Key: topic, Payload: filler(100)}))
	})
}

func quarantine() *act {
	return by("", "deliver garbage", facts{"held " + garbage: "yes"}, func(s *site, c *client.Client) error {
		deliveries, err := c.Deliver(s.ctx, []byte(garbage))
		if err == nil && deliveries[0].Status != postoffice.Quarantined {
			// The answer names the fault of the bytes, and its status alone says that they were not kept.
			return refusal.StorageFailed.New("the bytes were %s", deliveries[0].Status)
		}
		return err
	})
}

func (w *workload) open(topic string, payload []byte) *act {
	return by("bob", "open "+topic, facts{"mail " + topic: "READ"}, func(s *site, c *client.Client) error {
		return c.Open(s.ctx, w.mail(topic).ID().Hex(), func(opened client.Opened) error {
			if !bytes.Equal(opened.Payload, payload) {
				return refusal.BundleInvalid.New("%s has another payload", topic)
			}
			return nil
		})
	})
}

func (w *workload) keep(topic string) *act {
	until := time.Now().Add(48 * time.Hour)
	return by("bob", "keep "+topic, facts{"kept " + topic: "yes"}, func(s *site, c *client.Client) error {
		return errorOf(c.Keep(s.ctx, w.mail(topic).ID().Hex(), until))
	})
}

func sweep(due ...string) *act {
	expired := facts{}
	for _, topic := range due {
		expired["mail "+topic] = "EXPIRED"
	}
	a := by("", "sweep "+strings.Join(due, ","), expired, func(s *site, c *client.Client) error {
		report, err := c.Sweep(s.ctx, postoffice.Sweep{})
		for _, problem := range report.Problems {
			err = errors.Join(err, &problem.Error)
		}
		return err
	})
	a.erases = due
	return a
}

func (w *workload) promote(topic, nth string) *act {
	return by("bob", "promote "+topic, facts{"claim " + nth: "stands", "evidence " + nth: "stands", "link " + nth: "stands"}, func(s *site, c *client.Client) error {
		promoted, err := c.Ledger("").Promote(s.ctx, w.mail(topic).ID().Hex(), client.Assertion{Reason: topic}, false)
		if err == nil {
			w.entries.LoadOrStore(topic, promoted.Entry.Hex())
		}
		return err
	})
}

func (w *workload) erase(topic, nth string) *act {
	effect := facts{"claim " + nth: "erased", "erase 1": "stands", "mail " + topic: "EXPIRED"}
	a := by("bob", "erase "+topic, effect, func(s *site, c *client.Client) error {
		id, _ := w.entries.Load(topic)
		return errorOf(c.Ledger("").Erase(s.ctx, id.(string), topic))
	})
	a.erases = []string{topic}
	return a
}

func writeDocument(base int64, text string) *act {
	reason := fmt.Sprint("revision ", base+1)
	return by("alice", "write "+reason, facts{fmt.Sprint("document ", base+1): "stands", "text": text}, func(s *site, c *client.Client) error {
		return errorOf(c.Ledger("").Documents().Write(s.ctx, client.Edit{Name: "plan.md", Base: base, Reason: reason, Patch: document.Patch{Op: document.Full, Content: text}}))
	})
}

func importMemories(texts ...string) *act {
	effect, memories := facts{}, []recall.Foreign{}
	for i, text := range texts {
		effect[fmt.Sprint("memory ", i+1)] = "stands"
		memories = append(memories, recall.Foreign{Origin: envelope.HashOf([]byte(text)), Text: text, Class: recall.Episodic})
	}
	return by("", "import memories", effect, func(s *site, c *client.Client) error { return errorOf(c.Ledger("").ImportMemories(s.ctx, memories)) })
}

// importSaimail takes in two messages, which come together or not at all, and then refused bytes.
func (w *workload) importSaimail() *act {
	const held = "refused elsewhere"
	dir := filepath.Join(w.scratch, "saimail")
	a := by("", "import saimail", facts{"mail moved": "UNREAD", "mail moved-read": "READ"}, func(s *site, c *client.Client) error {
		if _, err := os.Stat(dir); err != nil {
			out, err := saimail.NewWriter(dir)
			if err := cmp.Or(err, w.seal(s, "moved", "", filler(300)), w.seal(s, "moved-read", "", filler(300))); err != nil {
				return err
			}
			for _, topic := range []string{"moved", "moved-read"} {
				m := w.mail(topic)
				out.Message(mail.Moved{ID: m.ID(), Header: m.Header(), ReceivedAt: time.Now().UTC().Truncate(time.Second), Read: topic == "moved-read", Container: m.Bytes()})
			}
			out.Held(mail.MovedHeld{Code: refusal.BundleInvalid, Bytes: []byte(held)})
			if err := out.Publish(nil); err != nil {
				return err
			}
		}
		return errorOf(c.ImportSaimail(s.ctx, dir))
	})
	a.effects = append(a.effects, facts{"held " + held: "yes"})
	return a
}

func takeBackup() *act {
	return &act{name: "backup", effects: []facts{{"backup": "restores"}}, do: func(s *site) error {
		err := s.backUp()
		if errors.Is(err, refusal.BackupExists) { // an attempt that was cut short got this far
			if err = s.Remove(s.path(backupFile)); err == nil {
				err = s.backUp()
			}
		}
		return err
	}}
}

// newWorkload makes the first sweep erase in place, and the second compact.
func newWorkload(scratch string) (w *workload, err error) {
	w = &workload{}
	w.scratch, err = os.MkdirTemp(scratch, "")
	sound, regret := claim("the build is green"), claim(regrettedWords)
	w.steps = []step{
		{initOffice()},
		{addSeat("alice")},
		{addSeat("bob")},
		{w.deliver("first", "", filler(1500))},
		{w.deliver("brief", atOnce, filler(1200))},
		{w.deliver("saved", atOnce, filler(600))},
		{w.keep("saved")},
		{w.open("first", filler(1500))},
		{w.deliver("sound", "", sound)},
		{w.deliver(regretted, "", regret)},
		{w.open("sound", sound), w.open(regretted, regret), send("keyed-1"), send("keyed-2"), send("keyed-3")},
		{sweep("brief")},
		{w.promote("sound", "1")},
		{quarantine()},
		{writeDocument(0, "Ship on Monday.\n")},
		{w.promote(regretted, "2")},
		{addSeat("carol")},
		{w.erase(regretted, "2")},
		{w.importSaimail()},
		{importMemories("the cache is warm", "the queue is long")},
	}
	w.steps = slices.Concat(w.steps, teamwork(), []step{
		{takeBackup()},
		{cancelJob("ship", "bob", 1), releasePath("alice", "docs/")},
		{w.deliver("bulky", atOnce, filler(24_000))},
		{sweep("bulky")},
		{writeDocument(1, "Ship on Friday.\n"), send("keyed-4")},
	})
	return w, err
}
