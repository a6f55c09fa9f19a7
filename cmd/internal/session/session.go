// Package session finds the host's name for the conversation that a process runs in.
//
// A hook has it in its event, and a shell command in a variable. An MCP server can outlive a conversation,
// so it reads what the hook noted as the present one began. docs/hosts.md says what each host offers.
package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
)

// Named returns the conversation that a host has this id for. It is hashed, as the id may also resume it.
func Named(id string) postoffice.Conversation {
	if id == "" {
		return postoffice.Conversation{}
	}
	return postoffice.Conversation{Session: envelope.HashOf([]byte(id)).Hex()[:32]}
}

// OfShell returns the conversation whose agent ran this command, if that is known.
func OfShell() postoffice.Conversation {
	claude, codex := os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CODEX_SESSION_ID")
	if claude != "" && codex != "" { // one host was started from the other's shell, and nothing says which
		return postoffice.Conversation{}
	}
	return Named(claude + codex)
}

// Host is a process that runs an agent for a seat.
type Host struct {
	Home, Seat string
	PID        int
}

func (h Host) note() string {
	machine, _ := os.Hostname() // containers that share a home do not share their process ids
	name := envelope.HashOf(fmt.Appendln(nil, machine, h.PID, strings.ToLower(h.Seat))).Hex()[:32]
	return filepath.Join(h.Home, "hooks", name+".host")
}

// Begin notes the host's present conversation. Without the note, its server's reservations last until the server ends.
func (h Host) Begin(id string) { _ = os.WriteFile(h.note(), []byte(Named(id).Session), 0o600) }

// End removes the note, unless another conversation has begun.
func (h Host) End(id string) {
	if h.Present() == Named(id) {
		_ = os.Remove(h.note()) // the hook prunes what is left
	}
}

// Present returns the conversation that Begin noted, if there is one.
func (h Host) Present() postoffice.Conversation {
	name, _ := disk.ReadFile(disk.OS{}, h.note(), 64)
	return postoffice.Conversation{Session: string(name)}
}
