package main

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

func TestABackupUnderLoadHasAllThatWasAcknowledged(t *testing.T) {
	for _, way := range []string{"without a daemon", "with a daemon"} {
		t.Run(way, func(t *testing.T) {
			dir := t.TempDir()
			home := filepath.Join(dir, "office")
			run(t, home, "init", "alice", "bob")
			if way == "with a daemon" {
				mustStart(t, home)
			}
			alice, err := client.New(client.Options{Home: home, Seat: "alice", State: dir})
			testrig.Must(t, err)
			var mu sync.Mutex
			var acknowledged []envelope.Hash
			var load sync.WaitGroup
			running, stop := context.WithCancel(t.Context())
			defer func() { stop(); load.Wait() }()
			// Most bytes expire at once, so that sweeps keep compacting the bags.
			for ttl, size := range map[envelope.TTL]int{"": 100, "0H": 4000} {
				load.Go(func() {
					for n := 0; n < 300 && running.Err() == nil; n++ {
						sent, err := alice.Send(t.Context(), client.Letter{To: []string{"bob"}, TTL: ttl, Payload: make([]byte, size)})
						if err != nil || sent[0].Err() != nil {
							t.Error(sent, err)
							return
						}
						mu.Lock()
						acknowledged = append(acknowledged, sent[0].ID)
						mu.Unlock()
						time.Sleep(20 * time.Millisecond) // without a daemon, the others need a turn at the lock
					}
				})
			}
			load.Go(func() {
				for running.Err() == nil {
					run(t, home, "sweep")
				}
			})
			before := map[string][]envelope.Hash{}
			for round := range 3 {
				run(t, home, "remember", "--as", "alice", fmt.Sprint("Round ", round))
				file := filepath.Join(dir, fmt.Sprint(round, ".tar"))
				mu.Lock()
				before[file] = slices.Clone(acknowledged)
				mu.Unlock()
				run(t, home, "backup", file)
			}
			stop()
			load.Wait()
			testrig.Equal(t, "mail flowed", len(acknowledged) > 2, true)
			for file, ids := range before {
				run(t, file+".office", "restore", file, "--keys", filepath.Join(home, "keys"))
				for _, item := range inbox(t, file+".office") {
					ids = slices.DeleteFunc(ids, func(id envelope.Hash) bool { return id == item.ID })
				}
				testrig.Equal(t, "acknowledged and not restored", len(ids), 0)
			}
		})
	}
}

type member struct {
	tar.Header
	data []byte
}

func members(t *testing.T, archive []byte) (all []member) {
	for r := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all
		}
		testrig.Must(t, err)
		data, err := io.ReadAll(r)
		testrig.Must(t, err)
		all = append(all, member{*header, data})
	}
}

// repacked writes an archive whose digests are right for what it holds.
func repacked(t *testing.T, all []member) []byte {
	var out, sums bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range all {
		if m.Name == "SHA256SUMS" {
			m.data = sums.Bytes()
		}
		m.Size = int64(len(m.data))
		testrig.Must(t, w.WriteHeader(&m.Header))
		_, err := w.Write(m.data)
		testrig.Must(t, err)
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(m.data), m.Name)
	}
	testrig.Must(t, w.Close())
	return out.Bytes()
}

