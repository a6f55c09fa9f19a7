package home

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/textfile"
	"github.com/saipost/saipost/internal/when"
	"github.com/saipost/saipost/postoffice/internal/office"
)

const (
	maxConfig        = 64 << 10
	maxQuarantineMiB = 1024
	maxLimit         = 1_000_000_000
)

// Policy reads config.toml, which is optional. A file that is there must be wholly right.
func (h Home) Policy() (office.Policy, error) {
	policy, path := office.DefaultPolicy(), h.path("config.toml")
	f, err := os.Open(path)
	if err != nil {
		return policy, disk.IgnoreMissing(err)
	}
	defer f.Close()
	refuse := func(format string, args ...any) (office.Policy, error) {
		return policy, refusal.BadConfig.New("%s: "+format, append([]any{path}, args...)...)
	}
	text, err := textfile.Read(f, maxConfig, refusal.BadConfig)
	if err != nil {
		return refuse("%s", refusal.From(err).Message)
	}
	var file struct {
		TTL           *string `toml:"ttl"`
		QuarantineMiB *int64  `toml:"quarantine_mib"`
		Sends         *int64  `toml:"sends_per_hour"`
		Replies       *int64  `toml:"replies_per_hour"`
		InboxUnread   *int64  `toml:"inbox_unread"`
		InboxMiB      *int64  `toml:"inbox_mib"`
		RecallMaxAge  *string `toml:"recall_max_age"`
		RecallAudit   bool    `toml:"recall_audit"`
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return refuse("line %d: %s is not a setting", line, refusal.Quote(unknown.Errors[0].Key()[0]))
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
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
	if policy.RecallAudit = file.RecallAudit; file.RecallMaxAge != nil {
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
		{"inbox_unread", file.InboxUnread, maxLimit, 1, &policy.InboxUnread},
		{"inbox_mib", file.InboxMiB, maxLimit, 1 << 20, &policy.InboxBytes},
	} {
		if n := number.given; n != nil && (*n < 1 || *n > number.most) {
			return refuse("line %d: %s is %d, not from 1 to %d", lineOf(number.name), number.name, *n, number.most)
		} else if n != nil {
			*number.into = *n * number.unit
		}
	}
	return policy, nil
}

// AuditRecall appends to the stream that recall_audit asks for. It opens the file each time, so that can be rotated.
func (h Home) AuditRecall(line []byte) error {
	f, err := os.OpenFile(h.path("recall-audit.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Close())
}
