package damage

import "errors"

// ErrUnknownLoss marks damage that took lines of which no copy is left, so that a ban may be among them.
var ErrUnknownLoss = errors.New("what was lost cannot be known")
