package keys

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/saipost/saipost/internal/refusal"
)

// A change is prepared without the folder's lock, as it may wait for a person
// or the keyring. It is written only if the file is still as it was read, and
// otherwise starts again.
var errOvertaken = errors.New("another writer came first")

// EnsureSeatIn makes keys for a seat in a custody, unless it has some there. It refuses a seat that has them in another.
func (d Dir) EnsureSeatIn(seat string, custody Custody) (Identity, error) {
	if err := custody.check(); err != nil {
		return Identity{}, err
	}
	return d.extend(seat, custody, firstPair)
}

func firstPair(have secrets) secrets {
	if have.count() > 0 {
		return secrets{}
	}
	return newPair()
}

// Add gives a seat whichever of these keys it lacks, in the custody that it has. A new seat gets file custody.
func (d Dir) Add(name string, more Identity) error {
	if more.keys.count() == 0 {
		return nil
	}
	_, err := d.extend(name, "", func(secrets) secrets { return more.keys })
	return err
}

// Grow gives a seat one new key of each sort.
func (d Dir) Grow(seat string) (Identity, error) {
	f, err := d.find(seat)
	if err != nil {
		return Identity{}, err
	}
	return d.extend(f.seat, "", func(secrets) secrets { return newPair() })
}

// extend adds keys to a seat. An empty custody takes the seat's own.
func (d Dir) extend(seat string, custody Custody, more func(have secrets) secrets) (Identity, error) {
	choose := d.choosing(seat)
	for {
		old, err := d.findExactly(seat)
		if err != nil {
			return Identity{}, err
		}
		in := cmp.Or(custody, old.Custody, File)
		if old.exists() && in != old.Custody {
			return Identity{}, refusal.CustodyConflict.New("%s has keys here already, in %s custody", seat, old.Custody)
		}
		have, err := d.unlock(old)
		if d.movedAway(old, err) {
			continue
		} else if err != nil {
			return Identity{}, err
		}
		all := have.with(more(have))
		if all.count() > have.count() {
			chosenKDF := choose
			if old.Vault != nil {
				chosenKDF = func() (kdf, error) { return old.Vault.kdf, nil }
			}
			err = d.put(old, in, all, chosenKDF)
		} else if old.exists() {
			err = d.syncNames()
		}
		if err == nil {
			return Identity{name: seat, keys: all}, nil
		} else if !errors.Is(err, errOvertaken) {
			return Identity{}, err
		}
	}
}

// Move puts a seat's keys in another custody, and reads them back before it removes them from the first.
// Moving to Passphrase always chooses a new passphrase. Repeating an interrupted move finishes it.
func (d Dir) Move(seat string, to Custody) error {
	if err := to.check(); err != nil {
		return err
	}
	f, err := d.find(seat)
	if err != nil {
		return err
	}
	choose := d.choosing(f.seat)
	for {
		keys, err := d.unlock(f)
		if err == nil && (to != f.Custody || to == Passphrase) {
			err = d.put(f, to, keys, choose)
		} else if err == nil {
			err = d.syncNames() // before the keys leave the custody that an older file names
		}
		if err == nil {
			return d.removeLeftover(f.seat)
		} else if !errors.Is(err, errOvertaken) && !d.movedAway(f, err) {
			return err
		}
		if f, err = d.find(seat); err != nil {
			return err
		}
	}
}

// choosing asks for a new passphrase when it is first needed, however often a change starts again.
func (d Dir) choosing(seat string) func() (kdf, error) {
	return sync.OnceValues(func() (kdf, error) { return d.choosePassphrase(seat) })
}

// put replaces old with a file that has these keys, which begin with old's, in a custody.
func (d Dir) put(old keyFile, in Custody, keys secrets, chosenKDF func() (kdf, error)) (err error) {
	next := stored{Custody: in, Leftover: old.Leftover}
	if in != Keyring {
		next.Leftover = slices.Concat(old.Leftover, old.Entries)
	}
	var made []entry
	switch in {
	case File:
		next.secrets = keys
	case Passphrase:
		next.Public = keys.public()
		next.Vault, err = d.sealVault(keys, chosenKDF)
	case Keyring:
		fresh := keys
		if old.Custody == Keyring {
			_, fresh = keys.split(len(old.Public.Verifying), len(old.Public.Sealing))
		}
		made, err = d.ring.store(old.seat, fresh)
		next.Public, next.Entries = keys.public(), slices.Concat(old.Entries, made)
	}
	if err == nil {
		err = d.swap(old, next)
	}
	if err != nil && len(made) > 0 && !errors.Is(err, refusal.KeyringTimeout) && d.unnamed(old.seat, made[0]) {
		_ = d.ring.remove(old.seat, made) // the first failure is the one to report
	}
	return err
}

// readBack fetches the keys that f, the successor of old, names.
func (d Dir) readBack(old, f keyFile) error {
	_, err := d.unlock(f)
	if d.movedAway(old, err) {
		return errOvertaken
	}
	if errors.Is(err, refusal.KeyringEntryMissing) || errors.Is(err, refusal.KeysMismatch) {
		return refusal.KeysMismatch.New("the keys of %s did not read back from %s custody", f.seat, f.Custody).
			WithHint("Nothing was changed. Check that the keyring keeps what it is given.")
	}
	return err
}

// unnamed reports whether the seat's file certainly does not name e. A write can fail after it took effect.
func (d Dir) unnamed(seat string, e entry) bool {
	f, err := d.findExactly(seat)
	return err == nil && !slices.Contains(f.Entries, e)
}

// swap writes next if its keys read back, and the file is still old.
func (d Dir) swap(old keyFile, next stored) error {
	f, err := old.storing(next)
	if err == nil {
		err = d.readBack(old, f)
	}
	if err != nil {
		return err
	}
	return d.locked(func() error {
		if err := d.unchanged(old); err != nil {
			return err
		}
		return d.write(f)
	})
}

func (d Dir) unchanged(f keyFile) error {
	now, err := d.findExactly(f.seat)
	if err == nil && !bytes.Equal(now.text, f.text) {
		return errOvertaken
	}
	return err
}

// findExactly is find for a writer: the file need not exist, and letter case counts.
func (d Dir) findExactly(seat string) (keyFile, error) {
	f, err := d.find(seat)
	switch {
	case errors.Is(err, refusal.PrivateKeyAbsent):
		return d.fileOf(seat), nil
	case err == nil && f.seat != seat:
		return keyFile{}, refusal.SeatNameConflict.New("%s differs from %s, whose keys are in %s, only in letter case", seat, f.seat, d.path)
	}
	return f, err
}

// removeLeftover takes out of the keyring what the seat has moved away from.
func (d Dir) removeLeftover(seat string) error {
	for {
		f, err := d.find(seat)
		if err != nil || len(f.Leftover) == 0 {
			return err
		}
		// An interrupted move may have renamed its file without making that durable.
		if err := d.fs.SyncDir(d.path); err != nil {
			return err
		}
		if err := d.ring.remove(seat, f.Leftover); err != nil {
			return refusal.From(err).WithHint("The keys are now in %s custody, but the keyring still has a copy. Once it answers, repeat the move.", f.Custody)
		}
		next := f.stored
		next.Leftover = nil
		if err := d.swap(f, next); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}
