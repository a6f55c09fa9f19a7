package hook

import (
	"context"
	"os"
	"strconv"

	"github.com/saipost/saipost/cmd/internal/session"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice"
)

// host is the process that sent the event. Claude Code starts its hooks through a shell, and so names itself.
func (h Hook) host(e event) session.Host {
	pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID"))
	if err != nil || !e.fromClaude() {
		pid = os.Getppid()
	}
	return session.Host{Home: h.Client.Home(), Seat: h.Seat, PID: pid}
}

// beginConversation lets the host's MCP server know which one it serves.
func (h Hook) beginConversation(e event) {
	h.memoryOf(e.Session).prepare()
	h.host(e).Begin(e.Session)
}

// endConversation ends its reservations, and forgets what it was told of others'.
func (h Hook) endConversation(ctx context.Context, e event) error {
	h.host(e).End(e.Session)
	_, err := h.Client.Release(ctx, postoffice.Releasing{Conversation: session.Named(e.Session), Ended: true})
	if err != nil {
		return err
	}
	return disk.IgnoreMissing(os.Remove(h.memoryOf(e.Session).path + warningsSuffix))
}
