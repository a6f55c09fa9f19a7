package home

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/textfile"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	maxConfig        = 64 << 10
	maxQuarantineMiB = 1024
	maxLimit         = 1_000_000_000
)

// ConfigName is the file of settings, which is optional.
const ConfigName = "config.toml"

// publishedName is the copy of it that this home last put in a database.
const publishedName = "config.published"

// ConfigPath is where that file is.
func (h Home) ConfigPath() string { return h.path(ConfigName) }

func (h Home) configText() ([]byte, error) {
	info, err := os.Stat(h.ConfigPath())
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(h.ConfigPath()); err == nil {
			return nil, refusal.FileUnreadable.New("it is a link to nothing")
		}
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // a pipe would hold up every command
		return nil, refusal.FileUnreadable.New("it is not a plain file")
	}
	f, err := os.Open(h.ConfigPath())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textfile.Read(f, maxConfig, refusal.BadConfig)
}

// PublishedConfig returns what NotePublished was last given, so that a restart is not taken for an edit.
func (h Home) PublishedConfig() []byte {
	text, _ := disk.ReadFile(h.FS(), h.path(publishedName), 2*maxConfig) // without it, the file is published again
	return text
}

// NotePublished records that a database has been given this text.
func (h Home) NotePublished(text []byte) error {
	return disk.Replace(h.FS(), h.path(publishedName), bytes.NewReader(text))
}

// ParsePolicy reads the text of a config.toml. Its refusals start with path.
func ParsePolicy(path string, text []byte) (office.Policy, error) {
	policy := office.DefaultPolicy()
	refuse := func(format string, args ...any) (office.Policy, error) {
		return policy, refusal.BadConfig.New("%s: "+format, append([]any{path}, args...)...)
	}
	var file struct {
		TTL           *string `toml:"ttl"`
		SweepEvery    *string `toml:"sweep_every"`
		QuarantineMiB *int64  `toml:"quarantine_mib"`
		Sends         *int64  `toml:"sends_per_hour"`
		Replies       *int64  `toml:"replies_per_hour"`
		Urgent        *int64  `toml:"urgent_per_hour"`
		Wakes         *int64  `toml:"wakes_per_hour"`
		InboxUnread   *int64  `toml:"inbox_unread"`
		InboxMiB      *int64  `toml:"inbox_mib"`
		SentMiB       *int64  `toml:"sent_mib"`
		EvidenceMiB   *int64  `toml:"evidence_mib"`
		LedgerMiB     *int64  `toml:"ledger_mib"`
		MinFreeMiB    *int64  `toml:"min_free_mib"`
		RecallMaxAge  *string `toml:"recall_max_age"`
		NoteRecalls   bool    `toml:"recall_audit"`
	}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return refuse("line %d: %s is not a setting", line, refusal.Quote(unknown.Errors[0].Key()[0]))
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
		if unseen := unseenIn(text, line); unseen != "" {
			return refuse("line %d has %s, which TOML does not take", line, unseen)
		}
		return refuse(`line %d repeats a setting, or is not like ttl = "14d", with its quotes and unit, quarantine_mib = 32 or recall_audit = true`, line)
	case err != nil:
		return refuse("%v", err)
	}
	// The decoder keeps no positions for values that it takes.
	lineOf := func(key string) int {
		at := regexp.MustCompile(`(?im)^[ \t]*["']?` + key + `["']?[ \t]*=`).FindIndex(text)
		return 1 + bytes.Count(text[:append(at, 0)[0]], []byte("\n"))
	}
	if file.TTL != nil {
		if policy.TTL, err = when.Span(*file.TTL); err != nil {
			return refuse("line %d: ttl: %s", lineOf("ttl"), refusal.From(err).Message)
		}
		if err := office.CheckTTL(int64(policy.TTL / time.Second)); err != nil {
			return policy, refusal.ReceiverTTLRange.New("%s: line %d: %s", path, lineOf("ttl"), refusal.From(err).Message)
		}
	}
	if file.SweepEvery != nil {
		every, err := parsePeriod(*file.SweepEvery)
		if err != nil {
			return refuse(`line %d: sweep_every is a span from "1s" to "7d", or "never"`, lineOf("sweep_every"))
		}
		policy.SweepEvery = &every
	}
	policy.NoteRecalls = file.NoteRecalls
	if file.RecallMaxAge != nil {
		if policy.RecallMaxAge, err = when.Span(*file.RecallMaxAge); err != nil {
			return refuse("line %d: recall_max_age: %s", lineOf("recall_max_age"), refusal.From(err).Message)
		}
	}
	for _, number := range []struct {
		name       string
		given      *int64
		most, unit int64
		into       *int64
	}{
		{"quarantine_mib", file.QuarantineMiB, maxQuarantineMiB, 1 << 20, &policy.QuarantineBytes},
		{"sends_per_hour", file.Sends, maxLimit, 1, &policy.SendsPerHour},
		{"replies_per_hour", file.Replies, maxLimit, 1, &policy.RepliesPerHour},
		{"urgent_per_hour", file.Urgent, maxLimit, 1, &policy.UrgentPerHour},
		{"wakes_per_hour", file.Wakes, maxLimit, 1, &policy.WakesPerHour},
		{"inbox_unread", file.InboxUnread, maxLimit, 1, &policy.InboxUnread},
		{"inbox_mib", file.InboxMiB, maxLimit, 1 << 20, &policy.InboxBytes},
		{"sent_mib", file.SentMiB, maxLimit, 1 << 20, &policy.SentBytes},
		{"evidence_mib", file.EvidenceMiB, maxLimit, 1 << 20, &policy.EvidenceBytes},
		{"ledger_mib", file.LedgerMiB, maxLimit, 1 << 20, &policy.LedgerBytes},
	} {
		if n := number.given; n != nil && (*n < 1 || *n > number.most) {
			return refuse("line %d: %s is %d, not from 1 to %d", lineOf(number.name), number.name, *n, number.most)
		} else if n != nil {
			*number.into = *n * number.unit
		}
	}
	if file.SentMiB == nil { // an inbox that was made larger can still be filled by one sender
		policy.SentBytes = max(policy.SentBytes, 2*policy.InboxBytes)
	}
	if n := file.MinFreeMiB; n != nil {
		if *n < 0 || *n > maxLimit {
			return refuse("line %d: min_free_mib is %d, not from 0 to %d", lineOf("min_free_mib"), *n, maxLimit)
		}
		policy.MinFreeBytes = new(*n << 20)
	}
	return policy, nil
}

// unseenIn names a character of a line, counted from 1, that an editor shows as good white space.
func unseenIn(text []byte, line int) string {
	lines := strings.Split(string(text), "\n")
	typed := strings.TrimSuffix(lines[min(line, len(lines))-1], "\r")
	setting, _, _ := strings.Cut(typed, "#")
	switch {
	case strings.Contains(typed, "\r"):
		return "a carriage return with no line feed"
	case strings.Contains(setting, "\u00a0"):
		return "a no-break space"
	}
	return ""
}

// parsePeriod takes no span so long that the clock's guard would refuse each sweep.
func parsePeriod(text string) (time.Duration, error) {
	if strings.EqualFold(text, "never") || strings.EqualFold(text, "off") {
		return 0, nil
	}
	period, err := when.Span(text)
	if err == nil && (period < time.Second || period > 7*when.Day) {
		err = refusal.BadTime
	}
	return period, err
}

// LogRecall appends to the stream that recall_audit asks for. It opens the file each time, so that can be rotated.
func (h Home) LogRecall(line []byte) error {
	f, err := os.OpenFile(h.path("recall-audit.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Close())
}