func TestADamagedBackupIsRefusedByNameAndLeavesNothing(t *testing.T) {
	oneAtATime(t)
	t.Parallel()
	home, file := t.TempDir(), filepath.Join(t.TempDir(), "b.tar")
	run(t, home, "init", "alice", "bob")
	run(t, home, "send", "--as", "alice", "--to", "bob", "hello")
	run(t, home, "remember", "--as", "alice", "The cache is cold")
	run(t, home, "backup", file)
	good := testrig.Read(t, file)
	edited := func(name string, edit func([]byte) []byte) []byte {
		all := members(t, good)
		i := slices.IndexFunc(all, func(m member) bool { return m.Name == name })
		if all[i].data = edit(all[i].data); all[i].data == nil {
			all = slices.Delete(all, i, i+1)
		}
		return repacked(t, all)
	}
	with := func(header tar.Header) []byte {
		return repacked(t, slices.Insert(members(t, good), 1, member{Header: header}))
	}
	flip := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	const mailBag = "mail/bags/00000001.bag"
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"empty":            {nil, "NOT_A_BACKUP"},
		"another tar":      {repacked(t, members(t, good)[1:]), "NOT_A_BACKUP"},
		"a later format":   {bytes.Replace(good, []byte("saipost-backup 1"), []byte("saipost-backup 2"), 1), "UNKNOWN_FORMAT"},
		"half":             {good[:len(good)/2], "BACKUP_TRUNCATED"},
		"no closing block": {good[:len(good)-512], "BACKUP_TRUNCATED"},
		"more after it":    {append(slices.Clip(good), 0), "BACKUP_DAMAGED"},
		"a changed byte":   {bytes.Replace(good, []byte("cache is cold"), []byte("cache is gold"), 1), "BACKUP_DAMAGED.*ledger/bags/00000001.bag does not have the digest"},
		"a path upwards":   {with(tar.Header{Name: "mail/../../escaped"}), "BACKUP_UNSAFE"},
		"a key file":       {with(tar.Header{Name: "keys/office.key"}), "BACKUP_UNSAFE"},
		"a link":           {with(tar.Header{Name: "config.toml", Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}), "BACKUP_UNSAFE"},
		"a file twice":     {with(tar.Header{Name: mailBag}), "BACKUP_UNSAFE"},
		"no ledger":        {edited("ledger/log.jsonl", func([]byte) []byte { return nil }), "BACKUP_DAMAGED.*lacks"},
		"a bad journal":    {edited("mail/index.jsonl", flip), "BACKUP_DAMAGED.*JOURNAL_DAMAGED"},
		"a bad envelope":   {edited(mailBag, flip), "BACKUP_DAMAGED.*BUNDLE_INVALID"},
		"bad content":      {edited("ledger/bags/00000001.bag", flip), "BACKUP_DAMAGED.*CONTENT_DAMAGED"},
	} {
		parent := t.TempDir()
		testrig.Write(t, file, c.archive)
		out, err := command(filepath.Join(parent, "office"), "restore", file, "--json").Output()
		left, _ := os.ReadDir(parent)
		if err == nil || !regexp.MustCompile(c.want).Match(out) || len(left) > 0 {
			t.Errorf("%s: %v, left %v, want %s\n%s", name, err, left, c.want, out)
		}
	}
	testrig.Write(t, file, edited(mailBag, flip))
	restored := testrig.Decode[postoffice.CheckReport](t, run(t, t.TempDir(), "restore", file, "--despite-damage", "--json"))
	testrig.Equal(t, "problems accepted", len(restored.Problems), 1)
}

func TestNoBackupShowsAPrivateKey(t *testing.T) {
	t.Parallel()
	home, dir := t.TempDir(), t.TempDir()
	run(t, home, "init", "alice")
	testrig.Write(t, filepath.Join(dir, "passphrase"), []byte("correct horse battery\n"))
	run(t, home, "backup", filepath.Join(dir, "plain.tar"))
	run(t, home, "backup", filepath.Join(dir, "keys.tar"), "--with-keys", "--passphrase-file", filepath.Join(dir, "passphrase"))
	files := slices.Concat(testrig.Read(t, filepath.Join(home, "keys", "office.key")), testrig.Read(t, filepath.Join(home, "keys", "alice.json")))
	secrets := regexp.MustCompile(`[0-9a-f]{64}`).FindAll(files, -1)
	testrig.Equal(t, "private keys", len(secrets), 3)
	for _, secret := range secrets {
		raw, _ := hex.DecodeString(string(secret))
		for _, spelling := range [][]byte{secret, raw, base64.StdEncoding.AppendEncode(nil, raw[:30])} {
			testrig.Equal(t, "backups with a key", strings.Join(testrig.FilesHolding(t, dir, spelling), " "), "")
		}
	}
	info, err := os.Stat(filepath.Join(dir, "plain.tar"))
	testrig.Must(t, err)
	testrig.Equal(t, "mode", info.Mode(), 0o600)
}
