package file

import "context"

func (s *fileStore) Health(ctx context.Context) error { return s.log.Health(ctx) }

func (s *fileStore) Scrub(ctx context.Context) error { return s.log.Scrub(ctx) }
