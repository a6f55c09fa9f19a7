package postoffice

import "github.com/saipost/saipost/envelope"

// CursorAt is the cursor that goes on past a message, in a search or a Query that is Sent or Owed.
// That of the zero Hash is the start.
func CursorAt(id envelope.Hash) string { return id.Hex()[:16] }
