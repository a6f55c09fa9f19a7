package pg

import "context"

// Scrub has nothing to read: the server looks after its own files.
func (s *pgStore) Scrub(context.Context) error { return nil }
