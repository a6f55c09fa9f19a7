package postoffice

import (
	"time"

	"github.com/saipost/saipost/envelope"
)

// Backup describes a backup.
type Backup struct {
	File          string        `json:"file"`
	Bytes         int64         `json:"bytes"`
	Office        envelope.Hash `json:"office"`
	TakenAt       time.Time     `json:"taken_at"` // it has all that was acknowledged before
	MailCommits   int64         `json:"mail_commits"`
	LedgerCommits int64         `json:"ledger_commits"`
	WithKeys      bool          `json:"with_keys"`
	// InKeyring lists, with keys, the seats whose files only name items of the OS keyring.
	InKeyring []string `json:"in_keyring,omitempty"`
	// ShortBags lists the office's bags that are missing or cut short. Their lost bodies are lost in the backup too.
	ShortBags []string `json:"short_bags,omitempty"`
	// Strays lists the files in the folder that are no part of an office, and were left out.
	Strays []string `json:"strays,omitempty"`
}

// RestoreOptions say with which keys to restore, and what to accept.
type RestoreOptions struct {
	// Keys is a folder of key files to copy in. Without it, the home's own count, and failing those the archive's.
	Keys string
	// Passphrase is called only if the archive's keys are needed. Nil leaves them out.
	Passphrase func() (string, error)
	// DespiteDamage restores an intact archive of an office that had damaged bodies or content.
	DespiteDamage bool
}

// KeySource says where a restored office's private keys came from.
type KeySource string

// The sources.
const (
	NoKeys      KeySource = "none"
	KeptKeys    KeySource = "home"
	CopiedKeys  KeySource = "folder"
	ArchiveKeys KeySource = "backup"
)

// Restored describes a restored office.
type Restored struct {
	Home     string        `json:"home"`
	Office   envelope.Hash `json:"office"`
	TakenAt  time.Time     `json:"taken_at"`
	Messages int64         `json:"messages"` // tombstones included
	Verified int64         `json:"verified"`
	Ledger   int64         `json:"ledger_entries"`
	Keys     KeySource     `json:"keys"`
	// Keyless lists the enrolled seats that have no key file here, and InKeyring those whose file names keyring items.
	Keyless   []string `json:"keyless,omitempty"`
	InKeyring []string `json:"in_keyring,omitempty"`
	// Problems are what the office was restored with: a mistake in its settings, or damage that was accepted.
	Problems []Problem `json:"problems"`
}

// Moved describes a move.
type Moved struct {
	Office   envelope.Hash `json:"office"`
	Home     string        `json:"home"`
	Database string        `json:"database"` // its name alone
	// Copied is nil if an earlier run had copied it all.
	Copied *Copied `json:"copied,omitempty"`
	// Aside is the folder that the office's old files went to. It holds bodies that no sweep will erase.
	Aside string `json:"aside,omitempty"`
}

// Copied is what was found the same in both copies.
type Copied struct {
	Seats       int    `json:"seats"`
	Messages    int64  `json:"messages"` // tombstones included
	Legacies    int    `json:"legacies"`
	Quarantined int    `json:"quarantined"`
	Entries     int64  `json:"ledger_entries"`
	Checkpoint  string `json:"checkpoint,omitempty"`
}
