package keys

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// memory is what a Dir has unlocked. Its lock is held while a person is asked,
// so that goroutines which need the same passphrase share one question.
type memory struct {
	spellings sync.Map // of seats, by the names that they were asked for under
	lastRead  atomic.Pointer[keyFile]
	expanded  expanded

	sync.Mutex
	keys    map[string]secrets // by the text of their file
	derived map[kdf]envelope.Secret
}

func newMemory() *memory {
	return &memory{keys: map[string]secrets{}, derived: map[kdf]envelope.Secret{}}
}

// unlock fetches a file's private keys from its custody, and demands that they are the ones that it notes.
func (d Dir) unlock(f keyFile) (keys secrets, err error) {
	if f.Custody == File || !f.exists() {
		return f.secrets, nil
	}
	d.memory.Lock()
	defer d.memory.Unlock()
	if keys, ok := d.memory.keys[string(f.text)]; ok {
		return keys, nil
	}
	if f.Custody == Keyring {
		keys, err = d.ring.fetch(f.seat, f.Entries)
	} else {
		keys, err = d.openVault(f)
	}
	if err != nil {
		return secrets{}, err
	}
	if !keys.match(f.Public) {
		return secrets{}, refusal.KeysMismatch.New("the keys in %s custody are not the ones that %s notes", f.Custody, f.path)
	}
	d.memory.keys[string(f.text)] = keys
	return keys, nil
}

// movedAway reports whether f failed to unlock only because another process has just moved its keys.
func (d Dir) movedAway(f keyFile, err error) bool {
	fromKeyring := errors.Is(err, refusal.KeyringEntryMissing) || errors.Is(err, refusal.KeyringFailed)
	return fromKeyring && errors.Is(d.unchanged(f), errOvertaken)
}
