package repair

import (
	"bytes"
	"hash/crc32"
	"strconv"

	"github.com/saipost/saipost/internal/storage/journal"
)

const crcMember = `,"crc":"`

// correct returns the sound lines that differ from corrupt in one byte, if there are
// any. A checksum this short can mislead, so only a commit's chain proves them right.
func correct(corrupt []byte) (lines [][]byte) {
	if len(corrupt) <= journal.TrailerSize {
		return nil
	}
	open := corrupt[:len(corrupt)-journal.TrailerSize]
	resummed := journal.AppendLines(nil, [][]byte{append(bytes.Clone(open), '}')})
	if differences(resummed, corrupt) == 1 { // the corrupt byte is in the trailer
		return [][]byte{resummed}
	}
	end := bytes.LastIndex(open, []byte(crcMember)) + journal.TrailerSize
	if end >= journal.TrailerSize && end < len(corrupt) {
		// The corrupt byte may be the line feed between two lines.
		first := append(bytes.Clone(corrupt[:end-1]), '\n')
		if journal.Intact(first) && journal.Intact(corrupt[end:]) {
			return [][]byte{first, corrupt[end:]}
		}
	}
	want, _ := strconv.ParseUint(string(corrupt[len(open)+len(crcMember):][:8]), 16, 32)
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
			line := bytes.Clone(corrupt)
			line[at] ^= byte(difference)
			if journal.Intact(line) {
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
