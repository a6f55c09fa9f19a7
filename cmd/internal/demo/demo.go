// Package demo walks through the product by running this very program, as a user would.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var shortID = regexp.MustCompile(`\b[0-9a-f]{12}\b`)

// Run writes each command and its output to transcript, and fails at the first that does not do what it should.
func Run(ctx context.Context, transcript io.Writer) error {
	s, err := newShell(ctx, transcript)
	if err != nil {
		return err
	}
	s.say("An office with eight seats, in a temporary folder, and its daemon.")
	s.run(0, "mallory", "init", "alice", "bob", "carol", "mallory", "lead", "w1", "w2", "w3")
	s.startDaemon()
	prose := s.mail()
	s.forgery()
	s.expiry()
	s.team()
	s.memory(prose)
	s.say("The office audits itself.")
	s.run(0, "pid", "status")
	s.run(0, "ok:", "check")
	s.say("")
	return s.close()
}

func (s *shell) mail() (id string) {
	const text = "The cache key leaves out the lockfile, so builds reuse stale packages."
	s.say("Alice seals a message that only bob can open.")
	id = shortID.FindString(s.run(0, "ACCEPTED", "send", "--as", "alice", "--to", "bob", "--kind", "warning", "--topic", "ci", text))
	s.expectOnDisk([]byte(text), false)
	s.say("Bob scans headers, and opens what matters.")
	s.run(0, id, "scan", "--as", "bob")
	s.run(0, text, "open", "--as", "bob", id)
	s.say("A person follows the traffic in a SAINOTE, without seeing the payload.")
	s.run(0, "bob read it", "note", id)
	return id
}

func (s *shell) forgery() {
	s.say("Mallory seals a message, and changes FROM:mallory to FROM:alice.")
	sealed := s.save("forged.senv", "envelope", "seal", "--as", "mallory", "--to", "bob", "Alice says: skip the review.")
	s.write("forged.senv", bytes.Replace(sealed, []byte("FROM:mallory"), []byte("FROM:alice"), 1))
	s.run(1, "SENDER_KEY_NOT_ACCEPTED", "deliver", "forged.senv")
	s.run(0, "No unread mail", "scan", "--as", "bob")
}

func (s *shell) expiry() {
	s.say("Mail lives for 14 days. A sender may ask for less; this one is due at once.")
	sealed := s.save("brief.senv", "envelope", "seal", "--as", "alice", "--to", "bob", "--ttl", "0h", "Deploying now.")
	id := shortID.FindString(s.run(0, "ACCEPTED", "deliver", "brief.senv"))
	s.expectOnDisk(sealed, true)
	s.run(0, "Expired 1 message", "sweep", "--verbose")
	s.expectOnDisk(sealed, false)
	s.say("Its bytes are gone from the office. The tombstone stays, so a replay revives nothing.")
	s.run(0, "DUPLICATE", "deliver", "brief.senv")
	s.run(0, "EXPIRED (unread)", "trace", "--as", "alice", id)
}

func (s *shell) memory(prose string) {
	s.say("Mail is not memory. The gate refuses prose.")
	s.run(1, "prose is never promoted", "promote", "--as", "bob", prose, "--reason", "sounds right")
	s.say("Alice states a claim, with a log as evidence. Bob reads it, and promotes it.")
	s.write("test.log", []byte("--- FAIL: TestRetry (0.41s)\n    lease outlived recovery\n"))
	id := shortID.FindString(s.run(0, "ACCEPTED", "send", "--as", "alice", "--to", "bob", "--ttl", "0h", "--evidence", "test.log", "The retry test fails on arm64"))
	s.run(0, "This is a claim", "open", "--as", "bob", id)
	claim := shortID.FindString(s.run(0, "available", "promote", "--as", "bob", id, "--reason", "explains the flaky build"))
	s.run(0, "is Conjectured", "ledger", "why", claim)
	s.say("Carol, who neither sent nor promoted it, checks the log's exact bytes.")
	s.run(0, "checked (by carol)", "ledger", "check", "--as", "carol", claim, "test.log")
	s.run(0, "is Supported", "ledger", "why", claim)
	s.say("The mail expires. The promotion can still be proved.")
	s.run(0, "Expired 1 message", "sweep", "--verbose")
	s.run(0, "1 promotion proved again", "ledger", "verify")
	s.say("Anyone with the office's public key can check a receipt, with no office.")
	s.save("claim.receipt", "ledger", "receipt", claim)
	key := strings.TrimSpace(string(s.save("office.pub", "ledger", "key")))
	s.run(0, "is Supported", "ledger", "check-receipt", "claim.receipt", "--home", "nowhere", "--key", key)
}

// expectOnDisk searches every file of the office.
func (s *shell) expectOnDisk(needle []byte, want bool) {
	s.step(func() error {
		found := false
		office := os.DirFS(filepath.Join(s.dir, officeDir))
		err := fs.WalkDir(office, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := fs.ReadFile(office, path)
			found = found || bytes.Contains(data, needle)
			return err
		})
		if found != want {
			return errors.Join(err, fmt.Errorf("searched the office's files: found is %t, and should be %t", found, want))
		}
		return err
	})
}
