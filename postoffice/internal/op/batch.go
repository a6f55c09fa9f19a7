package op

import (
	"bytes"
	"cmp"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

const (
	// maxBatchBytes is that of one container, so a batch lets a stranger take no more memory than a delivery does.
	maxBatchBytes = envelope.MaxContainer
	// maxBatch is more containers than fit in maxBatchBytes.
	maxBatch = 1024

	lastLine = "\nCIPHERTEXT:"
)

// firstSize is the size of the container that a batch starts with, or 0 if it never ends.
func firstSize(batch []byte) int {
	if start := bytes.Index(batch, []byte(lastLine)); start >= 0 {
		if length := bytes.IndexByte(batch[start+1:], '\n'); length >= 0 {
			return start + length + 2
		}
	}
	return 0
}

// SplitBatch cuts a batch after each CIPHERTEXT line. Whatever follows the last is a piece too, so no byte is dropped.
func SplitBatch(batch []byte) (containers [][]byte, err error) {
	switch {
	case len(batch) == 0:
		return nil, refusal.BadRequest.New("the batch is empty")
	case len(batch) > maxBatchBytes:
		return nil, refusal.RequestTooBig.New("the batch is over %d bytes", maxBatchBytes)
	}
	for len(batch) > 0 {
		if len(containers) == maxBatch {
			return nil, refusal.RequestTooBig.New("the batch has over %d containers", maxBatch)
		}
		size := cmp.Or(firstSize(batch), len(batch))
		containers, batch = append(containers, batch[:size]), batch[size:]
	}
	return containers, nil
}

// JoinBatch joins as many of the first containers as SplitBatch would give back unchanged, which may be none.
func JoinBatch(containers [][]byte) (batch []byte, count int) {
	for _, next := range containers[:min(len(containers), maxBatch)] {
		if len(next) == 0 || len(batch)+len(next) > maxBatchBytes || firstSize(next) != len(next) {
			break
		}
		batch, count = append(batch, next...), count+1
	}
	return batch, count
}
