package office

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// scrubPatience is how long a look for damage waits for a busy writer.
const scrubPatience = 2 * time.Second

// journalDamage is what a check calls damage to a log, and bodyDamage what it calls damage to one thing.
var (
	journalDamage = []refusal.Code{refusal.JournalDamaged, refusal.LedgerBroken, refusal.BadStatement}
	bodyDamage    = []refusal.Code{
		refusal.BundleInvalid, refusal.ContentDamaged, refusal.LegacyEntryCorrupt, refusal.QuarantineDamaged,
	}
)

// Damage reports what a quick look at the journals finds, and what the last check found. Any caller may know it.
func (o *Office) Damage(ctx context.Context) postoffice.DamageReport {
	faults := o.scrub(ctx)
	if len(faults) == 0 { // otherwise the same damage would be named twice
		faults = o.foundByCheck(ctx, journalDamage)
	}
	faults = append(faults, o.foundByCheck(ctx, bodyDamage)...)
	report := postoffice.DamageReport{Problems: []postoffice.Problem{}}
	for _, fault := range faults {
		report.Problems = append(report.Problems, problem(envelope.Hash{}, fault))
	}
	return report
}

// scrub leaves out a journal whose writer is busy, which is no damage.
func (o *Office) scrub(ctx context.Context) []error {
	ctx, cancel := context.WithTimeout(ctx, scrubPatience)
	defer cancel()
	faults := []error{o.store.Scrub(ctx), o.config.Ledger.Scrub(ctx)}
	return slices.DeleteFunc(faults, func(err error) bool { return err == nil || errors.Is(err, refusal.OfficeBusy) })
}

// journalFault is the damage that fails the health check. What a check has found in a database is left out,
// as it would take every daemon out of service at once while mail still flows.
func (o *Office) journalFault(ctx context.Context) error {
	faults := o.scrub(ctx)
	if o.config.Database == "" {
		faults = append(faults, o.foundByCheck(ctx, journalDamage)...)
	}
	return cmp.Or(faults...)
}

// foundByCheck returns a fault for each of these codes that the last check found.
func (o *Office) foundByCheck(ctx context.Context, codes []refusal.Code) (faults []error) {
	for _, code := range codes {
		found := o.store.LastNoted(ctx, store.DamageFound(code))
		if found.IsZero() || !found.After(o.store.LastNoted(ctx, store.DamageEnded(code))) {
			continue
		}
		fault := code.New("a check found damage (%s) at %s, and none has passed since", string(code), when.Stamp(found))
		fault = fault.WithHint("`saipost check` names it. `saipost check --repair` repairs it or sets it aside.")
		faults = append(faults, fault)
	}
	return faults
}

// noteCheck remembers which damage a check has found, as an index may hide it from every other command.
func (o *Office) noteCheck(ctx context.Context, problems []postoffice.Problem) {
	for _, code := range slices.Concat(journalDamage, bodyDamage) {
		found := o.store.LastNoted(ctx, store.DamageFound(code))
		ended := o.store.LastNoted(ctx, store.DamageEnded(code))
		there := slices.ContainsFunc(problems, func(p postoffice.Problem) bool { return p.Code == code })
		switch {
		case there && !found.After(ended):
			// It must come after the last one ended, whatever the clock says.
			at := slices.MaxFunc([]time.Time{o.now(), ended.Add(time.Second)}, time.Time.Compare)
			o.store.Note(ctx, store.DamageFound(code), at)
		case !there && found.After(ended):
			o.store.Note(ctx, store.DamageEnded(code), found)
		}
	}
}

// closedToSeats refuses a seat while a salvage may lack a ban. The operator, who must see to it, is let through.
func closedToSeats(c Caller, damaged error) error {
	if c.operator || !errors.Is(damaged, repair.ErrUnknownLoss) {
		return nil
	}
	return refusal.JournalDamaged.New("lines are lost that may have held a ban, so no seat is served until a repair: %s",
		refusal.From(damaged).Message)
}
