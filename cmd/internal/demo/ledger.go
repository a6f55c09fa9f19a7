package demo

import (
	"errors"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/decision"
	"github.com/saipost/saipost/promotion/document"
	"github.com/saipost/saipost/promotion/standing"
)

func exhibit(text string) *promotion.Exhibit { return new(promotion.ExhibitOf([]byte(text + "\n"))) }

func (o *Office) record(seat string, fields sailang.Fields, evidence *promotion.Exhibit) sailang.Record {
	if evidence != nil {
		fields.Evidence = []envelope.Hash{evidence.Digest()}
	}
	record, err := sailang.Build(fields.WithDefaults(seat, time.Now()))
	o.did(record, err)
	return record
}

func (o *Office) check(claim string, examined *promotion.Exhibit, seats ...*client.Client) {
	for _, seat := range seats {
		o.did(seat.Ledger("").Check(o.ctx, claim, examined, ""))
	}
}

// claims leaves one at each standing.
func (o *Office) claims() {
	exact := promotion.Filing{Domain: standing.ExactMachineCheckable, EvidenceKind: standing.DeterministicVerification}
	state := func(text string, evidence *promotion.Exhibit) string {
		record := o.record("builder", sailang.Fields{Claim: text}, evidence)
		o.did(o.builder.Ledger("").Claim(o.ctx, record, client.Assertion{Filing: exact, Evidence: []promotion.Exhibit{*evidence}}))
		return record.ID().Hex()
	}
	bear := func(seat *client.Client, relation standing.Relation, claim string, x *promotion.Exhibit, reason string) {
		o.did(seat.Ledger("").Evidence(o.ctx, *x, promotion.Filing{}, client.Bearing{Relation: relation, Claim: claim}, reason))
	}
	guess := o.record("planner", sailang.Fields{Kind: sailang.Hypothesis, Claim: "Clock drift causes the nightly timeouts", Falsify: "They go on once the runners share a clock"}, nil)
	o.did(o.planner.Ledger("").Claim(o.ctx, guess, client.Assertion{}))

	digests := exhibit("two builds, one digest")
	o.check(state("Two builds of the release have the same digest", digests), digests, o.tester, o.reviewer)

	refuted, comparison := state("The lockfile is the same on both branches", exhibit("both have 412 lines")), exhibit("line 88 differs")
	bear(o.planner, standing.Contradicts, refuted, comparison, "compared byte by byte")
	o.check(refuted, comparison, o.tester, o.reviewer)

	failure := exhibit("--- FAIL: TestRetry (0.41s)\n    lease outlived recovery")
	record := o.record("tester", sailang.Fields{Claim: "The retry test fails on arm64 because a lease outlives recovery"}, failure)
	mail := letter("builder", envelope.Discovery, "flaky-tests", string(record.Bytes()))
	mail.Evidence = []promotion.Exhibit{*failure}
	id := o.send(o.tester, mail)
	o.read(o.builder, id)
	o.did(o.builder.Ledger("").Promote(o.ctx, id, client.Assertion{Reason: "explains the flaky build"}, false))
	o.check(record.ID().Hex(), failure, o.reviewer)
	bear(o.builder, standing.Supports, record.ID().Hex(), exhibit("lease 7 held for 31s"), "a trace of the same run")
	bear(o.planner, standing.Contradicts, record.ID().Hex(), exhibit("ok  TestRetry (0.39s)"), "it passed once on arm64")
}

func (o *Office) decisions() {
	decide := func(seat *client.Client, r client.Resolution) string {
		d, err := seat.Ledger("").Decide(o.ctx, r)
		o.did(d, err)
		return d.ID
	}
	move := func(seat *client.Client, id string, m client.Motion) { o.did(seat.Ledger("").Move(o.ctx, id, m)) }
	load := exhibit("5 retries: 0 of 10000 jobs lost")
	first := decide(o.planner, client.Resolution{Text: "Retry a failed job three times"})
	freeze := decide(o.planner, client.Resolution{Text: "Freeze the main branch on the day before a release"})
	decide(o.builder, client.Resolution{Text: "No second queue; reopen above 1,000 jobs a second", Foreclose: true})
	move(o.lead, freeze, client.Motion{Type: decision.Ratification})
	second := decide(o.planner, client.Resolution{
		Text: "Retry a failed job five times, with jitter", Revises: first, Supersedes: true, Evidence: []promotion.Exhibit{*load},
		Shadow: &decision.Shadow{Alternatives: []string{"no retries", "retry for ever"}, Trace: "most faults pass within a minute", Live: true},
	})
	cache := decide(o.builder, client.Resolution{Text: "Share one build cache between branches"})
	move(o.tester, second, client.Motion{Type: decision.Verification, Examined: load, Reason: "ran the load test again"})
	move(o.reviewer, cache, client.Motion{Type: decision.Dispute, Reason: "the key leaves out the lockfile"})
}

// documents leaves a conflict, and a change that waits for an approver.
func (o *Office) documents() {
	write := func(seat *client.Client, name string, base int64, reason string, patch document.Patch) {
		_, err := seat.Ledger("").Documents().Write(o.ctx, client.Edit{Name: name, Base: base, Patch: patch, Reason: reason})
		if !errors.Is(err, refusal.StaleWrite) {
			o.did(nil, err)
		}
	}
	replace := func(was, is string) document.Patch {
		return document.Patch{Op: document.ReplaceText, Find: was, Replace: is}
	}
	write(o.planner, "AGENTS.md", 0, "", document.Patch{Op: document.Full, Content: "# Working here\n\n## Tests\nRun make test.\n\n## Reviews\nAsk the reviewer before you merge.\n"})
	write(o.tester, "AGENTS.md", 1, "make test skips the linter", replace("Run make test.", "Run make check, which also lints."))
	write(o.builder, "AGENTS.md", 1, "the queue has had races", replace("## Tests\n", "## Tests\nUse the race detector.\n"))
	write(o.lead, "RELEASING.md", 0, "", document.Patch{Op: document.Full, Content: "# Releasing\n\n1. Freeze the main branch.\n2. Wait for two green nightly runs.\n3. Tag and publish.\n"})
	o.did(o.Operator.Ledger("").Documents().Rule(o.ctx, "RELEASING.md", func(r *document.Rule) { r.Protected = true }))
	write(o.builder, "RELEASING.md", 1, "two nights is too slow", replace("two green nightly runs", "one green nightly run"))
}

func (o *Office) memories() {
	o.did(o.tester.Ledger("").Remember(o.ctx, client.Memory{Text: "The retry queue stalled when the disk filled up", Evidence: []promotion.Exhibit{*exhibit("no space left on device")}}))
	o.did(o.builder.Ledger("").Remember(o.ctx, client.Memory{Text: "The arm64 runners have half the memory of the others", Semantic: true}))
}
