package office

import (
	"sync"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/promotion/ledger"
)

// maxFloor is the default floor of free space, on any disk of which it is less than a tenth.
const maxFloor = 256 << 20

// disk has no floor where the file system does not tell its size: a full one still refuses each write by itself.
func (o *Office) disk(policy Policy) mail.Disk {
	if o.config.Space == nil {
		return mail.Disk{}
	}
	space, err := o.config.Space()
	if err != nil || space.Size <= 0 {
		return mail.Disk{}
	}
	floor := min(maxFloor, space.Size/10)
	if policy.MinFreeBytes != nil {
		floor = *policy.MinFreeBytes
	}
	return mail.Disk{Free: space.Free, Floor: floor}
}

// ledgerRoom holds a commit to the floor, and a seat's to its quota. Taking something back
// passes the floor, and has the quota over again, as even that adds an entry.
func (o *Office) ledgerRoom(c Caller, policy Policy) func(ledger.Growth) error {
	disk := o.disk(policy)
	return func(growth ledger.Growth) error {
		size := growth.After - growth.Before
		quota := policy.LedgerBytes
		if growth.Retracts {
			quota *= 2
		}
		switch {
		case size <= 0:
			return nil
		case !c.operator && growth.After > quota:
			const text = "%s has %d of its %d KiB in the ledger (ledger_mib), and this write needs %d more"
			return refusal.QuotaExceeded.New(text, c.seat, growth.Before>>10, policy.LedgerBytes>>10, size>>10)
		case !growth.Retracts && disk.Low(size):
			return disk.Refuse("a write to the ledger")
		}
		return nil
	}
}

// What a seat's upkeep may add to the journal in an hour, and what one event of it counts for.
const (
	upkeepPerHour        = 64 << 20
	upkeepPerHourWhenLow = 1 << 20
	eventCost            = 200
)

// upkeep meters what seats write besides mail and the ledger: settings, keeps, audits, counted opens and legacy
// entries. It is a daemon's own count, as a seat that needs no daemon could fill the folder with files anyway.
type upkeep struct {
	mu    sync.Mutex
	spent map[string]store.Meter
}

// spend refuses a seat's upkeep of this many bytes, if that is more than is left of its hour.
func (o *Office) spend(c Caller, cost int) error {
	if c.operator {
		return nil
	}
	policy, err := o.config.Policy()
	if err != nil {
		return err
	}
	allowed := int64(upkeepPerHour)
	if o.disk(policy).Low(0) {
		allowed = upkeepPerHourWhenLow
	}
	now := o.now()
	o.upkeep.mu.Lock()
	defer o.upkeep.mu.Unlock()
	meter := o.upkeep.spent[c.seat].At(now, store.Window)
	meter.Count += int64(cost)
	if meter.Count > allowed {
		next := now.Truncate(store.Window).Add(store.Window)
		refused := refusal.RateLimited.New("%s has written its %d MiB of settings, keeps, audits and the like of this hour",
			c.seat, allowed>>20).WithHint("If it is in a loop, stop. More can go from %s.", when.Stamp(next))
		refused.RetryAfter = int(next.Sub(now) / time.Second)
		return refused
	}
	o.upkeep.spent[c.seat] = meter
	return nil
}
