package file

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

func open(t *testing.T, fsys disk.FS, dir string) store.Store {
	testrig.Must(t, Create(fsys, dir))
	s, err := Open(fsys, dir, slog.New(slog.DiscardHandler), Spares{})
	testrig.Must(t, err)
	return s
}

func TestConformance(t *testing.T) {
	for name, loseIndex := range map[string]bool{"with its index": false, "rebuilt at each opening": true} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) func() store.Store {
				dir := t.TempDir()
				return func() store.Store {
					if loseIndex {
						testrig.Must(t, os.RemoveAll(filepath.Join(dir, "derived")))
					}
					return open(t, disk.OS{}, dir)
				}
			})
		})
	}
}

var now = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// filled returns a store with one message for each sender's TTL.
func filled(t *testing.T, fsys disk.FS, ttls ...envelope.TTL) (s store.Store, dir string, sent []envelope.Verified) {
	dir = t.TempDir()
	s = open(t, fsys, dir)
	t.Cleanup(func() { testrig.Must(t, s.Close()) })
	for _, ttl := range ttls {
		sent = append(sent, storetest.Mail(t, "bob", ttl))
		_, _, err := storetest.Deliver(t.Context(), s, sent[len(sent)-1], mail.Terms{}, now)
		testrig.Must(t, err)
	}
	return s, dir, sent
}

func ciphertext(env envelope.Verified) []byte {
	_, text, _ := bytes.Cut(env.Bytes(), []byte("CIPHERTEXT:"))
	return bytes.TrimSpace(text)
}

func TestAnInterruptedErasureIsFinishedByTheNext(t *testing.T) {
	var fsys disktest.FS
	s, dir, sent := filled(t, &fsys, "", "0H", "")
	fsys.Watch(func(_ disktest.Op, path string) error {
		if strings.HasSuffix(path, ".bag") {
			return syscall.EIO
		}
		return nil
	})
	_, err := mail.Over(s).Expire(t.Context(), store.TTLs{"bob": time.Hour}, now)
	testrig.Must(t, err)
	testrig.Equal(t, "failures", len(s.Erase(t.Context())), 1)
	_, err = s.Body(t.Context(), sent[1].ID())
	testrig.Refused(t, err, refusal.AlreadyExpired)
	testrig.Equal(t, "files with the body", len(testrig.FilesHolding(t, dir, ciphertext(sent[1]))), 1)

	fsys.Watch(nil)
	testrig.Must(t, errors.Join(s.Erase(t.Context())...))
	for i, files := range []int{1, 0, 1} {
		testrig.Equal(t, "files with the body", len(testrig.FilesHolding(t, dir, ciphertext(sent[i]))), files)
	}
}

func TestDamagedBodiesHideNoHeaderAndRedeliveryHealsThem(t *testing.T) {
	for how, damage := range map[string]func(bag string) error{
		"deleted": os.Remove,
		"cut":     func(bag string) error { return os.Truncate(bag, 100) },
		"changed": func(bag string) error {
			return os.WriteFile(bag, bytes.ReplaceAll(testrig.Read(t, bag), []byte("TOPIC:ci"), []byte("TOPIC:cd")), 0o600)
		},
	} {
		t.Run(how, func(t *testing.T) {
			dir := t.TempDir()
			s, env := open(t, disk.OS{}, dir), storetest.Mail(t, "bob", "")
			_, _, err := storetest.Deliver(t.Context(), s, env, mail.Terms{}, now)
			testrig.Must(t, err)
			defer func() { testrig.Must(t, s.Close()) }()
			testrig.Must(t, damage(filepath.Join(dir, "mail", "bags", "00000001.bag")))

			rows, err := s.Inbox(t.Context(), store.Span{Inbox: "bob", State: postoffice.Unread, Limit: 9})
			testrig.Must(t, err)
			testrig.Equal(t, "rows", len(rows.Rows), 1)
			_, err = s.Body(t.Context(), env.ID())
			testrig.Refused(t, err, refusal.BundleInvalid)

			m, repeat, err := storetest.Deliver(t.Context(), s, env, mail.Terms{}, now.Add(time.Hour))
			testrig.Must(t, errors.Join(append(s.Erase(t.Context()), err)...))
			testrig.Equal(t, "a repeat, with the first time", repeat && m.ReceivedAt.Equal(now), true)
			_, err = s.Body(t.Context(), env.ID())
			testrig.Must(t, err)
		})
	}
}

func TestAFullDiskIsSweptThoughLiveMailLiesAmongTheDue(t *testing.T) {
	const seats, each = 64, 32
	dir := t.TempDir()
	fsys, err := disktest.NewDisk(dir, nil)
	testrig.Must(t, errors.Join(err, Create(fsys, dir)))
	s, err := Open(fsys, dir, slog.New(slog.DiscardHandler), Spares{})
	testrig.Must(t, err)
	defer func() { _ = s.Close() }()
	var live []envelope.Hash
	ttls := store.TTLs{}
	for range each {
		var batch []mail.Imported
		for seat := range seats {
			env := storetest.Mail(t, fmt.Sprint("seat", seat), "")
			batch = append(batch, mail.Imported{Message: store.Message{ID: env.ID(), Header: env.Header(), ReceivedAt: now}, Envelope: env})
			if seat%4 == 0 {
				live = append(live, env.ID())
			} else {
				ttls[env.Header().To] = time.Hour
			}
		}
		_, err := mail.Over(s).Import(t.Context(), batch)
		testrig.Must(t, err)
	}
	deliver := func() error {
		_, _, err := storetest.Deliver(t.Context(), s, storetest.Mail(t, "seat0", ""), mail.Terms{}, now)
		return err
	}
	fsys.Leave(0)
	for err = nil; err == nil; { // the last blocks have a little room
		err = deliver()
	}
	testrig.Equal(t, "refusal", refusal.From(err).Code, refusal.DiskFull)
	for _, id := range live[:100] {
		_, err := mail.Over(s).MarkOpened(t.Context(), id, now)
		testrig.Must(t, err)
	}
	testrig.Equal(t, "refusal after reading", refusal.From(deliver()).Code, refusal.DiskFull)
	tally, err := mail.Over(s).Expire(t.Context(), ttls, now.Add(time.Hour))
	testrig.Must(t, errors.Join(append(s.Erase(t.Context()), err)...))
	testrig.Equal(t, "expired", int(tally.Count), seats*each-len(live))
	t.Logf("%d bytes are free", fsys.Free())
	testrig.Must(t, deliver())
	for _, id := range live {
		_, err := s.Body(t.Context(), id)
		testrig.Must(t, err)
	}
}
