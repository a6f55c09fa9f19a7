package keys

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/zalando/go-keyring"
)

const phrase = "caf\u00e9 horse battery"

var custodies = []Custody{File, Keyring, Passphrase}

// fakeKeyring has the size limit of Windows, which is the smallest.
type fakeKeyring struct {
	items      sync.Map
	hang       chan struct{}
	storing    func(secret string) (string, error)
	failDelete error
}

func (f *fakeKeyring) Reach() error {
	if f.hang != nil {
		<-f.hang
	}
	return nil
}

func (f *fakeKeyring) Get(account string) (string, error) {
	if secret, ok := f.items.Load(account); ok {
		return secret.(string), nil
	}
	return "", keyring.ErrNotFound
}

func (f *fakeKeyring) Set(account, secret string) (err error) {
	if len(secret) > 2560 {
		return keyring.ErrSetDataTooBig
	}
	if f.storing != nil {
		secret, err = f.storing(secret)
	}
	if secret != "" {
		f.items.Store(account, secret)
	}
	return err
}

func (f *fakeKeyring) Delete(account string) error {
	if f.failDelete == nil {
		f.items.Delete(account)
	}
	return f.failDelete
}

func (f *fakeKeyring) count() (n int) {
	for range f.items.Range {
		n++
	}
	return n
}

// faked returns a folder with a keyring of its own, and a person who always types phrase.
func faked(t *testing.T) (Dir, *fakeKeyring) {
	dir, fake := In(disk.OS{}, t.TempDir()).Asking(typing(phrase)), new(fakeKeyring)
	dir.ring.Backend = fake
	return dir, fake
}

// typing gives the answers in turn, and then the last for ever.
func typing(answers ...string) Asker {
	var asked atomic.Int64
	return func(string) (string, error) { return answers[min(int(asked.Add(1)), len(answers))-1], nil }
}

func pairs(n int) (id Identity) {
	for range n {
		id.keys = id.keys.with(newPair())
	}
	return id
}

func text(t *testing.T, dir Dir) string { return string(testrig.Read(t, dir.fileOf("bob").path)) }

// holds demands that a new process finds exactly these keys.
func holds(t *testing.T, dir Dir, custody Custody, want Identity) {
	t.Helper()
	got, err := dir.Asking(typing(phrase)).Seat("bob")
	testrig.Must(t, err)
	testrig.Equal(t, "the same keys", got.keys.match(want.Public()), true)
	in, err := dir.Asking(nil).Custody("BOB")
	testrig.Must(t, err)
	testrig.Equal(t, "custody", in, custody)
}

func inFiles(t *testing.T, dir Dir, id Identity, want bool) {
	t.Helper()
	for _, secret := range [][32]byte{id.keys.Seeds[0], id.keys.Openings[0]} {
		testrig.Equal(t, "a key is readable in the folder", len(testrig.FilesHolding(t, dir.path, hex.AppendEncode(nil, secret[:]))) > 0, want)
	}
}

func TestEveryMoveKeepsEveryKeyAndLeavesNoCopy(t *testing.T) {
	dir, fake := faked(t)
	id := pairs(64)
	testrig.Must(t, dir.Add("bob", id))
	for _, to := range []Custody{File, Keyring, Keyring, Passphrase, Passphrase, File, Passphrase, Keyring, File} {
		testrig.Must(t, dir.Move("Bob", to))
		holds(t, dir, to, id)
		inFiles(t, dir, id, to == File)
		testrig.Equal(t, "the keyring holds something", fake.count() > 0, to == Keyring)
	}
	testrig.Equal(t, "the file mentions the keyring", strings.Contains(text(t, dir), "keyring"), false)
	testrig.Refused(t, dir.Move("bob", "drawer"), refusal.BadCustody)
	testrig.Refused(t, dir.Move("eve", Keyring), refusal.PrivateKeyAbsent)
	_, err := dir.EnsureSeatIn("bob", Keyring)
	testrig.Refused(t, err, refusal.CustodyConflict)
}

