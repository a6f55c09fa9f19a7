package filestore

import "context"

func (s *fileStore) Health(ctx context.Context) error { return s.log.Health(ctx) }
