package ledger

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/promotion/internal/index"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Checkpoint is the office's signed word on the size and root of its log, as a
// signed note. Empty text stands for the empty log.
type Checkpoint string

// MaxCheckpoint is far more bytes than any checkpoint has.
const MaxCheckpoint = 4 << 10

func origin(key envelope.VerifyingKey) string { return "saipost/" + key.ID().Hex() }

func checkpointText(key envelope.VerifyingKey, t tlog.Tree) string {
	return fmt.Sprintf("%s\n%d\n%s\n", origin(key), t.N, t.Hash)
}

// noteVerifier cannot fail: the name and the key are well formed by construction.
func noteVerifier(key envelope.VerifyingKey) note.Verifier {
	encoded, _ := note.NewEd25519VerifierKey(origin(key), key[:])
	verifier, _ := note.NewVerifier(encoded)
	return verifier
}

type noteSigner struct {
	note.Verifier
	key envelope.SigningKey
}

func (s noteSigner) Sign(text []byte) ([]byte, error) { return s.key.SignText(text) }

func signCheckpoint(t index.Space, key envelope.SigningKey) (Checkpoint, error) {
	root, err := tlog.TreeHash(t.Size(), t)
	if err != nil {
		return "", err
	}
	text := checkpointText(key.Public(), tlog.Tree{N: t.Size(), Hash: root})
	signed, err := note.Sign(&note.Note{Text: text}, noteSigner{noteVerifier(key.Public()), key})
	return Checkpoint(signed), err
}

// Size is the number of leaves that the checkpoint claims.
func (c Checkpoint) Size() int64 {
	_, rest, _ := strings.Cut(string(c), "\n")
	digits, _, _ := strings.Cut(rest, "\n")
	size, _ := strconv.ParseInt(digits, 10, 64)
	return size
}

// open accepts one spelling only, so that no byte of a checkpoint can change unseen.
func (c Checkpoint) open(key envelope.VerifyingKey) (t tlog.Tree, err error) {
	if c == "" {
		return t, nil
	}
	if err := refuseEdited([]byte(c), refusal.BadCheckpoint); err != nil {
		return t, err
	}
	n, err := note.Open([]byte(c), note.VerifierList(noteVerifier(key)))
	if lines := strings.Split(string(c), "\n"); err == nil && len(lines) == 6 {
		t.N = c.Size()
		t.Hash, _ = tlog.ParseHash(lines[2])
		_, err = base64.StdEncoding.Strict().DecodeString(n.Sigs[0].Base64)
		if err == nil && t.N > 0 && n.Text == checkpointText(key, t) {
			return t, nil
		}
	}
	return tlog.Tree{}, refusal.BadCheckpoint.New("the checkpoint is not one that the key %s signed", key.ID().Short())
}

// refuseEdited names the two changes that editors make to a file unasked.
func refuseEdited(signed []byte, code refusal.Code) error {
	switch text := string(signed); {
	case strings.HasPrefix(text, "\ufeff") || strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return code.New("it starts with a byte order mark, which an editor or a shell may have added")
	case strings.Contains(text, "\r"):
		return code.New("it holds a carriage return; its line ends may have been converted to CRLF")
	}
	return nil
}

// Head is the newest checkpoint, with the proof that it extends an older one.
type Head struct {
	Key        envelope.VerifyingKey `json:"ed25519_public"`
	Checkpoint Checkpoint            `json:"checkpoint"`
	Proof      tlog.TreeProof        `json:"proof,omitempty"`
}

// Extends refuses a head that its key did not sign, or whose log does not start with the log of an earlier checkpoint.
func (h Head) Extends(earlier Checkpoint) error {
	now, err := h.Checkpoint.open(h.Key)
	if err != nil {
		return err
	}
	then, err := earlier.open(h.Key)
	switch {
	case err != nil:
		return refusal.LedgerRolledBack.New("this office's key did not sign the checkpoint that was seen here before")
	case now.N < then.N:
		return refusal.LedgerRolledBack.New("the log has %d entries, and had %d when it was last seen", now.N, then.N)
	case then.N > 0 && tlog.CheckTree(h.Proof, now.N, now.Hash, then.N, then.Hash) != nil:
		return refusal.LedgerRolledBack.New("the log has forked: its first %d entries are not those that were seen before", then.N)
	}
	return nil
}
