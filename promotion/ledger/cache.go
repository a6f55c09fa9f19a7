package ledger

import (
	"bytes"
	"strings"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/logstore"
	"github.com/saipost/saipost/promotion/internal/index"
)

const (
	cacheBytes = 32 << 20
	// maxCached has room for any memory or decision with its vector, which one answer may read by the thousand.
	maxCached = 128 << 10
	// cacheOverhead is about what an item costs beyond its bytes.
	cacheOverhead = 128
)

// contentCache spares a Database a round trip for each piece of content. It is only
// in memory, holds only what has its digest, and is emptied by any erasure.
type contentCache struct {
	mu       sync.Mutex
	erasures int64
	size     int
	bodies   map[derived.Key][]byte
}

// follow empties the cache if v has seen other erasures, and returns their count.
func (c *contentCache) follow(v *logstore.View) int64 {
	erasures := index.Number(v.View, index.ErasuresKey)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.erasures != erasures {
		c.erasures, c.size, c.bodies = erasures, 0, nil
	}
	return erasures
}

// over returns v.Body with the cache before it.
func (c *contentCache) over(v *logstore.View) func(derived.Key) ([]byte, error) {
	erasures := c.follow(v)
	return func(key derived.Key) ([]byte, error) {
		c.mu.Lock()
		data, cached := c.bodies[key]
		c.mu.Unlock()
		if cached {
			return bytes.Clone(data), nil
		}
		data, err := v.Body(key)
		if err == nil && len(data) <= maxCached {
			c.keep(key, data, erasures)
		}
		return data, err
	}
}

func (c *contentCache) keep(key derived.Key, data []byte, erasures int64) {
	digest := envelope.HashOf(data)
	c.mu.Lock()
	defer c.mu.Unlock()
	if erasures != c.erasures || !strings.HasSuffix(string(key), string(digest[:])) {
		return
	}
	if c.bodies == nil || c.size > cacheBytes {
		c.size, c.bodies = 0, map[derived.Key][]byte{}
	}
	c.size, c.bodies[key] = c.size+len(data)+cacheOverhead, bytes.Clone(data)
}

// empty makes the next reads see what is stored.
func (c *contentCache) empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size, c.bodies = 0, nil
}
