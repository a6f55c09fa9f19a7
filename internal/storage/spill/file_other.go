//go:build !unix

package spill

// extend has no file on these systems, so memory is not bounded.
func (a *arena) extend(size int) ([]byte, error) { return make([]byte, size), nil }

func (a *arena) release() { a.chunks = nil }
