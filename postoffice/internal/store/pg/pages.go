package pg

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/saipost/saipost/postoffice/internal/postgres"
)

// pageRows bounds one query over rows that grow with the office, as each has only so long.
const pageRows = 4096

// pages asks for one page after another, until one is not full. ask's query starts after
// the last row that it has read, and has pageRows as its limit. It adds the rows that it reads to count.
func pages(send postgres.Send, ask func(b *pgx.Batch, count *int)) (err error) {
	for count := pageRows; count >= pageRows && err == nil; {
		count = 0
		err = send(func(b *pgx.Batch) { ask(b, &count) })
	}
	return err
}

// readPages is pages, in a snapshot of its own.
func (s *pgStore) readPages(ctx context.Context, ask func(b *pgx.Batch, count *int)) error {
	return s.db.Snapshot(ctx, func(send postgres.Send) error { return pages(send, ask) })
}