func TestRacingWritersLoseNoKey(t *testing.T) {
	for _, custody := range custodies {
		dir, _ := faked(t)
		_, err := dir.EnsureSeatIn("bob", custody)
		testrig.Must(t, err)
		var group sync.WaitGroup
		var errs [8]error
		for i := range errs {
			group.Go(func() { _, errs[i] = dir.Grow("bob") })
		}
		group.Wait()
		testrig.Must(t, errors.Join(append(errs[:], dir.Add("bob", pairs(1)))...))
		id, err := dir.Seat("bob")
		testrig.Must(t, err)
		testrig.Equal(t, "keys", id.keys.count(), 20)
		holds(t, dir, custody, id)
	}
}

func TestReadersAndWritersOutlastMoves(t *testing.T) {
	dir, fake := faked(t)
	_, err := dir.EnsureSeatIn("bob", File)
	testrig.Must(t, err)
	var group sync.WaitGroup
	for _, work := range []func(Dir) error{
		func(d Dir) error { return errors.Join(d.Move("bob", Keyring), d.Move("bob", File)) },
		func(d Dir) error { _, err := d.Grow("bob"); return err },
		func(d Dir) error { _, err := d.Seat("bob"); return err },
	} {
		group.Go(func() {
			for range 20 {
				if err := work(dir.Asking(nil)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	id, err := dir.Seat("bob")
	testrig.Must(t, err)
	testrig.Equal(t, "keys", id.keys.count(), 42)
	testrig.Equal(t, "items", fake.count(), 0)
}

func TestACopyOfTheFolderCannotOverwriteItsKeys(t *testing.T) {
	dir, _ := faked(t)
	_, err := dir.EnsureSeatIn("bob", Keyring)
	testrig.Must(t, err)
	twin := dir
	twin.path = t.TempDir()
	testrig.Write(t, twin.fileOf("bob").path, []byte(text(t, dir)))
	id, err := dir.Grow("bob")
	testrig.Must(t, err)
	_, err = twin.Grow("bob")
	testrig.Must(t, err)
	holds(t, dir, Keyring, id)
}

func TestAKeyringThatDoesNotReadBackKeepsTheOldCopy(t *testing.T) {
	dir, fake := faked(t)
	id, err := dir.EnsureSeatIn("bob", File)
	testrig.Must(t, err)
	for _, c := range []struct {
		storing func(string) (string, error)
		code    refusal.Code
	}{
		{func(string) (string, error) { return "", nil }, refusal.KeysMismatch},
		{func(s string) (string, error) { return s[:100], nil }, refusal.KeysMismatch},
		{func(string) (string, error) { return "{}", nil }, refusal.KeysMismatch},
		{func(s string) (string, error) { return s, errors.New("cannot store " + s) }, refusal.KeyringFailed},
	} {
		fake.storing = c.storing
		err := dir.Move("bob", Keyring)
		testrig.Refused(t, err, c.code)
		testrig.Equal(t, "quotes a key", strings.Contains(err.Error(), hex.EncodeToString(id.keys.Seeds[0][:4])), false)
		holds(t, dir, File, id)
		testrig.Equal(t, "items", fake.count(), 0)
	}
}

func TestRepeatingAMoveRemovesWhatItLeft(t *testing.T) {
	dir, fake := faked(t)
	id, err := dir.EnsureSeatIn("bob", Keyring)
	testrig.Must(t, err)
	fake.failDelete = errors.New("locked")
	testrig.Refused(t, dir.Move("bob", File), refusal.KeyringFailed)
	holds(t, dir, File, id)
	fake.failDelete = nil
	testrig.Must(t, dir.Move("bob", File))
	testrig.Equal(t, "items", fake.count(), 0)
}

// faulty fails one step that changes the disk, or garbles what is written.
type faulty struct {
	disk.FS
	countdown *int
	garble    bool
}

func (f faulty) step() error {
	*f.countdown--
	if *f.countdown == 0 {
		return errors.New("injected")
	}
	return nil
}

func (f faulty) OpenFile(path string, flag int) (disk.File, error) {
	if err := f.step(); err != nil {
		return nil, err
	}
	file, err := f.FS.OpenFile(path, flag)
	if f.garble {
		file = garbling{file}
	}
	return file, err
}

func (f faulty) Rename(from, to string) error {
	if err := f.step(); err != nil {
		return err
	}
	return f.FS.Rename(from, to)
}

func (f faulty) SyncDir(string) error { return f.step() }

type garbling struct{ disk.File }

func (g garbling) WriteAt(p []byte, at int64) (int, error) {
	return g.File.WriteAt(bytes.Repeat([]byte("?"), len(p)), at)
}

func TestAFailingDiskLosesNoKey(t *testing.T) {
	for _, c := range []struct {
		from   Custody
		change func(Dir) error
	}{
		{File, func(d Dir) error { return d.Move("bob", Keyring) }},
		{Keyring, func(d Dir) error { return d.Move("bob", File) }},
		{Keyring, func(d Dir) error { return d.Add("bob", pairs(1)) }},
	} {
		for failAt, done := 0, false; !done; failAt++ {
			dir, _ := faked(t)
			id, err := dir.EnsureSeatIn("bob", c.from)
			testrig.Must(t, err)
			broken, countdown := dir, failAt
			broken.fs = faulty{dir.fs, &countdown, failAt == 0}
			err = c.change(broken)
			if failAt == 0 {
				testrig.Refused(t, err, refusal.KeysMismatch)
			}
			done = countdown > 0
			got, err := dir.Asking(nil).Seat("bob")
			testrig.Must(t, err)
			testrig.Equal(t, "keys lost", got.keys.with(id.keys).count()-got.keys.count(), 0)
		}
	}
}

func TestPassphrases(t *testing.T) {
	dir, _ := faked(t)
	for _, answers := range [][]string{{""}, {"short"}, {strings.Repeat("x", maxPassphrase+1)}, {phrase, phrase + " "}} {
		_, err := dir.Asking(typing(answers...)).EnsureSeatIn("bob", Passphrase)
		testrig.Refused(t, err, refusal.BadPassphrase)
	}
	id, err := dir.EnsureSeatIn("bob", Passphrase)
	testrig.Must(t, err)
	before := text(t, dir)
	err = dir.Asking(typing("not the horse")).Move("bob", File)
	testrig.Refused(t, err, refusal.WrongPassphrase)
	testrig.Equal(t, "quotes the passphrase", strings.Contains(err.Error(), "horse"), false)
	_, err = dir.Asking(nil).Grow("bob")
	testrig.Refused(t, err, refusal.PassphraseRequired)
	testrig.Equal(t, "the file", text(t, dir), before)

	testrig.Must(t, dir.Asking(typing("cafe\u0301 horse \uff42attery", "another phrase")).Move("bob", Passphrase))
	_, err = dir.Asking(typing(phrase)).Seat("bob")
	testrig.Refused(t, err, refusal.WrongPassphrase)
	testrig.Must(t, dir.Asking(typing("another phrase")).Move("bob", File))
	holds(t, dir, File, id)
}

func TestAPersonIsAskedOnceAndHoldsUpNobody(t *testing.T) {
	dir, _ := faked(t)
	var prompts []string
	ask := func(prompt string) (string, error) {
		prompts = append(prompts, prompt)
		lock := flock.New(filepath.Join(dir.path, ".lock"))
		if free, err := lock.TryLock(); !free {
			return "", fmt.Errorf("the folder is locked: %w", err)
		}
		if err := lock.Unlock(); err != nil || len(prompts) > 1 {
			return phrase, err
		}
		_, err := dir.Grow("bob") // another process, while the person types
		return phrase, err
	}
	_, err := dir.EnsureSeatIn("bob", File)
	testrig.Must(t, err)
	testrig.Must(t, dir.Asking(ask).Move("bob", Passphrase))
	command := dir.Asking(ask)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { _, _ = command.Grow("bob") })
	}
	group.Wait()
	id, err := command.Seat("bob")
	testrig.Must(t, err)
	testrig.Equal(t, "keys", id.keys.count(), 12)
	testrig.Equal(t, "prompts", strings.Join(prompts, ""), "New passphrase for bob: The same passphrase again: Passphrase for bob: ")
}

func TestDamagedFilesAreNamedAndKept(t *testing.T) {
	const anotherKey = `"x25519": ["0900000000000000000000000000000000000000000000000000000000000000"]`
	type damage struct {
		pattern, with string
		code          refusal.Code
	}
	for custody, cases := range map[Custody][]damage{
		File: {{`"file"`, `"keyring"`, refusal.BadKeyFile}, {`"file"`, `"drawer"`, refusal.BadKeyFile}, {`(?s).*`, ``, refusal.BadKeyFile}},
		Keyring: {
			{`"keyring"`, `"file"`, refusal.BadKeyFile},
			{`"keyring_entries": \[`, `"keyring_entries": ["a b",`, refusal.BadKeyFile},
			{`"keyring_entries"(: [^]]*\])`, `$0, "keyring_leftover"$1`, refusal.BadKeyFile},
			{`"x25519": [^]]*\]`, anotherKey, refusal.KeysMismatch},
		},
		Passphrase: {
			{`"passphrase"`, `"file"`, refusal.BadKeyFile},
			{`"vault"`, `"other"`, refusal.BadKeyFile},
			{`argon2id`, `scrypt`, refusal.BadKeyFile},
			{`"passes": 3`, `"passes": 0`, refusal.BadKeyFile},
			{`"passes": 3`, `"passes": 17`, refusal.BadKeyFile},
			{`"lanes": 4`, `"lanes": 0`, refusal.BadKeyFile},
			{`: 65536`, `: 4000000000`, refusal.BadKeyFile},
			{`"nonce": "....`, `"nonce": "`, refusal.BadKeyFile},
			{`"sealed": "`, `"sealed": "AAAA`, refusal.WrongPassphrase},
			{`"x25519": [^]]*\]`, anotherKey, refusal.KeysMismatch},
		},
	} {
		dir, _ := faked(t)
		_, err := dir.EnsureSeatIn("bob", custody)
		testrig.Must(t, err)
		good := text(t, dir)
		for _, c := range cases {
			damaged := regexp.MustCompile(c.pattern).ReplaceAllString(good, c.with)
			testrig.Write(t, dir.fileOf("bob").path, []byte(damaged))
			_, err := dir.EnsureSeatIn("bob", custody)
			testrig.Refused(t, err, c.code)
			testrig.Refused(t, dir.Move("bob", File), c.code)
			testrig.Equal(t, "the file", text(t, dir), damaged)
		}
	}
}

func TestAFileNeverOutgrowsItsReader(t *testing.T) {
	dir, _ := faked(t)
	id, err := dir.EnsureSeatIn("bob", File)
	testrig.Must(t, err)
	testrig.Refused(t, dir.Add("bob", pairs(500)), refusal.BadKeyFile)
	holds(t, dir, File, id)
}

func TestAHangingKeyringTimesOut(t *testing.T) {
	dir, fake := faked(t)
	id, err := dir.EnsureSeatIn("bob", File)
	testrig.Must(t, err)
	fake.hang = make(chan struct{})
	defer close(fake.hang)
	dir.ring.Patience = time.Millisecond
	testrig.Refused(t, dir.Move("bob", Keyring), refusal.KeyringTimeout)
	holds(t, dir, File, id)
}
