// Package legacy holds the rules for LEG1, the account that an agent leaves
// for its successor: what worked, what failed, what misled and what to watch.
//
// Each stage has its own type, and only the stage before can make it:
//
//	Build, Parse -> Packet    an account, from anyone
//	Prove        -> Proof     the account that an opened envelope holds
//	Adopt, Load  -> Entry     an account that its recipient chose to keep
//	View         -> Page      the entries of one subject, newest first
//
// An account is data at every stage: it can say anything and authorises
// nothing. The package does no I/O. spec/legacy.md defines the formats.
package legacy

import "github.com/saipost/saipost/envelope"

const (
	// Kind is the kind of the mail that carries an account.
	Kind = envelope.Experience
	// Topic is the topic of the mail that carries an account.
	Topic = "legacy"
	// MaxPacket is the largest packet, in bytes.
	MaxPacket = 32 << 10
)
