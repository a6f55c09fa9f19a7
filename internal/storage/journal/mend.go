package journal

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strconv"
)

const crcMember = `,"crc":"`

// mend returns the sound lines that differ from spoilt in one byte, if there are
// any. A checksum this short can mislead, so only a commit's chain proves them right.
func mend(spoilt []byte) (lines [][]byte) {
	if len(spoilt) <= trailerSize {
		return nil
	}
	open := spoilt[:len(spoilt)-trailerSize]
	if line := fmt.Appendf(bytes.Clone(open), trailerFormat, crc32.ChecksumIEEE(open)); differences(line, spoilt) == 1 {
		return [][]byte{line}
	}
	if end := bytes.LastIndex(open, []byte(crcMember)) + trailerSize; end >= trailerSize && end < len(spoilt) {
		// The spoilt byte may be the line feed between two lines.
		if first := append(bytes.Clone(spoilt[:end-1]), '\n'); sound(first) && sound(spoilt[end:]) {
			return [][]byte{first, spoilt[end:]}
		}
	}
	want, _ := strconv.ParseUint(string(spoilt[len(open)+len(crcMember):][:8]), 16, 32)
	// A CRC is linear. Run backwards, the difference shrinks to one byte at the place where that went in.
	difference := uint32(want) ^ crc32.ChecksumIEEE(open)
	for at := len(open) - 1; at >= 0; at-- {
		for range 8 {
			if difference>>31 == 1 {
				difference = (difference^crc32.IEEE)<<1 | 1
			} else {
				difference <<= 1
			}
		}
		if difference <= 0xff {
			line := bytes.Clone(spoilt)
			if line[at] ^= byte(difference); sound(line) {
				return [][]byte{line}
			}
		}
	}
	return nil
}

func differences(a, b []byte) (count int) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}
