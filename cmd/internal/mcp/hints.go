package mcp

import (
	"cmp"
	"strings"

	"github.com/saipost/saipost/cmd/internal/compose"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
)

// hints replace those that would send an agent to a command line it may not have.
var hints = map[refusal.Code]string{
	refusal.UnknownEnvelope:    "Take an id from scan: only its recipient and its sender can open a message. A job's id is for the job tool.",
	refusal.BadEnvelopeID:      "Give one id, as a result shows it.",
	refusal.BadCursor:          "Leave the cursor out, to start from the oldest.",
	refusal.BadInterest:        "A subject has dashes for its spaces. To watch a claim, give the id that follows its kind.",
	refusal.BadKind:            "The kinds are " + strings.Join(compose.KindNames(), ", ") + ".",
	refusal.AlreadyExpired:     "Its payload is gone. Ask its sender to send it again.",
	refusal.EvidenceRequired:   "Ask its sender for the claim with evidence, or with falsify as a hypothesis.",
	refusal.UnknownEntry:       "Take an id from the ledger, recall, handoff or doc tool.",
	refusal.UnknownDocument:    "The doc tool with no name lists them.",
	refusal.StaleWrite:         "Read it again, and repeat your change on that revision. If it was queued, give the conflict's id as resolves.",
	refusal.WriteDenied:        "Send your change to one of its writers, whom the doc tool lists.",
	refusal.UnknownPatchOp:     "Take an op from this tool's description.",
	refusal.RecallDenied:       "Do not rely on it.",
	refusal.RevocationRequired: "Two approvers must revoke it first.",
	refusal.BadReason:          "Say in reason why it is worth remembering.",
	refusal.SeatRetired:        "The seats tool lists who can be written to.",
	refusal.PayloadOversize:    "Send it in several messages, or say where it can be found.",
	refusal.UnknownJob:         "The job tool with no arguments lists the jobs that you added, took or may take.",
	refusal.StaleLease:         "Stop working on it, as another worker may have it. No result was sent: if yours is of use, mail it to the job's author.",
	refusal.JobEnded:           "Nothing was changed or sent. Any work on it can stop.",
	refusal.UnknownList:        "For a seat, leave the @ out. The seats tool shows the lists, and the job tool's action join makes one.",
}

func (s *server) describeRefusal(refused *refusal.Error) string {
	hint := cmp.Or(hints[refused.Code], refused.ForSeat().Hint)
	nearest, _, _ := strings.Cut(hint, ". ")
	switch {
	case refused.Code == refusal.NotOpened && strings.Contains(hint, "saipost "):
		hint = "Read it with open first, to its last page."
	case refused.Code == refusal.BadKind && strings.Contains(refused.Message, "kind of record"):
		hint = refused.Hint
	case strings.Contains(refused.Message, "is a job, which has a result"):
		hint = "Its result comes as mail, so wait without answers_to. The job tool says how it stands."
	case refused.Code == refusal.EmptyInput && !strings.Contains(hint, "evidence"):
		hint = "Give the message in text."
	case strings.HasSuffix(refused.Message, "could not be promoted; nothing was sent"):
		hint, _, _ = strings.Cut(refused.Hint, ". ") // for the claim's sender, where the others are for its promoter
	case strings.Contains(hint, "saipost ledger claim") && refused.Code != refusal.EvidenceRequired:
		hint = "Call promote again with restate: what the message shows, in one line of your own."
	case refused.Code == refusal.UnknownRecipientSeat && strings.HasPrefix(hint, "Nearest"), refused.Code == refusal.UnknownSeat && strings.HasPrefix(hint, "Nearest"):
		hint = nearest + ". The seats tool lists them all. A list is written @NAME, and everybody is @all."
	case refused.Code == refusal.SeatRetired && strings.HasPrefix(strings.ToLower(refused.Message), strings.ToLower(s.seat)+" "):
		hint = "That is your own seat: you can still read your mail. Tell your user; only the operator can bring the seat back."
	case refused.Code == refusal.OfficeBusy || refused.Code == refusal.OfficeUnreachable:
		hint = "Try again shortly, and tell your user if it lasts. A send may have arrived: only with a key is it safe to repeat."
	case strings.Contains(hint, "saipost ") || strings.Contains(hint, " --"):
		hint = "For your user: " + hint
	}
	// These quote a sender's name for a file.
	if refused.Code == refusal.FileExists || refused.Code == refusal.AttachmentDamaged {
		why := s.newFrame().around("why, with the name of a file", inert.Line(refused.Message))
		return string(refused.Code) + ":\n" + why + inert.Line(hint)
	}
	return inert.Line(refused.Error()) + "\n" + inert.Line(hint)
}
