package office

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/postoffice"
)

// fault is a problem, with its finding if it is damage that can be set aside.
type fault struct {
	postoffice.Problem
	finding *repair.Finding
}

func faultOf(id envelope.Hash, err error) fault {
	f := fault{Problem: problem(id, err)}
	if errors.As(err, &f.finding) {
		f.ID, _ = envelope.ParseHash(f.finding.ID)
	}
	return f
}

// lasting indexes the records of damage that a repair leaves where it is.
func lasting(records []repair.Record) map[repair.Key]bool {
	keys := map[repair.Key]bool{}
	for _, r := range records {
		keys[r.Key()] = keys[r.Key()] || !r.Past
	}
	return keys
}

// conclude tells new problems from known damage, and notes them. Known is what repairs have ended, and what they
// set aside and is still as it was.
func (o *Office) conclude(ctx context.Context, report postoffice.CheckReport, faults []fault) (postoffice.CheckReport, error) {
	records, err := o.config.Damaged.Records()
	report.Problems, report.Known = []postoffice.Problem{}, []postoffice.KnownDamage{}
	setAside, still := lasting(records), map[repair.Key]bool{}
	for _, f := range faults {
		if f.finding != nil && setAside[f.finding.Key()] {
			still[f.finding.Key()] = true
		} else {
			report.Problems = append(report.Problems, f.Problem)
		}
	}
	for _, r := range records {
		if r.Past || still[r.Key()] {
			known := postoffice.KnownDamage{SetAsideAt: r.At, File: r.File, Repaired: r.Past}
			known.ID, _ = envelope.ParseHash(r.ID)
			known.Error = r.Error
			report.Known = append(report.Known, known)
		}
	}
	report.OK = len(report.Problems) == 0
	o.noteCheck(ctx, report.Problems)
	return report, err
}

// Repair makes damaged journals sound, sets a copy of everything damaged aside, and then checks. It discards nothing.
func (o *Office) Repair(ctx context.Context, c Caller) (report postoffice.CheckReport, err error) {
	if err := c.mustBeOperator("repair the office"); err != nil {
		return report, err
	}
	o.repairing.Lock()
	defer o.repairing.Unlock()
	if err := o.repairJournals(ctx); err != nil {
		return report, err
	}
	report, faults, err := o.findFaults(ctx, false)
	if err != nil {
		return report, err
	}
	if faults, err = o.setAside(ctx, faults); err != nil {
		return report, err
	}
	return o.conclude(ctx, report, faults)
}

func (o *Office) repairJournals(ctx context.Context) error {
	if o.store.Damage() != nil { // a keep may be lost, and no sweep has run since the damage
		o.PutOffSweep(ctx)
	}
	err := o.store.Repair(ctx, o.config.Damaged)
	o.mu.Lock()
	o.roster = roster.Roster{}
	o.mu.Unlock()
	if err = cmp.Or(err, o.restoreStatements(ctx)); err != nil {
		return err
	}
	w, err := o.writer(ctx)
	if err != nil {
		return err
	}
	if err := o.config.Ledger.Repair(ctx, w, o.config.Damaged); err != nil {
		return err
	}
	return o.config.Ledger.CopyStatements(w) // a key may have been revoked while the ledger took no writes
}

// restoreStatements takes back from the ledger what the end of the roster has lost, as far as that still follows.
func (o *Office) restoreStatements(ctx context.Context) error {
	statements, lacking, err := o.statementsAndCopies(ctx)
	for i := 0; i < len(lacking) && err == nil; i++ {
		statements = append(statements, lacking[i])
		if _, misfit := roster.Verify(statements); misfit != nil {
			break
		}
		err = o.store.AppendStatement(ctx, int64(len(statements)-1), lacking[i])
	}
	return err
}

// setAside copies damaged bodies, which stay so that they can be healed, and moves
// damaged entries out of the quarantine. It returns the faults that are still there.
func (o *Office) setAside(ctx context.Context, faults []fault) ([]fault, error) {
	records, err := o.config.Damaged.Records()
	if err != nil {
		return nil, err
	}
	known := lasting(records)
	var copied, moved []*repair.Finding
	var entries []envelope.Hash
	faults = slices.DeleteFunc(faults, func(f fault) bool {
		switch {
		case f.finding == nil || f.Code == refusal.JournalDamaged || known[f.finding.Key()]:
		case f.Code == refusal.QuarantineDamaged:
			moved, entries = append(moved, f.finding), append(entries, f.ID)
			return true
		default:
			copied = append(copied, f.finding)
		}
		return false
	})
	if err := errors.Join(o.config.Damaged.Keep(copied, "", false), o.config.Damaged.Keep(moved, "", true)); err != nil {
		return nil, err
	}
	return faults, o.store.Discard(ctx, entries...)
}

// Damaged names the journals that the office is answering from what is left of.
func (o *Office) Damaged() (journals []string) {
	if o.store.Damage() != nil {
		journals = append(journals, "mail")
	}
	if o.config.Ledger.Damage() != nil {
		journals = append(journals, "ledger")
	}
	return journals
}
