// Package mail holds the rules of mail: what may be delivered, and what may happen to a message afterwards.
// They are the same whichever store has the rows. Who may ask is for package office to decide.
//
// Start with [Rules.Post], in deliver.go.
//
// A new rule is one method of [Rules]. It names what it is about in a [store.Scope], and inside one
// transaction it reads, judges, and only then writes. The stores need a change only for a new kind of row.
// Its test goes in package storetest, which runs it on both.
package mail

import "github.com/saipost/saipost/postoffice/internal/store"

// Rules is safe for concurrent use. When a method that writes returns nil, what it wrote and what it saw
// survive power loss. An id that no message has is refused as UNKNOWN_ENVELOPE.
type Rules struct{ store store.Transactions }

// Over returns the rules of the mail in s.
func Over(s store.Transactions) Rules { return Rules{store: s} }
