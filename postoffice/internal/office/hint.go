package office

import "github.com/saipost/saipost/internal/refusal"

// Told returns a refusal as the caller is given it.
func (c Caller) Told(refused *refusal.Error) *refusal.Error {
	if c.seat == "" {
		return refused
	}
	return refused.ForSeat()
}
